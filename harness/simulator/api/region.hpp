// Rectangular ranges of bytes, to which all transfers of buffers and images reduce.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace clvet::simulator::api {

// Sizes from the host saturate, so that an overflow fails the bounds check.
inline std::size_t add_saturating(std::size_t left, std::size_t right) {
    return left + std::min(right, SIZE_MAX - left);
}

inline std::size_t multiply_saturating(std::size_t left, std::size_t right) {
    std::size_t product = 0;
    return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}

struct Extent {
    std::size_t row_size = 0;  ///< In bytes.
    std::size_t row_count = 1;
    std::size_t slice_count = 1;
};

/// Its rows are disjoint and ascending.
struct Region {
    std::size_t offset = 0;
    Extent extent;
    std::size_t row_pitch = 0;
    std::size_t slice_pitch = 0;

    /// The offset of row `index`, counted through all slices.
    [[nodiscard]] std::size_t get_row_offset(std::size_t index) const {
        return offset + (index / extent.row_count * slice_pitch) + (index % extent.row_count * row_pitch);
    }
    [[nodiscard]] std::size_t get_total_row_count() const { return extent.row_count * extent.slice_count; }
    /// The offset after the last byte.
    [[nodiscard]] std::size_t get_end() const;
    [[nodiscard]] bool is_contiguous() const;
};

/// A pitch of 0 stands for tight packing.
Region make_region(std::size_t offset, const Extent& extent, std::size_t row_pitch = 0, std::size_t slice_pitch = 0);

/// Moves a region by bytes, rows and slices.
Region translate_region(Region region, std::size_t byte_count, std::size_t row_count, std::size_t slice_count);

bool have_overlap(const Region& first, const Region& second);

/// Calls visitor(first_offset, second_offset, size) for corresponding runs of two regions of equal extent.
template <class Visitor>
void visit_runs(const Region& first, const Region& second, const Visitor& visitor) {
    if (first.extent.row_size == 0) {
        return;
    }
    if (first.is_contiguous() && second.is_contiguous()) {
        visitor(first.offset, second.offset, first.extent.row_size * first.get_total_row_count());
        return;
    }
    for (std::size_t index = 0; index < first.get_total_row_count(); ++index) {
        visitor(first.get_row_offset(index), second.get_row_offset(index), first.extent.row_size);
    }
}

/// Calls visitor(offset, size) for the runs of a region.
template <class Visitor>
void visit_runs(const Region& region, const Visitor& visitor) {
    visit_runs(region, region,
               [&](std::size_t offset, std::size_t /*same_offset*/, std::size_t size) { visitor(offset, size); });
}

}  // namespace clvet::simulator::api
