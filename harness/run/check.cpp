#include "harness/run/check.hpp"

#include "harness/executor/discovery.hpp"
#include "harness/run/test_runner.hpp"
#include "harness/support/cpu_count.hpp"
#include "harness/support/error.hpp"

namespace clvet {

Row check_contract(const std::shared_ptr<const Contract>& contract, const CheckSettings& settings) {
    static std::map<std::string, DeviceInventory> inventories;  // By profile.
    if (!inventories.contains(settings.profile)) {
        inventories[settings.profile] = discover_devices(list_installed_drivers(), settings.profile);
    }
    const DeviceInventory& inventory = inventories.at(settings.profile);
    const std::optional<Device> simulator = inventory.find_simulator();
    RunContext context{.devices = {}, .contracts = {contract}, .generator = {settings.seed, settings.domain}};
    Device device = inventory.choose_device(settings.device);
    device.is_tuned = true;
    DeviceSelection selection{.device = &device,
                              .use_detectors = settings.oclgrind,
                              .is_default_device = settings.device.empty() && device.is_default_driver()};
    if (simulator) {
        selection.simulator = selection.device->has_detectors ? nullptr : &*simulator;
        context.generator.set_sub_group_sizes(context.contracts,
                                              {simulator->sub_group_sizes.begin(), simulator->sub_group_sizes.end()});
    }
    if (settings.oclgrind && selection.get_detector() == nullptr) {
        throw InputError("clvet's simulator is not installed; set CheckSettings::oclgrind to false to run without it");
    }
    const Baseline empty_baseline;
    const ResultBuilder builder{context};
    Executor executor(context, count_available_cores());
    TestRunner runner(executor, empty_baseline, builder, {.selection = selection, .plan = settings.plan});
    const std::vector<Row> rows = executor.wait_for(runner.run_tests());
    if (rows.empty()) {
        throw InputError("{} has no variant to test with these settings", contract->name());
    }
    return rows.front();
}

}  // namespace clvet
