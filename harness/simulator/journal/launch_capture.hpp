#pragma once

#include "harness/simulator/engine.hpp"
#include "harness/simulator/journal/format.hpp"

namespace clvet::simulator::journal {

/// Turns a launch into a LaunchRecord, with one allocation for each Memory that its arguments refer to.
class LaunchCapture {
public:
    /// `unset_arguments` has the indices of the arguments whose values must not be used.
    LaunchCapture(const KernelInfo& kernel, const Launch& launch, std::span<const std::size_t> unset_arguments);

    /// Without the content of memory.
    [[nodiscard]] const CapturedLaunch& get_summary() const { return summary_; }
    /// With the present content of memory.
    [[nodiscard]] LaunchRecord read_record() const;

private:
    /// The part of a Memory that spans its views.
    struct MemoryRange {
        const Memory* memory;
        std::uint64_t begin;
        std::uint64_t end;
    };

    void add_view(const BufferArgument& view, ArgumentRecord& record);
    ArgumentRecord record_argument(const ArgumentInfo& info, const Argument& argument);

    CapturedLaunch summary_;
    std::vector<MemoryRange> ranges_;  ///< By allocation.
};

}  // namespace clvet::simulator::journal
