// Depthwise convolution of C4 tensors: a drop-in for MNN's file of this name, releases 3.2.0 to 3.6.3.
// In each int2, .x is the height value and .y the width value.

#ifdef MNN_SUPPORT_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

static inline COMPUTE_FLOAT4 activate(COMPUTE_FLOAT4 value) {
#if defined(RELU)
    return fmax(value, (COMPUTE_FLOAT4)0);
#elif defined(RELU6)
    return clamp(value, (COMPUTE_FLOAT4)0, (COMPUTE_FLOAT4)6);
#else
    return value;
#endif
}

// Computes this work-item's tile: tile_blocks blocks of four channels, by tile_h rows, by tile_w columns.
static inline void convolve_tile(int tile_blocks, int tile_h, int tile_w, int global_size_dim1,
                                 __global const FLOAT *input, __global const FLOAT *filter,
                                 __global const FLOAT *bias, __global FLOAT *output, int2 in_hw, int batch,
                                 int2 out_hw, int2 filter_hw, int2 pad_hw, int2 dilate_hw, int2 stride_hw,
                                 int out_w_blocks, int c_blocks) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    // A surplus x needs no check: its tile starts past the last channel block.
    if (y >= global_size_dim1) return;

    const int out_h_blocks = global_size_dim1 / batch;
    const int n = y / out_h_blocks;
    const int first_block = x / out_w_blocks * tile_blocks;
    const int top = y % out_h_blocks * tile_h;
    const int left = x % out_w_blocks * tile_w;

    for (int block = first_block; block < min(first_block + tile_blocks, c_blocks); ++block) {
        const int plane = block * batch + n;
        for (int oh = top; oh < min(top + tile_h, out_hw.x); ++oh) {
            for (int ow = left; ow < min(left + tile_w, out_hw.y); ++ow) {
                COMPUTE_FLOAT4 sum = CONVERT_COMPUTE_FLOAT4(vload4(block, bias));
                for (int i = 0; i < filter_hw.x; ++i) {
                    const int h = oh * stride_hw.x - pad_hw.x + i * dilate_hw.x;
                    if (h < 0 || h >= in_hw.x) continue;
                    for (int j = 0; j < filter_hw.y; ++j) {
                        const int w = ow * stride_hw.y - pad_hw.y + j * dilate_hw.y;
                        if (w < 0 || w >= in_hw.y) continue;
                        const FLOAT4 value = vload4((plane * in_hw.x + h) * in_hw.y + w, input);
                        const FLOAT4 tap = vload4((i * filter_hw.y + j) * c_blocks + block, filter);
                        sum = mad(CONVERT_COMPUTE_FLOAT4(value), CONVERT_COMPUTE_FLOAT4(tap), sum);
                    }
                }
                vstore4(CONVERT_FLOAT4(activate(sum)), (plane * out_hw.x + oh) * out_hw.y + ow, output);
            }
        }
    }
}

#define DEPTHWISE_KERNEL(name, tile_blocks, tile_h, tile_w)                                                       \
    __kernel void name(int global_size_dim0, int global_size_dim1, __global const FLOAT *input,                   \
                       __global const FLOAT *filter, __global const FLOAT *bias, __global FLOAT *output,          \
                       int2 in_hw, int batch, int2 out_hw, int2 filter_hw, int2 pad_hw, int2 dilate_hw,           \
                       int2 stride_hw, int out_w_blocks, int c_blocks) {                                          \
        convolve_tile(tile_blocks, tile_h, tile_w, global_size_dim1, input, filter, bias, output, in_hw, batch,   \
                      out_hw, filter_hw, pad_hw, dilate_hw, stride_hw, out_w_blocks, c_blocks);                   \
    }

// The s1 and k3s1p1 names only tell which layers the host sends. Every kernel here takes any layer.
DEPTHWISE_KERNEL(depthwise_conv2d_c4h1w1, 1, 1, 1)
DEPTHWISE_KERNEL(depthwise_conv2d_c4h1w2, 1, 1, 2)
DEPTHWISE_KERNEL(depthwise_conv2d_c4h1w4, 1, 1, 4)
DEPTHWISE_KERNEL(depthwise_conv2d_s1_c4h1w4, 1, 1, 4)
DEPTHWISE_KERNEL(depthwise_conv2d_s1_c8h1w2, 2, 1, 2)
DEPTHWISE_KERNEL(depthwise_conv2d_s1_c8h1w4, 2, 1, 4)
DEPTHWISE_KERNEL(depthwise_conv2d_k3s1p1_c4h1w2, 1, 1, 2)
DEPTHWISE_KERNEL(depthwise_conv2d_k3s1p1_c4h2w2, 1, 2, 2)
