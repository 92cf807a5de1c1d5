#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "reference/tensor.hpp"
#include "reference/type.hpp"

namespace clvet {

/// The input of the OpenCL compiler for one kernel.
struct ProgramRecord {
    std::string file_name;  ///< The name under which diagnostics cite the kernel's own lines.
    std::string text;       ///< The host's preamble, a #line directive and the source.
    std::string options;
    std::string entry_point;
    std::vector<ProgramRecord> linked_programs{};  ///< Other translation units, each compiled with its own options.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(file_name, text, options, entry_point, linked_programs);
    }
};

/// The value of one kernel argument.
struct ArgumentRecord {
    enum class Kind : std::uint8_t {
        scalar,
        buffer,
        image2d,
        image1d,  ///< image1d_buffer_t.
        local,
        sampler,
        null,
        unset,  ///< The host did not set it, or has released its object.
        image3d,
        image1d_unbuffered,  ///< image1d_t.
        image1d_array,
        image2d_array,
    };

    std::string name;
    Kind kind = Kind::scalar;
    Type type = Type::i32;  ///< Of an element.
    bool is_output = false;
    std::string scalar_bytes{};
    /// A buffer or image is a view of `size` bytes at `offset` in an allocation. Views may alias.
    std::size_t allocation = 0;
    Index offset = 0;
    Index size = 0;   ///< Also that of a scalar or of local memory.
    Index width = 0;  ///< Of an image, in pixels.
    Index height = 0;
    Index depth = 0;                          ///< Of a 3-D image, or the number of layers of an array.
    Index row_pitch = 0;                      ///< In bytes; 0 if the rows are contiguous.
    Index slice_pitch = 0;                    ///< In bytes; 0 if the slices or layers are contiguous.
    std::uint32_t channel_order = 0;          ///< Such as CL_RGBA; 0 for four channels of `type`.
    std::uint32_t channel_type = 0;           ///< Such as CL_FLOAT, if `channel_order` is set.
    std::uint64_t access_flags = 0;           ///< CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY or 0.
    bool has_normalized_coordinates = false;  ///< Of a sampler, like the two modes.
    std::uint32_t addressing_mode = 0;        ///< A CL_ADDRESS_* value.
    std::uint32_t filter_mode = 0;            ///< A CL_FILTER_* value.

    [[nodiscard]] bool is_view() const { return (kind >= Kind::buffer && kind <= Kind::image1d) || kind > Kind::unset; }
    /// "element 12 of output, which has 8".
    [[nodiscard]] std::string describe_element(Index byte_offset) const;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, kind, type, is_output, scalar_bytes, allocation, offset, size, width, height, depth, row_pitch,
                slice_pitch, channel_order, channel_type, access_flags, has_normalized_coordinates, addressing_mode,
                filter_mode);
    }
};

/// A range of bytes in one allocation of a launch.
struct AllocationRange {
    std::size_t allocation = 0;
    Index offset = 0;
    Index size = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(allocation, offset, size);
    }
};

/// One kernel launch as plain data, independent of any contract.
struct LaunchRecord {
    std::shared_ptr<const ProgramRecord> program;  ///< Shared by the launches of one kernel.
    std::vector<Index> global_size;                ///< As passed to clEnqueueNDRangeKernel.
    std::vector<Index> local_size;                 ///< Empty if the driver chooses it.
    std::uint32_t sub_group_size = 0;              ///< 0 for the device's default.
    std::vector<std::string> allocations;          ///< The bytes of each before the launch.
    std::vector<ArgumentRecord> arguments;
    std::vector<Index> global_offset{};                   ///< Empty for zeros.
    std::vector<AllocationRange> uninitialised_ranges{};  ///< Bytes that nothing has written, in ascending order.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(program, global_size, local_size, sub_group_size, allocations, arguments, global_offset,
                uninitialised_ranges);
    }
};

}  // namespace clvet
