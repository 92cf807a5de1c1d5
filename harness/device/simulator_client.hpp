#pragma once

#include <cstdint>
#include <string>

#include "harness/contract/case_result.hpp"
#include "harness/contract/launch.hpp"
#include "harness/device/opencl.hpp"
#include "harness/simulator/extension.hpp"

namespace clvet {

/// Adds one of the simulator's records about `launch` to `result`, as a fault, a note or a skip.
void add_simulator_record(const simulator::Record& record, const LaunchRecord& launch, CaseResult& result);

/// The simulator's device for a built-in profile or a profile file. Throws std::runtime_error.
cl::Device get_profile_device(const cl::Platform& platform, const std::string& profile);

/// Controls the simulator through its extension, and receives its records. A process may have only one.
class SimulatorClient {
public:
    /// Records are interpreted as being about `launch`, which must outlive this object.
    SimulatorClient(const cl::Device& device, cl::Context context, const LaunchRecord& launch);
    SimulatorClient(const SimulatorClient&) = delete;
    SimulatorClient& operator=(const SimulatorClient&) = delete;
    ~SimulatorClient();

    /// Applies to later launches. A `sub_group_size` of 0 selects the profile's default.
    void configure_launches(bool use_detectors, std::uint32_t sub_group_size) const;
    /// Reports the uninitialised memory on which the elements of an output depend. Its padding is ignored.
    void check_output_buffer(const cl::Memory& buffer, const Argument& argument);
    /// Returns and clears what the records since the last call reported.
    CaseResult take_result();

private:
    cl::Platform platform_;
    cl::Context context_;
    const LaunchRecord& launch_;
    simulator::SetChecksEnabled set_checks_enabled_;
    simulator::SetSubGroupSize set_sub_group_size_;
    simulator::CheckHostRead check_host_read_;
    CaseResult result_;
};

}  // namespace clvet
