#include "properties/mnn/host.hpp"

#include "harness/support/text.hpp"

namespace clvet::mnn {

Program MnnContract::make_program(const Case& variant, Index activation, std::string_view options) const {
    const bool half_storage = storage_type(variant) == Type::f16;
    std::string all_options = half_storage ? "-DMNN_SUPPORT_FP16 -DRI_F=read_imageh -DWI_F=write_imageh"
                                           : "-DRI_F=read_imagef -DWI_F=write_imagef";
    for (const std::string_view lanes : {"", "2", "3", "4", "8", "16"}) {
        all_options += format_text(
            " -DFLOAT{0}={1}{0} -DCOMPUTE_FLOAT{0}={2}{0} -DCONVERT_FLOAT{0}=convert_{1}{0}"
            " -DCONVERT_COMPUTE_FLOAT{0}=convert_{2}{0}",
            lanes, get_traits(storage_type(variant)).name, get_traits(compute_type(variant)).name);
    }
    all_options += format_text(" -cl-mad-enable -w{}{}", std::array{"", " -DRELU", " -DRELU6"}.at(activation), options);
    return {.entry_point = name(), .options = std::move(all_options), .preamble = {}};
}

Layout make_c4_layout(const Shape& nchw) {
    const Index row = nchw[3] * 4;
    const Index image = nchw[2] * row;
    const Index block = nchw[0] * image;
    return {.axes = {{nchw[0], image}, {nchw[1], block, 4}, {nchw[2], row}, {nchw[3], 4}},
            .size = ceil_div(nchw[1], 4) * block};
}

Argument make_bias_buffer(int operand, Type type, Index channels) {
    return input("bias", operand, type, Layout::dense({channels}).allocated(round_up(channels, 32)), Padding::zero);
}

void draw_local_size(Case& c, Draw& draw, std::initializer_list<Field> dimensions) {
    const bool is_driver_choice = draw.one_in(4);
    Index size_budget = draw.tiny() ? 16 : 256;
    for (const Field dimension : dimensions) {
        c[dimension] = is_driver_choice ? 0 : std::min(size_budget, draw.one_of({1, 1, 2, 2, 3, 4, 8, 16}));
        size_budget /= std::max<Index>(c[dimension], 1);
    }
}

}  // namespace clvet::mnn
