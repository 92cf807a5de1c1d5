#pragma once

#include "reference/tensor.hpp"

namespace clvet {

/// Where the indices of one logical axis go: index i adds (i / block) * stride + (i % block) * lane_stride.
struct Axis {
    Index extent = 1;
    Index stride = 1;
    Index block = 1;
    Index lane_stride = 1;

    [[nodiscard]] Index offset(Index i) const {
        return block == 1 ? i * stride : i / block * stride + i % block * lane_stride;
    }
};

/// Maps a tensor's logical coordinates to elements of a buffer or image.
struct Layout {
    PerAxis<Axis> axes;
    Index size = 0;  ///< Elements allocated.
    Index start = 0;

    /// Row-major, with nothing around it but `start` elements in front.
    static Layout dense(const Shape& shape, Index start = 0);

    [[nodiscard]] Shape shape() const;
    [[nodiscard]] Index offset(const Shape& coordinates) const;

    /// Whether the elements lie in row-major order from `start` on, with no gap.
    [[nodiscard]] bool is_contiguous() const;

    /// The same map over another extent of one axis, which reaches that axis's padding.
    [[nodiscard]] Layout with_extent(int axis, Index extent) const;
    [[nodiscard]] Layout allocated(Index elements) const;

    /// Calls `visit(offset)` for each logical element, in row-major order.
    template <class Visit>
    void for_each(Visit&& visit) const {
        for_each_run([&](Index offset, Index count, auto stride) {
            for (Index i = 0; i < count; ++i) {
                visit(offset + i * stride);
            }
        });
    }

    /// The same for runs of evenly spaced elements: `visit(offset, count, stride)`. A stride of 1 is passed as a
    /// constant, so that loops over a run are vectorised.
    template <class Visit>
    void for_each_run(Visit&& visit) const {
        visit_runs(merge_axes(), 0, start, visit);
    }

private:
    /// The same map with as few axes as possible.
    [[nodiscard]] PerAxis<Axis> merge_axes() const;

    template <class Visit>
    static void visit_runs(const PerAxis<Axis>& merged, int depth, Index base, Visit& visit) {
        const Axis axis = merged[depth];
        if (depth + 1 < merged.rank()) {
            for (Index i = 0; i < axis.extent; ++i) {
                visit_runs(merged, depth + 1, base + axis.offset(i), visit);
            }
            return;
        }
        const bool blocked = axis.block > 1;
        const Index run = blocked ? axis.block : axis.extent;
        const Index stride = blocked ? axis.lane_stride : axis.stride;
        for (Index first = 0; first < axis.extent; first += run, base += axis.stride) {
            const Index count = std::min(run, axis.extent - first);
            stride == 1 ? visit(base, count, std::integral_constant<Index, 1>{}) : visit(base, count, stride);
        }
    }
};

}  // namespace clvet
