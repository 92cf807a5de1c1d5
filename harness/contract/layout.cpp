#include "harness/contract/layout.hpp"

#include <utility>

namespace clvet {

Layout Layout::dense(const Shape& shape, Index start) {
    Layout layout{.axes = {}, .size = start + count_elements(shape), .start = start};
    Index stride = count_elements(shape);
    for (const Index extent : shape) {
        stride /= std::max<Index>(extent, 1);
        layout.axes.push_back({extent, stride});
    }
    return layout;
}

Shape Layout::shape() const {
    Shape extents;
    for (const Axis& axis : axes) {
        extents.push_back(axis.extent);
    }
    return extents;
}

Index Layout::offset(const Shape& coordinates) const {
    Index sum = start;
    for (int axis = 0; axis < axes.rank(); ++axis) {
        sum += axes[axis].offset(coordinates[axis]);
    }
    return sum;
}

PerAxis<Axis> Layout::merge_axes() const {
    PerAxis<Axis> merged;
    Axis last;
    for (const Axis& axis : axes) {
        if (last.extent == 1) {
            last = axis;
        } else if (last.block == 1 && axis.block == 1 && last.stride == axis.extent * axis.stride) {
            last = {last.extent * axis.extent, axis.stride};
        } else if (axis.extent != 1) {
            merged.push_back(std::exchange(last, axis));
        }
    }
    merged.push_back(last);
    return merged;
}

bool Layout::is_contiguous() const {
    const PerAxis<Axis> merged = merge_axes();
    return merged.rank() == 1 && (merged[0].extent == 1 || (merged[0].block == 1 && merged[0].stride == 1));
}

Layout Layout::with_extent(int axis, Index extent) const {
    Layout changed = *this;
    changed.axes[axis].extent = extent;
    return changed;
}

Layout Layout::allocated(Index elements) const {
    Layout changed = *this;
    changed.size = elements;
    return changed;
}

}  // namespace clvet
