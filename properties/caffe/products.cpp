// The products of spectra: conjugate and summed over channels going forward, plain and summed over outputs going back.

#include <bit>

#include "properties/caffe/family.hpp"
#include "properties/caffe/host.hpp"
#include "properties/local_size.hpp"
#include "reference/spectra.hpp"

namespace clvet::caffe {
namespace {

/// What one launch covers.
enum class LaunchScope : std::uint8_t { output, group, layer };

struct ProductSpec {
    std::string_view name;
    bool conjugate;
    LaunchScope scope;
    int rank;                               ///< Of the grid: bins, then outputs, then channels.
    Index dst_alignment, source_alignment;  ///< Of the offsets, which some kernels turn into vector pointers.
    std::array<std::string_view, 4> sizes;  ///< The last arguments.
    Index tile_rows = 0;                    ///< The host's local size along outputs, if the kernel uses local memory.
    bool accumulates = true;
};

constexpr std::array<ProductSpec, 8> product_specs{{
    {"complex_conjugate_multiplication_1d", true, LaunchScope::output, 1, 4, 1, {"ch_gr"}},
    {"complex_conjugate_multiplication_2d",
     true,
     LaunchScope::group,
     2,
     1,
     1,
     {"out_gr", "map_size", "ch_gr"},
     0,
     false},
    {"complex_conjugate_multiplication_2d_SLM", true, LaunchScope::group, 2, 4, 1, {"out_gr", "map_size", "ch_gr"}, 16},
    {"complex_conjugate_multiplication_3d", true, LaunchScope::group, 3, 4, 4, {"out_gr", "size", "ch_gr"}},
    {"complex_conjugate_multiplication_3d_SLM", true, LaunchScope::group, 3, 4, 1, {"out_gr", "map_size", "ch_gr"}, 2},
    {"complex_multiplication_1d", false, LaunchScope::output, 1, 4, 1, {"size", "ch_gr"}},
    {"complex_multiplication_2d_SLM", false, LaunchScope::group, 2, 4, 1, {"num_output", "size", "ch_gr"}, 2},
    {"complex_multiplication_3d", false, LaunchScope::layer, 3, 2, 2, {"size", "ch_gr", "out_gr", "num_output"}},
}};

class ProductContract : public ContractFor<ProductContract, CaffeContract> {
public:
    ProductContract(const ProductSpec& spec, std::shared_ptr<const Source> source)
        : ContractFor(spec.name, std::move(source)), spec_(spec) {
        declare_local_size(spec.rank, is_tiled());
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        const Type type = storage_type(k);
        const Shape sums = make_spectra_layout(k, !spec_.conjugate).shape();
        Problem problem{.inputs = {{"src1", make_spectra_layout(k, spec_.conjugate).shape(), type, Role::signal},
                                   {"src2", make_filter_layout(k).shape(), type, Role::weight}},
                        .outputs = {{"dst", sums, type, {spec_.conjugate ? "output" : "channel", "bin", "part"}}},
                        .terms = 2 * k[summed],
                        .accumulator = type};
        if (spec_.accumulates) {
            problem.inputs.push_back({"dst", sums, type, Role::addend});
        }
        return problem;
    }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Type type = storage_type(k);
        const Layout dst = make_spectra_layout(k, !spec_.conjugate, k[dst_offset]);
        const Layout src1 = make_spectra_layout(k, spec_.conjugate, k[src1_offset]);
        const Layout src2 = make_filter_layout(k);
        const Shape tile = get_local_size(k);
        const Index column = 4 * k[channels];  // A pair of bins in each channel.
        std::vector<Argument> arguments{output("dst", 0, type, dst).added_to(spec_.accumulates ? 2 : -1),
                                        integer("offset_dst", dst.start)};
        if (is_tiled() && (!spec_.conjugate || spec_.rank == 3)) {
            arguments.push_back(local_memory("local_dst", type, spec_.conjugate ? column : column * tile[0] * tile[1]));
        }
        arguments.insert(arguments.end(), {input("src1", 0, type, src1), integer("offset_src1", src1.start)});
        if (is_tiled() && spec_.conjugate) {
            arguments.push_back(local_memory("local_src1", type, column * tile[0]));
        }
        arguments.insert(arguments.end(), {input("src2", 1, type, src2), integer("offset_src2", src2.start)});
        for (const std::string_view name : spec_.sizes) {
            if (!name.empty()) {
                arguments.push_back(integer(name, get_size_argument(name, k)));
            }
        }
        return make_launch(k, std::move(arguments));
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*k*/, const Evaluation<S>& in) const {
        Tensor<S> old = spec_.accumulates ? in.input(2) : Tensor<S>(in.problem.outputs[0].shape);
        return only(in.visit_inputs(0, 1, [&](const auto& spectra, const auto& filters) {
            return spec_.conjugate ? reference::add_conjugate_products(std::move(old), spectra, filters)
                                   : reference::add_products(std::move(old), spectra, filters);
        }));
    }

protected:
    void draw_shape(Case& k, Draw& draw, bool in_host_domain) const override {
        const Layer layer = draw_layer(draw);
        k[items] = in_host_domain ? layer.count_bins() / get_bins_per_item() : draw.around(4, 40);
        k[channels] = layer.channels;
        // The host's tiles change at 16 outputs. Only then do work-items share memory, which Oclgrind must see.
        k[outputs] = layer.outputs;
        if (is_tiled() && !draw.model() && draw.one_in(draw.tiny() ? 8 : 4)) {
            k[outputs] = draw.tiny() ? 16 : draw.around(16, 33);
        }
        k[groups] = layer.groups;
        k[group] = draw.between(0, layer.groups - 1);
        k[output_index] = k[group] * layer.outputs + draw.between(0, layer.outputs - 1);
        for (const Field offset : {dst_offset, src1_offset, src2_offset}) {
            k[offset] = in_host_domain || draw.one_in(2) ? 0 : draw.between(1, 5) * get_alignment(offset);
        }
        const bool regular = should_draw_regular_shape(draw);
        // A kernel may need whole tiles, or each sum within one tile, so its cases have one without the other too.
        const bool short_sums = regular && !(is_tiled() && draw.one_in(3));
        if (short_sums && spec_.rank == 3) {
            k[summed] = 1;
        }
        if (is_tiled()) {
            draw_tile(k, draw, in_host_domain, regular);
        }
        if (short_sums && is_tiled() && !spec_.conjugate) {
            k[outputs] = get_local_size(k)[1];
        }
    }

    void derive_features(Case& k) const override {
        const Shape tile = get_local_size(k);
        k[several_terms] = k[summed] > 1;
        k[several_groups] = k[groups] > 1;
        if (is_tiled()) {
            k[surplus] = has_surplus(get_global_size(k), tile);
            k[stacked_tiles] = k[outputs] > tile[1];
            k[uneven_tile] = !std::has_single_bit(static_cast<std::uint64_t>(tile[1]));
        }
    }

    [[nodiscard]] bool meets_preconditions(const Case& k) const override {
        return std::ranges::all_of(std::array{dst_offset, src1_offset, src2_offset},
                                   [&](Field offset) { return k[offset] % get_alignment(offset) == 0; });
    }

    [[nodiscard]] bool is_in_host_domain(const Case& k) const override {
        const Index p = k[output_index];
        const Index g = k[group];
        // Some number of outputs to a group must put output p in group g.
        const bool grouped = spec_.scope != LaunchScope::output || g == 0 || (p >= g && p / (p / g) == g);
        return is_host_spectrum(count_bins(k)) && grouped && k[dst_offset] + k[src1_offset] + k[src2_offset] == 0 &&
               (!is_tiled() || get_local_size(k) == get_host_tile(k));
    }

    [[nodiscard]] Shape get_global_size(const Case& k) const override {
        return spec_.scope == LaunchScope::layer ? Shape{k[items], k[channels], count_all_outputs(k)}
                                                 : truncate_to_rank({k[items], k[outputs], k[channels]});
    }

private:
    [[nodiscard]] bool is_tiled() const { return spec_.tile_rows > 0; }
    [[nodiscard]] Index get_bins_per_item() const { return spec_.scope == LaunchScope::layer ? 1 : 2; }
    [[nodiscard]] Index count_bins(const Case& k) const { return k[items] * get_bins_per_item(); }
    [[nodiscard]] Index count_all_outputs(const Case& k) const { return k[groups] * k[outputs]; }
    [[nodiscard]] Index get_first_output(const Case& k) const {
        return spec_.scope == LaunchScope::output ? k[output_index] : k[group] * k[outputs];
    }
    [[nodiscard]] Index get_alignment(Field offset) const {
        return offset.slot == dst_offset.slot ? spec_.dst_alignment : spec_.source_alignment;
    }

    /// As many of three dimensions as the grid has.
    [[nodiscard]] Shape truncate_to_rank(const Shape& dimensions) const {
        Shape truncated;
        for (int axis = 0; axis < spec_.rank; ++axis) {
            truncated.push_back(dimensions[axis]);
        }
        return truncated;
    }

    /// The spectra of the channels, or of the outputs, behind those that the layer's earlier launches cover.
    [[nodiscard]] Layout make_spectra_layout(const Case& k, bool of_channels, Index offset = 0) const {
        const Index earlier = of_channels ? k[group] * k[channels] : get_first_output(k);
        return Layout::dense({of_channels ? k[groups] * k[channels] : count_all_outputs(k), count_bins(k), 2},
                             earlier * count_bins(k) * 2 + offset);
    }

    [[nodiscard]] Layout make_filter_layout(const Case& k) const {
        return Layout::dense({count_all_outputs(k), k[channels], count_bins(k), 2},
                             get_first_output(k) * k[channels] * count_bins(k) * 2 + k[src2_offset]);
    }

    [[nodiscard]] Index get_size_argument(std::string_view name, const Case& k) const {
        if (name.ends_with("size")) {
            return k[items];
        }
        return name == "num_output" ? count_all_outputs(k) : k[name == "ch_gr" ? channels : outputs];
    }

    [[nodiscard]] Shape get_host_tile(const Case& k) const {
        if (!spec_.conjugate) {
            return {16, spec_.tile_rows};
        }
        return truncate_to_rank({k[items] < 512 ? 16 : 32, k[outputs] < 16 ? 1 : spec_.tile_rows, 1});
    }

    /// A `regular` grid is made of whole tiles.
    void draw_tile(Case& k, Draw& draw, bool in_host_domain, bool regular) const {
        Shape tile = truncate_to_rank(
            {draw.one_of({1, 2, 3, 4, 8, 16}), draw.one_of({1, 2, 3, 4, 6, 8}), draw.one_of({1, 1, 2})});
        if (in_host_domain) {
            // The smallest transforms give 72 pairs of bins. More rows give a multiple of the tile.
            while (regular && k[items] % get_host_tile(k)[0] != 0) {
                k[items] *= 2;
            }
            tile = get_host_tile(k);
        } else if (regular) {
            k[items] = round_up(k[items], tile[0]);
            tile = truncate_to_rank({tile[0], spec_.conjugate ? tile[1] : draw.one_of({1, 2, 4, 8}), 1});
        }
        if (regular) {
            k[outputs] = round_up(k[outputs], tile[1]);
        }
        set_local_size(k, tile);
    }

    ProductSpec spec_;
    /// Work-items along the bins: most kernels take them in pairs.
    Field items = parameter(get_bins_per_item() == 2 ? "pairs" : "bins", 1);
    Field channels = parameter("channels", 1, size_limit);                                   ///< Of one group.
    Field outputs = declare_parameter_if(spec_.scope != LaunchScope::output, "outputs", 1);  ///< Likewise.
    Field groups = declare_parameter_if(spec_.scope == LaunchScope::layer, "groups", 1, 64);
    /// Which group and output of its layer the launch is for. They set the host's offsets.
    Field group = declare_parameter_if(spec_.scope == LaunchScope::output || spec_.conjugate, "group", 0, 64);
    Field output_index = declare_parameter_if(spec_.scope == LaunchScope::output, "output", 0);
    /// Elements beyond the host's offsets.
    Field dst_offset = parameter("dst_offset", 0), src1_offset = parameter("src1_offset", 0),
          src2_offset = parameter("src2_offset", 0);
    Field summed = spec_.conjugate ? channels : outputs;

    Field several_terms = declare_feature_if(spec_.conjugate || spec_.scope != LaunchScope::output, "several_terms");
    Field several_groups = declare_feature_if(spec_.scope == LaunchScope::layer, "several_groups");
    Field surplus = declare_feature_if(is_tiled(), "surplus");              ///< The grid is rounded up.
    Field stacked_tiles = declare_feature_if(is_tiled(), "stacked_tiles");  ///< The outputs span several work-groups.
    Field uneven_tile = declare_feature_if(is_tiled(), "uneven_tile");  ///< A work-group's rows are not a power of two.
};

}  // namespace

Contracts make_product_contracts(const std::shared_ptr<const Source>& source) {
    return make_table_contracts<ProductContract>(product_specs, source);
}

}  // namespace clvet::caffe
