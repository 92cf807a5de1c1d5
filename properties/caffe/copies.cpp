// The copies between dense planes and the larger, periodic planes that are transformed.

#include "properties/caffe/family.hpp"
#include "properties/caffe/host.hpp"
#include "reference/placement.hpp"

namespace clvet::caffe {
namespace {

using reference::Placement;

/// Dense element (y, x) pairs with (first row + y * sh, first column + x * sw) of the FFT plane.
enum class CopyKind : std::uint8_t {
    shift_in,   ///< Into the FFT plane, from minus the centre.
    pad,        ///< Into the FFT plane, from the pads.
    crop,       ///< Out of it, from the centre. The pads have no effect.
    shift_out,  ///< Out of it, from the pads minus the centre.
};

struct CopySpec {
    std::string_view name;
    CopyKind kind;
    bool batched;  ///< The second dimension of the grid runs over planes.
    bool quads;    ///< A work-item moves four dense elements, or the shorter tail of the plane.
};

constexpr std::array<CopySpec, 11> copy_specs{{
    {"copy2buffer_cyclic_shift_in", CopyKind::shift_in, false, false},
    {"copy2buffer_left_top_in_naive", CopyKind::pad, false, false},
    {"copy2buffer_left_top_in_naive_2d", CopyKind::pad, true, false},
    {"copy2buffer_left_top_in", CopyKind::pad, false, true},
    {"copy2buffer_left_top_in_2d", CopyKind::pad, true, true},
    {"copy2buffer_left_top_out_naive", CopyKind::crop, false, false},
    {"copy2buffer_left_top_out_naive_2d", CopyKind::crop, true, false},
    {"copy2buffer_left_top_out", CopyKind::crop, false, true},
    {"copy2buffer_left_top_out_2d", CopyKind::crop, true, true},
    {"copy2buffer_cyclic_shift_out", CopyKind::shift_out, false, false},
    {"copy2buffer_cyclic_shift_out_2d", CopyKind::shift_out, true, false},
}};

class CopyContract : public ContractFor<CopyContract, CaffeContract> {
public:
    CopyContract(const CopySpec& spec, std::shared_ptr<const Source> source)
        : ContractFor(spec.name, std::move(source), spec.batched || spec.kind == CopyKind::shift_in), spec_(spec) {
        declare_local_size(spec.batched ? 2 : 1);
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        const Shape dense{count_planes(k), k[h], k[w]};
        const Shape periodic{count_planes(k), k[fh], k[fw]};
        return {.inputs = {{get_input_name(), writes_fft_plane() ? dense : periodic, storage_type(k)}},
                .outputs = {{get_output_name(),
                             writes_fft_plane() ? periodic : dense,
                             storage_type(k),
                             {"plane", "row", "column"}}}};
    }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Layout from = writes_fft_plane() ? make_dense_layout(k) : make_fft_layout(k);
        const Layout to = writes_fft_plane() ? make_fft_layout(k) : make_dense_layout(k);
        const bool filters = has_kind(CopyKind::shift_in);
        std::vector<Argument> arguments{output(get_output_name(), 0, storage_type(k), to),
                                        integer(filters ? "offset_fft_gpu_weights_real" : "offset_map_out", to.start),
                                        input(get_input_name(), 0, storage_type(k), from),
                                        integer(filters ? "offset_weight" : "offset_map_in", from.start)};
        for (const SizeArgument& size : list_size_arguments(k, from.axes[0].stride, to.axes[0].stride)) {
            if (size.is_passed) {
                arguments.push_back(integer(size.name, size.value));
            }
        }
        return make_launch(k, std::move(arguments));
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& k, const Evaluation<S>& in) const {
        return only(writes_fft_plane()
                        ? reference::scatter<S>(in.input(0), get_placement(k, vertical), get_placement(k, horizontal),
                                                S(untouched))
                        : reference::gather<S>(in.input(0), get_placement(k, vertical), get_placement(k, horizontal)));
    }

protected:
    void draw_shape(Case& k, Draw& draw, bool in_host_domain) const override {
        const Layer layer = draw_layer(draw);
        const bool backward = !draw.model() && draw.one_in(2);
        set_axis_fields(k, vertical, layer.vertical, backward);
        set_axis_fields(k, horizontal, layer.horizontal, backward);
        k[channels] = layer.channels;
        k[n] = layer.groups *
               (has_kind(CopyKind::shift_in) || has_kind(CopyKind::crop) || backward ? layer.outputs : layer.channels);
        k[image] = draw.one_in(2) ? 0 : draw.between(1, 3);
        k[row_gap] = in_place_gap;
        k[dense_offset] = k[fft_offset] = k[dense_gap] = k[fft_gap] = k[per_quad] = k[spare] = 0;
        if (!in_host_domain) {
            draw_full_domain_parameters(k, draw);
        }
        const bool regular = spec_.quads && should_draw_regular_shape(draw);
        if (regular) {
            k[w] = round_up(k[w], quad);
            k[sw] = 1;
            k[pw] = k[cw] = 0;
        } else if (spec_.quads && k[w] < quad) {
            k[w] += quad;
        } else if (in_host_domain && is_selected_by_width() && !spec_.quads && k[w] >= quad) {
            k[w] = draw.between(1, quad - 1);
        }
        for (const AxisFields& fields : {vertical, horizontal}) {
            const Index slack = draw.one_in(3) ? 0 : draw.sized(1, 9);
            k[fields.fft] = in_host_domain ? std::max(k[fields.fft], get_host_fft_size(k, fields))
                                           : get_min_fft_size(k, fields) + slack;
        }
        k[fw] = round_up(k[fw], regular ? quad : 1);
    }

    void derive_features(Case& k) const override {
        const Layout dense = make_dense_layout(k);
        const Layout periodic = make_fft_layout(k);
        k[several_planes] = count_planes(k) > 1;
        k[strided_rows] = k[sh] > 1;
        k[strided_columns] = k[sw] > 1;
        k[wraps_rows] = get_placement(k, vertical).first < 0;
        k[wraps_columns] = get_placement(k, horizontal).first < 0;
        k[indented] = get_placement(k, horizontal).first > 0;
        k[unused_pad] = k[pw] > 0;
        if (!spec_.quads) {
            return;
        }
        const Index size = k[h] * k[w];
        const auto get_fft_index = [&](Index i) {
            return get_placement(k, vertical).at(i / k[w]) * k[fw] + get_placement(k, horizontal).at(i % k[w]);
        };
        k[tail] = size % quad != 0;
        k[surplus] = get_global_size(k)[0] > ceil_div(size, quad);
        k[straddles] = k[unaligned] = k[unaligned_tail] = 0;
        // Alignments repeat after four rows, and after four planes.
        for (Index i = 0; i + quad <= std::min(size, (quad + 1) * k[w]); i += quad) {
            const bool within_row = i % k[w] + quad <= k[w];
            k[straddles] |= !within_row;
            k[unaligned] |= within_row && get_fft_index(i) % quad != 0;
        }
        for (Index plane = 0; plane < std::min(k[n], quad) && k[tail]; ++plane) {
            k[unaligned_tail] |= dense.offset({plane, 0, 0}) % quad != 0 ||
                                 (periodic.offset({plane, 0, 0}) + get_fft_index(size - size % quad)) % quad != 0;
        }
    }

    [[nodiscard]] bool meets_preconditions(const Case& k) const override {
        const auto has_min_fft_size = [&](const AxisFields& fields) {
            return k[fields.fft] >= get_min_fft_size(k, fields) &&
                   (!has_kind(CopyKind::shift_in) || k[fields.centre] < k[fields.extent]);
        };
        return has_min_fft_size(vertical) && has_min_fft_size(horizontal);
    }

    [[nodiscard]] bool is_in_host_domain(const Case& k) const override {
        // A larger transform than this plane needs represents that of a larger layer.
        const auto has_host_fft_size = [&](const AxisFields& fields) {
            return is_fft_size(k[fields.fft]) && k[fields.fft] >= get_host_fft_size(k, fields);
        };
        const auto is_centred = [&](const AxisFields& fields) {
            return k[fields.centre] == LayerAxis{.taps = k[fields.extent]}.get_centre();
        };
        const bool packed = k[dense_offset] + k[fft_offset] + k[dense_gap] + k[fft_gap] + k[per_quad] + k[spare] == 0;
        const bool unit = k[sh] == 1 && k[sw] == 1;
        const bool unpadded = k[ph] == 0 && k[pw] == 0;
        const std::array matches_layer{is_centred(vertical) && is_centred(horizontal) && k[row_gap] == in_place_gap,
                                       unit || unpadded, unpadded, unit};
        return packed && has_host_fft_size(vertical) && has_host_fft_size(horizontal) &&
               matches_layer.at(std::to_underlying(spec_.kind)) &&
               (!is_selected_by_width() || spec_.quads == (k[w] >= quad));
    }

    [[nodiscard]] Shape get_global_size(const Case& k) const override {
        const Index size = k[h] * k[w];
        const Index items = (k[per_quad] ? ceil_div(size, quad) : size) + k[spare];
        return spec_.batched ? Shape{items, k[n]} : Shape{count_planes(k) * items};
    }

private:
    /// The parameters along the rows, or the columns.
    struct AxisFields {
        Field extent, fft, stride, pad, centre;
    };

    struct SizeArgument {
        std::string_view name;
        Index value;
        bool is_passed = true;
    };

    [[nodiscard]] bool has_kind(CopyKind kind) const { return spec_.kind == kind; }
    [[nodiscard]] bool writes_fft_plane() const { return has_kind(CopyKind::shift_in) || has_kind(CopyKind::pad); }
    [[nodiscard]] bool is_selected_by_width() const { return has_kind(CopyKind::pad) || has_kind(CopyKind::crop); }
    [[nodiscard]] std::string_view get_input_name() const { return has_kind(CopyKind::shift_in) ? "weight" : "map_in"; }
    [[nodiscard]] std::string_view get_output_name() const {
        return has_kind(CopyKind::shift_in) ? "fft_gpu_weights_real" : "map_out";
    }
    [[nodiscard]] Index count_planes(const Case& k) const { return k[n] * k[channels]; }

    [[nodiscard]] Placement get_placement(const Case& k, const AxisFields& fields) const {
        return {k[fields.extent], k[fields.fft],
                has_kind(CopyKind::crop) ? k[fields.centre] : k[fields.pad] - k[fields.centre], k[fields.stride]};
    }

    /// Only negative positions wrap, and only once. Nothing may be stored twice.
    [[nodiscard]] Index get_min_fft_size(const Case& k, const AxisFields& fields) const {
        const Placement placement = get_placement(k, fields);
        return std::max(
            {placement.at(placement.count - 1) + 1, -placement.first, writes_fft_plane() ? placement.count : 1});
    }

    /// The transform size of the smallest layer that needs this copy.
    [[nodiscard]] Index get_host_fft_size(const Case& k, const AxisFields& fields) const {
        const Index margin = has_kind(CopyKind::shift_in) ? 0 : 2 * std::max(k[fields.pad], k[fields.centre]);
        return round_up_to_fft_size((k[fields.extent] - 1) * k[fields.stride] + 1 + margin);
    }

    /// The values that the host passes for a layer.
    void set_axis_fields(Case& k, const AxisFields& fields, const LayerAxis& axis, bool backward) const {
        const bool at_outputs = has_kind(CopyKind::crop) || (has_kind(CopyKind::pad) && backward);
        k[fields.extent] = at_outputs ? axis.count_outputs() : axis.extent;
        k[fields.fft] = axis.get_fft_size();
        k[fields.stride] = at_outputs ? axis.stride : 1;
        k[fields.pad] = at_outputs ? 0 : axis.pad;
        k[fields.centre] = has_kind(CopyKind::pad) ? 0 : axis.get_centre();
        if (has_kind(CopyKind::shift_in)) {
            k[fields.extent] = axis.taps;
            k[fields.pad] = 0;
        }
    }

    /// Draws the parameters that are constant in the host domain.
    void draw_full_domain_parameters(Case& k, Draw& draw) const {
        const auto draw_zero_or_up_to = [&](Index high) { return draw.one_in(2) ? 0 : draw.between(1, high); };
        for (const Field extra : {dense_offset, fft_offset, dense_gap, fft_gap, row_gap, spare}) {
            k[extra] = draw_zero_or_up_to(9);
        }
        k[per_quad] = draw.one_in(2);
        for (const AxisFields& fields : {vertical, horizontal}) {
            if (has_kind(CopyKind::shift_in)) {
                k[fields.centre] = draw.between(0, k[fields.extent] - 1);
            } else {
                k[fields.stride] = 1 + draw_zero_or_up_to(3);
                k[fields.pad] = draw_zero_or_up_to(draw.one_in(4) ? 12 : 4);
                k[fields.centre] = has_kind(CopyKind::pad) ? 0 : draw_zero_or_up_to(draw.one_in(4) ? 12 : 4);
            }
        }
    }

    /// Nothing follows the last plane.
    static Layout make_planes_layout(Index count, Index height, Index width, Index pitch, Index gap, Index start) {
        const Index distance = height * pitch + gap;
        return {.axes = {{count, distance}, {height, pitch}, {width, 1}},
                .size = start + count * distance - gap,
                .start = start};
    }

    [[nodiscard]] Layout make_dense_layout(const Case& k) const {
        return make_planes_layout(count_planes(k), k[h], k[w], k[w], k[dense_gap],
                                  k[image] * k[n] * k[h] * k[w] + k[dense_offset]);
    }

    [[nodiscard]] Layout make_fft_layout(const Case& k) const {
        return make_planes_layout(count_planes(k), k[fh], k[fw], k[fw] + k[row_gap], k[fft_gap], k[fft_offset]);
    }

    /// The arguments that follow the two buffers and their offsets.
    [[nodiscard]] std::vector<SizeArgument> list_size_arguments(const Case& k, Index input_distance,
                                                                Index output_distance) const {
        const Index area = k[h] * k[w];
        const bool abbreviated = spec_.quads || has_kind(CopyKind::shift_in);
        const SizeArgument centre_h{abbreviated ? "ker_c_h" : "ker_center_h", k[ch]};
        const SizeArgument centre_w{abbreviated ? "ker_c_w" : "ker_center_w", k[cw]};
        const SizeArgument fft_height{"fft_height", k[fh]};
        const SizeArgument fft_width{"fft_width", k[fw]};
        const SizeArgument size{"size", area};
        const SizeArgument count{"count", area / quad, spec_.batched};
        const SizeArgument map_in_size{"map_in_size", input_distance, spec_.batched};
        const SizeArgument map_out_size{"map_out_size", output_distance, spec_.batched};
        std::vector<SizeArgument> list;
        switch (spec_.kind) {
            case CopyKind::shift_in:
                return {{"ker_size", area},
                        {"ch_gr", k[channels]},
                        {"ker_size_ch_gr", area * k[channels]},
                        {"ker_w", k[w]},
                        centre_h,
                        centre_w,
                        fft_height,
                        fft_width,
                        {"complex_w_len", k[fw] + k[row_gap]}};
            case CopyKind::pad:
                list = {map_out_size,     size,           count, {"height_out", k[fh]}, {"width_out", k[fw]},
                        {"height", k[h]}, {"width", k[w]}};
                break;
            case CopyKind::crop:
                list = {size,      count,    map_in_size, {"height_out", k[h]}, {"width_out", k[w]}, fft_height,
                        fft_width, centre_h, centre_w};
                break;
            case CopyKind::shift_out:
                list = {map_out_size, map_in_size, {"width_out", k[w]}, fft_height, fft_width, centre_h, centre_w};
                break;
        }
        list.insert(list.end(), {{"stride_h", k[sh]}, {"stride_w", k[sw]}, {"pad_h", k[ph]}, {"pad_w", k[pw]}});
        return list;
    }

    CopySpec spec_;
    Field n = declare_parameter_if(spec_.batched || has_kind(CopyKind::shift_in), "n",
                                   1);  ///< Planes, or filters of `channels` planes.
    Field channels = declare_parameter_if(has_kind(CopyKind::shift_in), "channels", 1);
    Field h = parameter("h", 1, size_limit), w = parameter("w", spec_.quads ? quad : 1, size_limit);
    Field fh = parameter("fh", 1, 4 * size_limit), fw = parameter("fw", spec_.quads ? quad : 1, 4 * size_limit);
    Field sh = declare_parameter_if(!has_kind(CopyKind::shift_in), "sh", 1),
          sw = declare_parameter_if(!has_kind(CopyKind::shift_in), "sw", 1);
    Field ph = declare_parameter_if(!has_kind(CopyKind::shift_in), "ph", 0),
          pw = declare_parameter_if(!has_kind(CopyKind::shift_in), "pw", 0);
    Field ch = declare_parameter_if(!has_kind(CopyKind::pad), "ch", 0),
          cw = declare_parameter_if(!has_kind(CopyKind::pad), "cw", 0);
    /// The dense planes follow those of this many earlier images of a batch.
    Field image = declare_parameter_if(spec_.batched, "image", 0, 64);
    Field dense_offset = parameter("dense_offset", 0), fft_offset = parameter("fft_offset", 0);
    /// Elements between planes, and between the rows of an FFT plane.
    Field dense_gap = declare_parameter_if(spec_.batched && has_kind(CopyKind::shift_out), "dense_gap", 0);
    Field fft_gap = declare_parameter_if(spec_.batched, "fft_gap", 0),
          row_gap = declare_parameter_if(has_kind(CopyKind::shift_in), "row_gap", 0);
    /// The grid has a work-item for each element, or just one for each quad, and then `spare` more.
    Field per_quad = declare_parameter_if(spec_.quads, "per_quad", 0, 1),
          spare = declare_parameter_if(spec_.quads, "spare", 0);

    Field several_planes = declare_feature_if(spec_.batched || has_kind(CopyKind::shift_in), "several_planes");
    Field strided_rows = declare_feature_if(!has_kind(CopyKind::shift_in), "strided_rows");
    Field strided_columns = declare_feature_if(!has_kind(CopyKind::shift_in), "strided_columns");
    Field wraps_rows = declare_feature_if(!is_selected_by_width(), "wraps_rows");
    Field wraps_columns = declare_feature_if(!is_selected_by_width(), "wraps_columns");
    Field indented = declare_feature_if(!has_kind(CopyKind::shift_in),
                                        "indented");  ///< The first column is not the FFT plane's first.
    Field unused_pad =
        declare_feature_if(has_kind(CopyKind::crop), "unused_pad");  ///< A column pad is passed, to no effect.
    Field straddles = declare_feature_if(spec_.quads, "straddles");  ///< A quad spans two rows.
    /// A quad within one row starts off a multiple of four in its FFT plane.
    Field unaligned = declare_feature_if(spec_.quads, "unaligned");
    Field tail = declare_feature_if(spec_.quads, "tail");  ///< Elements are left after the last whole quad.
    /// A tail starts off a multiple of four in either buffer.
    Field unaligned_tail = declare_feature_if(spec_.quads, "unaligned_tail");
    Field surplus = declare_feature_if(spec_.quads, "surplus");  ///< Some work-items have no quad.
    AxisFields vertical{h, fh, sh, ph, ch};
    AxisFields horizontal{w, fw, sw, pw, cw};
};

}  // namespace

Contracts make_copy_contracts(const std::shared_ptr<const Source>& source) {
    return make_table_contracts<CopyContract>(copy_specs, source);
}

}  // namespace clvet::caffe
