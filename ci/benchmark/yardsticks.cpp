// The baselines with which ci/bench compares clvet. Each mode prints one number.
//
//   builds GLOB KERNELS BASELINE CASES MAX_ELEMENTS JOBS
//       Seconds that the driver alone takes to build and launch the fp32 cases of `clvet run --tier full --seed 1`.
//   host CASE
//       Seconds that clvet takes for a case without the device: fill, pack, reference, staging and comparison.
#include <chrono>
#include <iostream>
#include <list>

#include "harness/commands/test_session.hpp"
#include "harness/contract/case_line.hpp"
#include "harness/device/compiler.hpp"
#include "harness/device/launch_recorder.hpp"
#include "harness/executor/worker.hpp"
#include "harness/oracle/compare.hpp"
#include "harness/run/plan.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/process.hpp"
#include "harness/support/text.hpp"
#include "properties/families.hpp"

namespace clvet {
namespace {

template <class Function>
double measure_seconds(const Function& function) {
    const auto start = std::chrono::steady_clock::now();
    function();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// One launch, with its memory as the host would upload it.
struct StagedLaunch {
    Launch launch;
    TestVector test_vector;
    LaunchRecord record;

    StagedLaunch(const KernelContract& kernel, const Case& c) : launch(kernel.launch(c)) {
        const Problem problem = kernel.problem(c);
        test_vector = draw_test_vector(kernel, c, problem, InputGenerator(problem, c.data), 0, {});
        record_launch(launch, test_vector.operands, {}, {}, record);
    }
};

/// Writes, launches and reads with no checks.
class UncheckedLauncher {
public:
    explicit UncheckedLauncher(const Device& device)
        : handle_(open_device(device, true)), compiler_(device, context_) {}

    double measure_batch(const KernelContract& contract, const Batch& batch, const CaseGenerator& generator) {
        cl::Kernel kernel;
        double seconds = measure_seconds([&] {
            kernel = compiler_.build_kernel(record_program(contract.source(), contract.program(batch.variant)))
                         .value_or(kernel);
        });
        for (Index index = batch.first; index < batch.first + batch.count; ++index) {
            if (const auto c = generator.draw_case(contract, batch, index)) {
                StagedLaunch staged(contract, *c);
                seconds += measure_seconds([&] { launch_kernel(kernel, staged.record); });
            }
        }
        return seconds;
    }

private:
    cl::Memory upload_argument(const ArgumentRecord& argument, std::string& bytes) {
        const auto width = static_cast<std::size_t>(argument.width);
        if (argument.kind == ArgumentRecord::Kind::image2d) {
            return cl::Image2D(context_, CL_MEM_COPY_HOST_PTR, get_image_format(argument), width, argument.height, 0,
                               static_cast<void*>(bytes.data()));
        }
        auto& [buffer, size] = buffers_[argument.allocation];
        if (size < bytes.size()) {
            size = 2 * bytes.size();
            buffer = cl::Buffer(context_, CL_MEM_READ_WRITE, size);
        }
        queue_.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes.size(), bytes.data());
        if (argument.kind == ArgumentRecord::Kind::image1d) {
            return cl::Image1DBuffer(context_, CL_MEM_READ_ONLY, get_image_format(argument), width, buffer);
        }
        return buffer;
    }

    void launch_kernel(cl::Kernel& kernel, LaunchRecord& record) {
        std::vector<cl::Memory> objects(record.allocations.size());
        for (cl_uint index = 0; const ArgumentRecord& argument : record.arguments) {
            if (argument.is_view()) {
                objects[argument.allocation] = upload_argument(argument, record.allocations[argument.allocation]);
                kernel.setArg(index++, objects[argument.allocation]);
            } else {
                kernel.setArg(index++, argument.size,
                              argument.kind == ArgumentRecord::Kind::scalar ? argument.scalar_bytes.data() : nullptr);
            }
        }
        enqueue_launch(queue_, kernel, record);
        for (const ArgumentRecord& argument : record.arguments) {
            std::string& bytes = record.allocations[argument.allocation];
            if (argument.is_output && argument.kind == ArgumentRecord::Kind::image2d) {
                queue_.enqueueReadImage(
                    cl::Image2D(objects[argument.allocation](), true), CL_FALSE, {},
                    {static_cast<std::size_t>(argument.width), static_cast<std::size_t>(argument.height), 1}, 0, 0,
                    bytes.data());
            } else if (argument.is_output) {
                queue_.enqueueReadBuffer(buffers_[argument.allocation].first, CL_FALSE, 0, bytes.size(), bytes.data());
            }
        }
        queue_.finish();
    }

    cl::Device handle_;
    cl::Context context_{handle_};
    cl::CommandQueue queue_{context_, handle_};
    KernelCompiler compiler_;
    std::map<std::size_t, std::pair<cl::Buffer, std::size_t>> buffers_;
};

/// One of `jobs` equal shares of the variants.
double measure_worker_share(const TestSession& session, const Contracts& contracts, int job, int jobs) {
    UncheckedLauncher launcher(*session.selection.device);
    const PlanSettings plan = session.make_run_settings().plan;
    double seconds = 0;
    for (int batch_index = 0; const auto& contract : contracts) {
        for (const Batch& batch : make_plan(*contract, plan, session.context.generator).batches) {
            try {
                if (batch_index++ % jobs == job) {
                    seconds += launcher.measure_batch(*contract->get_kernel(), batch, session.context.generator);
                }
            } catch (const CaseAborted&) {
                std::cerr << "a variant does not build\n";
            }
        }
    }
    return seconds;
}

double measure_driver_seconds(const std::vector<std::string>& arguments) {
    Options options;
    options.families = list_built_in_families();
    options.kernels = arguments.at(2);
    options.baseline = arguments.at(3);
    options.cases = std::stoll(arguments.at(4));
    options.max_elements = std::stoll(arguments.at(5));
    options.tier = Tier::full;
    options.precision = Precision::fp32;
    options.no_oclgrind = true;
    options.seed = 1;
    const CommandInputs inputs(options, arguments[1]);
    const TestSession session(inputs, DeviceScope::one_device);
    const int jobs = std::stoi(arguments.at(6));
    std::list<Process> workers;
    for (int job = 0; job < jobs; ++job) {
        workers.emplace_back([&](const Channel& parent) {
            parent.send(format_text("{}", measure_worker_share(session, inputs.catalog.contracts, job, jobs)));
        });
    }
    double slowest = 0;
    for (const Process& worker : workers) {
        const auto seconds = worker.get_channel().receive();
        if (!seconds) {
            throw std::runtime_error("a worker terminated: " + worker.read_stderr_tail());
        }
        slowest = std::max(slowest, std::stod(*seconds));
    }
    return slowest;
}

double measure_host_seconds(const std::string& line) {
    const Contracts contracts = make_built_in_catalog(list_built_in_families()).contracts;
    const auto& kernel =
        *(*std::ranges::find(contracts, line.substr(0, line.find(' ')), &Contract::name))->get_kernel();
    const Case c = parse_case(kernel, line);
    retain_freed_memory();
    double best = HUGE_VAL;
    for (int run = 0; run < 5; ++run) {
        best =
            std::min(best, measure_seconds([&] {
                         StagedLaunch staged(kernel, c);
                         std::vector<Region> regions;
                         get_argument_regions(staged.record, regions);
                         for (std::size_t index = 0; const Argument& argument : staged.launch.arguments) {
                             const Region& region = regions[index++];
                             if (argument.is_output()) {
                                 compare_values(argument, staged.test_vector.expected[argument.result], region, region);
                             }
                         }
                     }));
    }
    return best;
}

}  // namespace
}  // namespace clvet

int main(int count, char** values) {
    try {
        const std::vector<std::string> arguments(values + 1, values + count);
        std::cout << (arguments.at(0) == "host" ? clvet::measure_host_seconds(arguments.at(1))
                                                : clvet::measure_driver_seconds(arguments))
                  << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
