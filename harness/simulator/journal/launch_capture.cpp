#include "harness/simulator/journal/launch_capture.hpp"

#include <algorithm>

namespace clvet::simulator::journal {
namespace {

using Kind = ArgumentRecord::Kind;

/// The type of an element or a lane; uchar for a structure.
Type find_element_type(std::string_view type_name) {
    const std::string_view scalar_name = type_name.substr(0, type_name.find_first_of(" *0123456789"));
    const auto* traits = std::ranges::find(type_traits, scalar_name, &TypeTraits::name);
    return traits != type_traits.end() ? static_cast<Type>(traits - type_traits.begin()) : Type::u8;
}

void describe_image(const ImageDescriptor& image, ArgumentRecord& record) {
    constexpr std::array kinds{Kind::image2d,       Kind::image3d, Kind::image2d_array, Kind::image1d_unbuffered,
                               Kind::image1d_array, Kind::image1d};
    static_assert(CL_MEM_OBJECT_IMAGE1D_BUFFER - CL_MEM_OBJECT_IMAGE2D + 1 == kinds.size());
    record.kind = kinds.at(image.type - CL_MEM_OBJECT_IMAGE2D);
    record.width = static_cast<Index>(image.width);
    record.height = static_cast<Index>(image.height);
    record.depth = static_cast<Index>(image.depth * image.array_size);
    record.row_pitch = static_cast<Index>(image.row_pitch);
    record.slice_pitch = static_cast<Index>(image.slice_pitch);
    record.channel_order = image.channel_order;
    record.channel_type = image.channel_type;
}

}  // namespace

LaunchCapture::LaunchCapture(const KernelInfo& kernel, const Launch& launch,
                             std::span<const std::size_t> unset_arguments) {
    LaunchRecord& record = summary_.record;
    record.global_size.assign(launch.global_size.begin(), launch.global_size.begin() + launch.dimension_count);
    record.local_size.assign(launch.local_size.begin(), launch.local_size.begin() + launch.dimension_count);
    if (launch.global_offset != Size3{}) {
        record.global_offset.assign(launch.global_offset.begin(),
                                    launch.global_offset.begin() + launch.dimension_count);
    }
    record.sub_group_size = launch.sub_group_size;
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        const ArgumentInfo& info = kernel.arguments[index];
        record.arguments.push_back(std::ranges::contains(unset_arguments, index)
                                       ? ArgumentRecord{.name = info.name, .kind = Kind::unset}
                                       : record_argument(info, launch.arguments[index]));
    }
    for (ArgumentRecord& argument : record.arguments) {
        argument.offset -= argument.is_view() ? static_cast<Index>(ranges_[argument.allocation].begin) : 0;
    }
    summary_.work_item_count = launch.global_size[0] * launch.global_size[1] * launch.global_size[2];
    for (const MemoryRange& range : ranges_) {
        summary_.byte_count += range.end - range.begin;
    }
}

void LaunchCapture::add_view(const BufferArgument& view, ArgumentRecord& record) {
    auto range = std::ranges::find(ranges_, view.memory, &MemoryRange::memory);
    if (range == ranges_.end()) {
        range = ranges_.insert(range, {view.memory, view.offset, view.offset});
    }
    range->begin = std::min(range->begin, view.offset);
    range->end = std::max(range->end, view.offset + view.size);
    record.allocation = range - ranges_.begin();
    record.offset = static_cast<Index>(view.offset);
    record.size = static_cast<Index>(view.size);
    record.access_flags = (view.is_read_only ? CL_MEM_READ_ONLY : 0) | (view.is_write_only ? CL_MEM_WRITE_ONLY : 0);
}

ArgumentRecord LaunchCapture::record_argument(const ArgumentInfo& info, const Argument& argument) {
    ArgumentRecord record{.name = info.name, .type = find_element_type(info.base_type_name)};
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
        record.scalar_bytes.assign(reinterpret_cast<const char*>(value->data()), value->size());
        record.size = std::ssize(*value);
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
        record.kind = Kind::local;
        record.size = static_cast<Index>(local->size);
    } else if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) {
        record.kind = Kind::sampler;
        record.has_normalized_coordinates = sampler->has_normalised_coordinates;
        record.addressing_mode = sampler->addressing_mode;
        record.filter_mode = sampler->filter_mode;
    } else if (const auto* image = std::get_if<ImageArgument>(&argument)) {
        describe_image(image->descriptor, record);
        add_view(image->storage, record);
        record.is_output = info.image_access != ImageAccess::read_only;
    } else if (const auto& buffer = std::get<BufferArgument>(argument); buffer.memory != nullptr) {
        record.kind = Kind::buffer;
        add_view(buffer, record);
        // Kernels cast const away, so only the flags say that a buffer must not change.
        record.is_output = !buffer.is_read_only;
    } else {
        record.kind = Kind::null;
    }
    return record;
}

LaunchRecord LaunchCapture::read_record() const {
    LaunchRecord record = summary_.record;
    for (const auto& [memory, begin, end] : ranges_) {
        for (const auto [offset, size] : memory->find_uninitialised_runs(begin, end - begin)) {
            record.uninitialised_ranges.push_back(
                {record.allocations.size(), static_cast<Index>(offset - begin), static_cast<Index>(size)});
        }
        record.allocations.emplace_back(reinterpret_cast<const char*>(memory->get_data()) + begin, end - begin);
    }
    return record;
}

}  // namespace clvet::simulator::journal
