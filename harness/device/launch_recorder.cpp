#include "harness/device/launch_recorder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "harness/device/opencl.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Writes a scalar, a vector or a structure to `bytes`.
void encode_scalar(const Argument& argument, const Operands& operands, std::span<char> bytes) {
    for (const Argument& member : argument.members) {
        encode_scalar(member, operands, bytes.subspan(member.layout.start));
    }
    const double* const lanes =
        argument.operand < 0 ? argument.constant.data() : std::get<Reals>(operands.at(argument.operand)).values.data();
    visit_element_type(argument.type, [&]<class T>(T) {
        for (int lane = 0; lane < argument.lanes && argument.members.empty(); ++lane) {
            const auto value = static_cast<T>(lanes[lane]);
            std::memcpy(&bytes[lane * sizeof value], &value, sizeof value);
        }
    });
}

/// Sets all that does not depend on the data.
void describe_argument(const Argument& argument, ArgumentRecord& record) {
    static_assert(std::to_underlying(Argument::Kind::null) == std::to_underlying(ArgumentRecord::Kind::null));
    record.kind = argument.kind == Argument::Kind::image3d ? ArgumentRecord::Kind::image3d
                                                           : static_cast<ArgumentRecord::Kind>(argument.kind);
    record.name = argument.name;
    record.type = argument.type;
    record.is_output = argument.is_writable();
    record.size = argument.bytes();
    record.width = argument.width;
    record.height = argument.is_image() ? argument.height() : 0;
    record.depth = argument.is_image() ? argument.depth() : 0;
    if (argument.is_image()) {
        const cl::ImageFormat format = get_image_format(argument.get_pixel_format());
        record.channel_order = format.image_channel_order;
        record.channel_type = format.image_channel_data_type;
    } else if (argument.kind == Argument::Kind::sampler) {
        record.addressing_mode = CL_ADDRESS_NONE + std::to_underlying(argument.sampler.addressing);
        record.filter_mode = argument.sampler.is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
        record.has_normalized_coordinates = argument.sampler.is_normalized;
    } else if (argument.kind == Argument::Kind::scalar && argument.members.empty()) {
        // A vector of 3 lanes has the size of one of 4.
        record.size = Index{get_traits(argument.type).bytes} * std::bit_ceil(static_cast<unsigned>(argument.lanes));
    }
}

Region get_view_region(std::string& allocation, const ArgumentRecord& view) {
    return {std::as_writable_bytes(std::span(allocation)), view.offset};
}

}  // namespace

ProgramRecord record_program(const Source& source, const Program& program) {
    std::string file_name = source.path.filename().string();
    const auto needs_escape = [](unsigned char character) {
        return character < ' ' || character == '"' || character == '\\' || character == '?';
    };
    std::ranges::replace_if(file_name, needs_escape, '_');
    return {.file_name = file_name,
            .text = format_text("{}\n#line 1 \"{}\"\n{}", program.preamble, file_name, source.text),
            .options = program.options,
            .entry_point = program.entry_point};
}

void record_launch(const Launch& launch, const Operands& operands, StagingOptions staging, AllocationMargins margins,
                   LaunchRecord& record) {
    record.local_size.assign(launch.local.begin(), launch.local.end());
    record.global_size.assign(launch.global.begin(), launch.global.end());
    std::ranges::transform(record.global_size, record.local_size, record.global_size.begin(), round_up);
    record.arguments.resize(launch.arguments.size());
    record.allocations.resize(std::ranges::count_if(
        launch.arguments, [](const Argument& argument) { return argument.is_memory() && argument.alias < 0; }));
    std::size_t allocation_index = 0;
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        const Argument& argument = launch.arguments[index];
        ArgumentRecord& recorded = record.arguments[index];
        describe_argument(argument, recorded);
        if (argument.kind == Argument::Kind::scalar) {
            recorded.scalar_bytes.assign(recorded.size, '\0');
            encode_scalar(argument, operands, recorded.scalar_bytes);
        } else if (argument.is_memory() && argument.alias < 0) {
            recorded.allocation = allocation_index++;
            recorded.offset = margins.leading;
            std::string& allocation = record.allocations[recorded.allocation];
            // Staging writes every byte, so the allocation is neither copied nor cleared.
            allocation.clear();
            const Index size = margins.leading + round_up(recorded.size, margins.alignment) + margins.trailing;
            allocation.resize_and_overwrite(size, [&](char* /*data*/, std::size_t /*capacity*/) { return size; });
            const Region region = get_view_region(allocation, recorded);
            stage_argument(argument, operands, region, staging);
        }
    }
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        if (const int owner = launch.arguments[index].alias; owner >= 0) {
            record.arguments[index].allocation = record.arguments.at(owner).allocation;
            record.arguments[index].offset = margins.leading;
        }
    }
}

void get_argument_regions(LaunchRecord& record, std::vector<Region>& regions) {
    regions.clear();
    for (const ArgumentRecord& argument : record.arguments) {
        regions.push_back(argument.is_view() ? get_view_region(record.allocations[argument.allocation], argument)
                                             : Region{});
    }
}

}  // namespace clvet
