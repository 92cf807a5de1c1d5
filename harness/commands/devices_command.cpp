#include <iostream>

#include "harness/commands/commands.hpp"
#include "harness/executor/discovery.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

std::string format_type_support(const Device& device, Type type) {
    if (device.find_unsupported_type(type)) {
        return "no";
    }
    const Rounding& rounding = device.arithmetic.get_rounding(type);
    return format_text("yes{}{}", rounding.to_nearest ? "" : ", rounds toward zero",
                       rounding.subnormals ? "" : ", flushes subnormals");
}

std::string format_device(const Device& device) {
    return format_text(
        "{}\n    library  {}\n{}    types    fp16 {}; fp32 {}; fp64 {}\n"
        "    limits   work-group {}; local memory {} KiB; buffer {} MiB; images {}\n",
        device.get_label(), device.library,
        device.tuned_name.empty() ? ""
                                  : format_text("    tuned    {}, for all commands but conform\n", device.tuned_name),
        format_type_support(device, Type::f16), format_type_support(device, Type::f32),
        format_type_support(device, Type::f64), device.max_work_group_size, device.local_memory_size / 1024,
        device.max_allocation_size / (Index{1024} * 1024),
        device.has_images ? format_text("{} x {}", device.max_image2d_size[0], device.max_image2d_size[1]) : "none");
}

}  // namespace

int run_devices_command(const Options& options) {
    const DeviceInventory inventory = discover_devices(list_all_drivers(options.icds), options.profile);
    for (const Device& device : inventory.devices) {
        std::cout << sanitize_text(format_device(device));
    }
    for (const auto& [library, cause] : inventory.failures) {
        std::cout << sanitize_text(format_text("not usable: {}: {}\n", library, cause));
    }
    const std::string default_label = inventory.choose_device("").get_label();
    std::cout << sanitize_text("\ndefault: " + default_label + "\n");
    return 0;
}

}  // namespace clvet
