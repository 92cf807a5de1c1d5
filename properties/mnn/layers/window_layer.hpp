#pragma once

#include "properties/mnn/layers/layer_contract.hpp"
#include "reference/activation.hpp"
#include "reference/depthwise.hpp"

namespace clvet::mnn {

/// The base of the layers that slide a window over a packed image.
class WindowLayer : public LayerContract {
public:
    using LayerContract::LayerContract;

protected:
    struct AxisFields {
        Field extent, taps, stride, dilation, pad_before, pad_after;

        [[nodiscard]] reference::Window get_window(const Case& c) const {
            return {c[stride], c[dilation], c[pad_before], c[pad_after]};
        }
        [[nodiscard]] Index count_outputs(const Case& c) const {
            return get_window(c).count_outputs(c[extent], c[taps]);
        }

        /// TensorFlow's pads for one output in each stride.
        [[nodiscard]] std::pair<Index, Index> get_same_pads(const Case& c) const {
            const Index last_start = (c[extent] - 1) / c[stride] * c[stride];
            const Index total = std::max<Index>(last_start + get_window(c).get_span(c[taps]) - c[extent], 0);
            return {total / 2, total - total / 2};
        }

        /// Draws an extent, and pads that are mostly the usual ones, for the taps and the dilation that are set.
        void draw_extent(Case& c, Draw& draw, Index high) const {
            const Index span = get_window(c).get_span(c[taps]);
            const auto draw_pad = [&] { return draw.one_in(3) ? draw.between(0, std::min<Index>(span, 4)) : span / 2; };
            const bool is_padded = !draw.one_in(span == 1 ? 1 : 5) || draw.one_in(8);
            c[pad_before] = is_padded ? draw_pad() : 0;
            c[pad_after] = is_padded ? draw_pad() : 0;
            c[extent] = std::max<Index>(span - c[pad_before] - c[pad_after], 1) - 1 + draw.around(4, high);
        }
    };

    /// Draws each axis on its own, or one of the square windows for which engines have special kernels.
    void draw_windows(Case& c, Draw& draw, Index high) const {
        const Index square = draw.one_of({0, 0, 0, 3, 3, 5});
        const bool is_dense = draw.one_in(2);
        const bool is_dilated = !is_dense && draw.one_in(2);
        for (const AxisFields& axis : axes) {
            c[axis.taps] = square > 0 ? square : draw.one_of({1, 1, 2, 3, 3, 4, 7});
            c[axis.stride] = is_dense ? 1 : draw.one_of({1, 2, 2, 3});
            c[axis.dilation] = is_dilated ? draw.between(1, 3) : 1;
            axis.draw_extent(c, draw, high);
        }
    }

    /// Now and then replaces the pads by those of the mode SAME.
    void draw_pad_mode(Case& c, Draw& draw) const {
        c[is_same_mode] = draw.one_in(6);
        for (const AxisFields& axis : axes) {
            if (c[is_same_mode] != 0) {
                std::tie(c[axis.pad_before], c[axis.pad_after]) = axis.get_same_pads(c);
            }
        }
    }

    [[nodiscard]] bool has_valid_windows(const Case& c) const {
        return std::ranges::all_of(axes, [&](const AxisFields& axis) {
            return axis.count_outputs(c) > 0 &&
                   (c[is_same_mode] == 0 || axis.get_same_pads(c) == std::pair(c[axis.pad_before], c[axis.pad_after]));
        });
    }
    [[nodiscard]] bool is_dense_square(const Case& c, Index taps) const {
        return std::ranges::all_of(axes, [&](const AxisFields& axis) {
            return c[axis.taps] == taps && c[axis.stride] == 1 && c[axis.dilation] == 1;
        });
    }
    [[nodiscard]] Shape get_input_shape(const Case& c) const {
        return {c[batch], c[channels], c[axes[0].extent], c[axes[1].extent]};
    }
    [[nodiscard]] std::map<std::string_view, std::vector<Index>> get_window_settings(const Case& c) const {
        const auto& [y, x] = axes;
        return {{"stride", {c[y.stride], c[x.stride]}},
                {"dilation", {c[y.dilation], c[x.dilation]}},
                {"pad", {c[y.pad_before], c[y.pad_after], c[x.pad_before], c[x.pad_after]}}};
    }
    static Problem name_axes(Problem problem) {
        for (Output& output : problem.outputs) {
            output.axes = {"batch", "channel", "row", "column"};
        }
        return problem;
    }

    const Field batch = declare_parameter("n", 1);
    const Field channels = declare_parameter("ic", 1);
    const std::array<AxisFields, 2> axes{declare_axis("h", "pt", "pb"), declare_axis("w", "pl", "pr")};
    /// The layer states the pad mode SAME in place of its pads.
    const Field is_same_mode = declare_flag("same_mode");

private:
    AxisFields declare_axis(const std::string& name, const std::string& before, const std::string& after) {
        return {declare_parameter(name, 1),       declare_parameter("k" + name, 1), declare_parameter("s" + name, 1),
                declare_parameter("d" + name, 1), declare_parameter(before, 0),     declare_parameter(after, 0)};
    }
};

}  // namespace clvet::mnn
