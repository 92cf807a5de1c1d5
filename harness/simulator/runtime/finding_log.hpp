// Collects the findings of one run, and words them.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "harness/simulator/runtime/object_table.hpp"
#include "harness/simulator/runtime/scheduler.hpp"

namespace clvet::simulator {

// A work-item at an instruction.
struct Position {
    const WorkItemState& item;
    std::uint32_t site;
};

struct AccessEvent {
    Position position;
    AccessKind kind;
    DevicePointer pointer;
    std::uint64_t size;
};

enum class RaceKind : std::uint8_t { fault, same_value, lock_step };

class FindingLog {
public:
    FindingLog(const KernelContext& context, std::string_view kernel_name, const TieredKernel& code,
               std::span<const MemoryObject> objects, bool is_enabled);

    void report_out_of_bounds(const AccessEvent& access);
    void report_image_out_of_bounds(Position position, const ImageHandle& image, AccessKind kind,
                                    std::array<std::int64_t, 3> coordinates);
    void report_misalignment(const AccessEvent& access);
    void report_undefined_behaviour(Position position, std::string_view description, DevicePointer object);
    void report_divergence(const WorkItem& waiting, const WorkItem& absent);
    void report_hang(Position loop, std::chrono::duration<double> timeout);
    // Returns the index of the finding if it is new.
    std::optional<std::size_t> report_race(const AccessEvent& access, RaceKind kind);
    // Completes a race with its earlier access.
    static void add_other_access(Finding& race, const Access& other);

    [[nodiscard]] Finding describe_uninitialised_read(const AccessEvent& access) const;
    [[nodiscard]] Access describe_access(Position position, AccessKind kind) const;
    [[nodiscard]] std::vector<Finding>& get_findings() { return findings_; }

private:
    // Null if the finding repeats an earlier one.
    Finding* add_finding(FindingKind kind, const AccessEvent& access, RaceKind race_kind = RaceKind::fault);
    [[nodiscard]] Finding create_finding(FindingKind kind, const AccessEvent& access) const;
    [[nodiscard]] Tag get_object_tag(const AccessEvent& access) const;

    const KernelContext& context_;
    std::string_view kernel_name_;
    std::string_view program_id_;
    const KernelDescription& kernel_;
    std::span<const MemoryObject> objects_;
    bool is_enabled_;
    std::vector<Finding> findings_;
    std::map<std::tuple<std::uint32_t, std::uint32_t, Tag, FindingKind, RaceKind>, std::size_t> finding_indices_;
};

}  // namespace clvet::simulator
