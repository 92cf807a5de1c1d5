#include "harness/simulator/runtime/finding_log.hpp"

#include <algorithm>

#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

Size3 to_size3(const DimensionValues& values) { return {values[0], values[1], values[2]}; }

std::string format_work_item(const Access& access) {
    return format_text("work-item ({}, {}, {})", access.global_id[0], access.global_id[1], access.global_id[2]);
}

std::string_view get_verb(AccessKind kind) {
    constexpr std::array<std::string_view, 4> verbs{"accesses", "reads", "writes", "atomically updates"};
    return verbs.at(static_cast<std::size_t>(kind));
}

std::string format_access(const Finding& finding) {
    constexpr std::array<std::string_view, 4> spaces{"private", "global", "constant", "local"};
    std::string subject =
        format_text("{} {} {} byte{}", format_work_item(finding.access), get_verb(finding.access.kind),
                    finding.access_size, finding.access_size == 1 ? "" : "s");
    if (finding.object.empty()) {
        return subject;
    }
    return format_text("{} of {} {}[{}] (byte offset {})", subject,
                       spaces.at(static_cast<std::size_t>(finding.address_space)), finding.object, finding.index,
                       finding.byte_offset);
}

void set_offset(Finding& finding, std::int64_t offset, std::uint64_t element_size) {
    const auto divisor = static_cast<std::int64_t>(element_size);
    finding.byte_offset = offset;
    finding.index = offset / divisor - (offset % divisor < 0 ? 1 : 0);
}

}  // namespace

FindingLog::FindingLog(const KernelContext& context, std::string_view kernel_name, const TieredKernel& code,
                       std::span<const MemoryObject> objects, bool is_enabled)
    : context_(context),
      kernel_name_(kernel_name),
      program_id_(code.get_program_id()),
      kernel_(code.get_description()),
      objects_(objects),
      is_enabled_(is_enabled) {}

Access FindingLog::describe_access(Position position, AccessKind kind) const {
    const Site& site = kernel_.sites[position.site];
    const SourceLocation& file = kernel_.files[site.file_index];
    return {kind,
            {file.file, site.line, file.unit_index},
            to_size3(position.item.global_id),
            to_size3(position.item.local_id),
            to_size3(context_.group_id)};
}

Tag FindingLog::get_object_tag(const AccessEvent& access) const {
    return identify_object(kernel_.sites[access.position.site], access.pointer, objects_.size());
}

Finding FindingLog::create_finding(FindingKind kind, const AccessEvent& access) const {
    const MemoryObject& object = objects_[get_object_tag(access)];
    Finding finding;
    finding.kind = kind;
    finding.program_id = program_id_;
    finding.kernel = kernel_name_;
    finding.object = object.name;
    finding.argument_index = object.argument_index;
    finding.object_tag = get_object_tag(access);
    finding.address_space = object.address_space;
    set_offset(finding, static_cast<std::int64_t>(access.pointer - (object.size == 0 ? 0 : object.base)),
               object.element_size);
    finding.access_size = access.size;
    finding.object_size = object.size;
    finding.access = describe_access(access.position, access.kind);
    return finding;
}

Finding* FindingLog::add_finding(FindingKind kind, const AccessEvent& access, RaceKind race_kind) {
    if (!is_enabled_) {
        return nullptr;
    }
    const Site& site = kernel_.sites[access.position.site];
    const auto [entry, is_new] = finding_indices_.try_emplace(
        {site.line, site.file_index, get_object_tag(access), kind, race_kind}, findings_.size());
    if (!is_new) {
        ++findings_[entry->second].count;
        return nullptr;
    }
    return &findings_.emplace_back(create_finding(kind, access));
}

void FindingLog::report_out_of_bounds(const AccessEvent& access) {
    Finding* finding = add_finding(FindingKind::out_of_bounds, access);
    if (finding == nullptr) {
        return;
    }
    if (finding->object_size == 0) {
        finding->message = format_access(*finding) + " through a null or invalid pointer";
        return;
    }
    finding->message = format_text("{}, out of bounds of its {} bytes", format_access(*finding), finding->object_size);
    if (finding->byte_offset >= 0) {
        set_offset(*finding, std::max(finding->byte_offset, static_cast<std::int64_t>(finding->object_size)),
                   objects_[get_object_tag(access)].element_size);
    }
}

void FindingLog::report_image_out_of_bounds(Position position, const ImageHandle& image, AccessKind kind,
                                            std::array<std::int64_t, 3> coordinates) {
    const ImageDescriptor& shape = image.descriptor;
    Finding* finding = add_finding(FindingKind::out_of_bounds, {position, kind, image.data, shape.pixel_size});
    if (finding == nullptr) {
        return;
    }
    const auto [x, y, z] = coordinates;
    set_offset(
        *finding,
        static_cast<std::int64_t>(x * std::uint64_t{shape.pixel_size} + y * shape.row_pitch + z * shape.slice_pitch),
        shape.pixel_size);
    finding->message = format_text("{} {} pixel ({}, {}, {}) of image {}, out of bounds of its {} x {} x {} pixels",
                                   format_work_item(finding->access), get_verb(kind), x, y, z, finding->object,
                                   shape.width, shape.height, shape.depth * shape.array_size);
}

void FindingLog::report_misalignment(const AccessEvent& access) {
    if (Finding* finding = add_finding(FindingKind::misaligned, access)) {
        const Site& site = kernel_.sites[access.position.site];
        const DevicePointer pointer = access.pointer - site.component_offset;
        finding->message =
            format_text("{} through a pointer that needs an alignment of {} bytes and is guaranteed only {}",
                        format_access(*finding), site.alignment, pointer & -pointer);
    }
}

void FindingLog::report_undefined_behaviour(Position position, std::string_view description, DevicePointer object) {
    if (Finding* finding = add_finding(FindingKind::undefined_behaviour, {position, AccessKind::none, object, 0})) {
        finding->message = format_text("{} {}", format_work_item(finding->access), description);
    }
}

void FindingLog::report_divergence(const WorkItem& waiting, const WorkItem& absent) {
    Finding* finding = add_finding(FindingKind::divergence, {{waiting, waiting.request.site}, AccessKind::none, 0, 0});
    if (finding == nullptr) {
        return;
    }
    const bool has_finished = absent.request.wait == Wait::finished;
    Access other =
        describe_access({absent, has_finished ? waiting.request.site : absent.request.site}, AccessKind::none);
    if (has_finished) {
        other.location = {};
    }
    finding->message = format_text("{} reaches a {} {}, while {} {}", format_work_item(finding->access),
                                   waiting.request.wait == Wait::work_group ? "work-group" : "sub-group",
                                   waiting.request.is_collective ? "collective" : "barrier", format_work_item(other),
                                   has_finished ? "has returned" : "waits at " + format_location(other.location));
    finding->other_access = std::move(other);
}

void FindingLog::report_hang(Position loop, std::chrono::duration<double> timeout) {
    if (Finding* finding = add_finding(FindingKind::hang, {loop, AccessKind::none, 0, 0})) {
        finding->message = format_text("{} is still in a loop after its work-group has used {:g} s of CPU time",
                                       format_work_item(finding->access), timeout.count());
    }
}

std::optional<std::size_t> FindingLog::report_race(const AccessEvent& access, RaceKind kind) {
    Finding* finding = add_finding(FindingKind::race, access, kind);
    if (finding == nullptr) {
        return std::nullopt;
    }
    constexpr std::array<std::string_view, 3> endings{
        " in a race", ", where another work-item writes the same value",
        ", and relies on its sub-group running in lock-step instead of on a barrier"};
    finding->is_note = kind != RaceKind::fault;
    finding->message = format_access(*finding).append(endings.at(static_cast<std::size_t>(kind)));
    return findings_.size() - 1;
}

void FindingLog::add_other_access(Finding& race, const Access& other) {
    race.other_access = other;
    race.message += format_text(" with {}, which {} it at {}", format_work_item(other), get_verb(other.kind),
                                format_location(other.location));
}

Finding FindingLog::describe_uninitialised_read(const AccessEvent& access) const {
    Finding finding = create_finding(FindingKind::uninitialised, access);
    finding.message = format_access(finding) + ", which is uninitialised, and a result depends on the value";
    return finding;
}

}  // namespace clvet::simulator
