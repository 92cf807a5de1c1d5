// A 1x1 convolution of images with quantized weights: a drop-in for MNN's file of this name.
// It fits the host of MNN 3.6.3. Earlier hosts do not fold the origin of 4-bit codes into the offsets.
// A work-item computes a quad, four output channels, for one row or two. It takes the input channels one at a
// time, so a quantization block may have any length, and the input's padding lanes never enter a sum.

#ifdef MNN_SUPPORT_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#define MAX_ROWS 2

#if QUANT_BIT == 8
#define WEIGHTS __global const char *
#else
#define WEIGHTS __global const uchar *
#endif

__constant sampler_t SAMPLER = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

// The index-th four codes. 4-bit codes stay unsigned: the host has folded their origin into the offsets.
static inline int4 load_codes(WEIGHTS weight, int index) {
#if QUANT_BIT == 8
    return convert_int4(vload4(index, weight));
#else
    return (convert_int4(vload2(index, weight).s0011) >> (int4)(4, 0, 4, 0)) & 15;
#endif
}

static inline COMPUTE_FLOAT4 activate(COMPUTE_FLOAT4 value) {
#if defined(RELU)
    return fmax(value, (COMPUTE_FLOAT4)0);
#elif defined(RELU6)
    return clamp(value, (COMPUTE_FLOAT4)0, (COMPUTE_FLOAT4)6);
#else
    return value;
#endif
}

static inline void multiply_tile(int tile_rows, __read_only image2d_t input, WEIGHTS weight,
                                 __global const float *dequantScaleOffset, __read_only image2d_t bias,
                                 __write_only image2d_t output, int dstChannelC4, int batch, int blockDim,
                                 int srcChannel) {
    const int quad = get_global_id(0);
    if (quad >= dstChannelC4) return;
    // A surplus work-item in dimension 1 needs no check: it has no rows.
    const int first_row = get_global_id(1) * tile_rows;
    const int rows = min(tile_rows, batch - first_row);

    COMPUTE_FLOAT4 sums[MAX_ROWS];
    for (int row = 0; row < rows; ++row) sums[row] = CONVERT_COMPUTE_FLOAT4(RI_F(bias, SAMPLER, (int2)(quad, 0)));

    FLOAT pixels[MAX_ROWS][4];
    for (int k = 0; k < srcChannel; ++k) {
        const int column = k / 4;
        const int lane = k % 4;
        const int4 codes = load_codes(weight, (column * dstChannelC4 + quad) * 4 + lane);
        const COMPUTE_FLOAT8 pairs =
            CONVERT_COMPUTE_FLOAT8(vload8(k / blockDim * dstChannelC4 + quad, dequantScaleOffset));
        const COMPUTE_FLOAT4 weights = mad(CONVERT_COMPUTE_FLOAT4(codes), pairs.even, pairs.odd);
        for (int row = 0; row < rows; ++row) {
            if (lane == 0) vstore4(RI_F(input, SAMPLER, (int2)(column, first_row + row)), 0, pixels[row]);
            const COMPUTE_FLOAT value = pixels[row][lane];
            sums[row] = mad((COMPUTE_FLOAT4)value, weights, sums[row]);
        }
    }

    for (int row = 0; row < rows; ++row)
        WI_F(output, (int2)(quad, first_row + row), CONVERT_FLOAT4(activate(sums[row])));
}

#define GEMM_KERNEL(name, tile_rows)                                                                              \
    __kernel void name(int global_size_dim0, int global_size_dim1, __read_only image2d_t input, WEIGHTS weight,   \
                       __global const float *dequantScaleOffset, __read_only image2d_t bias,                      \
                       __write_only image2d_t output, int dstChannelC4, int srcChannelC4, int batch,              \
                       int blockDim, int srcChannel) {                                                            \
        multiply_tile(tile_rows, input, weight, dequantScaleOffset, bias, output, dstChannelC4, batch, blockDim,  \
                      srcChannel);                                                                                \
    }

GEMM_KERNEL(gemm_conv, 1)
GEMM_KERNEL(gemm_conv_b2, 2)
