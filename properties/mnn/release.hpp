#pragma once

#include <cstdint>

#include "harness/contract/family.hpp"

namespace clvet::mnn {

// The conventions that differ between MNN's releases. In a checkout they are read from the host's source, and a host
// that is not recognised is an InputError. For a kernel file alone they are inferred from that file, and `inspection`
// names the assumption. Version macros are not used: the conventions changed between releases.

enum class TableAllocation : std::uint8_t {
    coefficient_appended,  ///< The entries and four more bytes.
    blocks_rounded_up,     ///< The entries for a multiple of four blocks.
    unknown,               ///< Either one.
};

struct GemvConventions {
    bool folds_origin = true;     ///< The offsets of asymmetric 4-bit layers include the origin of the codes.
    bool has_image_input = true;  ///< The input may be a 1-D image.
    bool has_low_bits = true;     ///< Weights may have 2 or 3 bits.
    TableAllocation table_allocation = TableAllocation::coefficient_appended;
    Index min_reduction_size = 8;  ///< The smallest work-group that the tuner tries.
    SourceInspection inspection{};
};

struct GemmConventions {
    bool folds_origin = true;  ///< The offsets of all 4-bit layers include the origin of the codes.
    SourceInspection inspection{};
};

GemvConventions detect_gemv_conventions(const Source& source);
GemmConventions detect_gemm_conventions(const Source& source);

/// MNN compiles the string in `x_mnn_cl.cpp`, which a script generates from `x.cl`. Adds a note to `inspection` if that
/// file is next to `source` and has different code.
SourceInspection inspect_generated_copy(const Source& source, SourceInspection inspection);

}  // namespace clvet::mnn
