#include "harness/simulator/builtins/builtin_fixture.hpp"

namespace clvet::simulator {
namespace {

class BuiltinImage : public BuiltinTest {
public:
    BuiltinImage() {
        const std::vector<float> reals = {0, 1, 2, 3, 4, 5, 6, 7};
        const std::vector<cl_uint> zeros(16);
        const cl_image_desc plane = make_image_descriptor(CL_MEM_OBJECT_IMAGE2D, 4, 2);
        cl_image_desc rows = make_image_descriptor(CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0);
        rows.image_array_size = 2;
        images = {
            {"read_only image2d_t plane", create_image({CL_R, CL_FLOAT}, plane, reals.data())},
            {"read_only image1d_array_t rows", create_image({CL_R, CL_FLOAT}, rows, reals.data())},
            {"read_write image2d_t halves", create_image({CL_RGBA, CL_HALF_FLOAT}, plane, zeros.data())},
            {"read_write image2d_t bytes", create_image({CL_BGRA, CL_SIGNED_INT8}, plane, zeros.data())},
        };
        prologue = R"(
            const sampler_t none = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
            const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            const sampler_t linear = CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
            const sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
            const sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;)";
    }
};

TEST_F(BuiltinImage, SamplersAddressAndFilter) {
    expect_true({
        "all(read_imagef(plane, (int2)(3, 1)) == (float4)(7, 0, 0, 1))",
        "all(read_imagef(plane, border, (int2)(-1, 1)) == (float4)(0, 0, 0, 1))",
        "read_imagef(plane, edge, (int2)(-1, INT_MAX)).x == 4 && read_imagef(plane, edge, (float2)(1.9f, -5)).x == 1",
        "read_imagef(plane, linear, (float2)(1, 1)).x == 2.5f",
        "read_imagef(plane, linear, (float2)(3.5f, 1.5f)).x == 7",
        "read_imagef(plane, repeat, (float2)(-1, 0.25f)).x == 1.5f",
        "read_imagef(plane, mirror, (float2)(1.3f, -0.1f)).x == 2 && read_imagef(plane, mirror, (float2)1).x == 7",
        "read_imagef(rows, none, (int2)(1, 9)).x == 5 && read_imagef(rows, none, (float2)(1, 0.6f)).x == 5",
        "all(get_image_dim(plane) == (int2)(4, 2)) && get_image_array_size(rows) == 2",
        "get_image_channel_order(bytes) == CLK_BGRA && get_image_channel_data_type(halves) == CLK_HALF_FLOAT",
    });
}

TEST_F(BuiltinImage, WritesConvertToTheFormat) {
    prologue += R"(
        write_imagef(halves, (int2)(0, 1), (float4)(2049, 2051, 1e9f, -1));
        write_imageh(halves, (int2)(1, 1), (half4)(1, 2, 3, 4));
        write_imagei(bytes, (int2)(3, 1), (int4)(-200, 200, -1, 1));
        work_group_barrier(CLK_IMAGE_MEM_FENCE);)";
    expect_true({
        "all(read_imageh(halves, (int2)(0, 1)) == (half4)(2048, 2052, INFINITY, -1))",
        "all(read_imagef(halves, (int2)(1, 1)) == (float4)(1, 2, 3, 4))",
        "all(read_imagei(bytes, (int2)(3, 1)) == (int4)(-128, 127, -1, 1))",
    });
}

TEST_F(BuiltinImage, UnclampedAccessesOutsideAreOutOfBounds) {
    for (const char* statement : {"read_imagef(plane, (int2)(4, 0))", "read_imagef(plane, none, (int2)(0, -1))",
                                  "read_imagef(plane, linear, (float2)(3.6f, 0.5f))", "read_imagef(rows, (int2)(0, 2))",
                                  "write_imageh(halves, (int2)(4, 0), (half4)0)"}) {
        expect_finding(statement, RecordKind::out_of_bounds);
    }
}

TEST_F(BuiltinImage, WrongTypesAndSamplersAreUndefinedBehaviour) {
    const RecordKind kind = RecordKind::undefined_behaviour;
    expect_finding("read_imageui(bytes, (int2)0)", kind, "read_imageui on an image of signed integers");
    expect_finding("read_imageh(plane, (int2)0)", kind, "CL_FLOAT");
    expect_finding("write_imagei(halves, (int2)0, (int4)0)", kind, "write_imagei");
    expect_finding("read_imagef(plane, linear, (int2)0)", kind, "integer coordinates");
    expect_finding("read_imagef(plane, edge, (float2)NAN)", kind, "not finite");
}

}  // namespace
}  // namespace clvet::simulator
