// Copies of a C4 tensor to other layouts: a drop-in for MNN's file of this name, releases 3.2.0 to 3.6.3.
// Each work-item moves one block of four channels at one pixel.

#ifdef MNN_SUPPORT_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// To planar NCHW, without the side pads.
__kernel void conv_transe_c4_c1(int global_size_dim0, int global_size_dim1, int global_size_dim2,
                                __global const FLOAT *input, __global FLOAT *output, int input_width,
                                int input_height, int input_channel, int batch, int channel_blocks,
                                int input_pad_left, int input_pad_right) {
    const int pixel = get_global_id(0);
    const int block = get_global_id(1);
    const int n = get_global_id(2);
    if (pixel >= global_size_dim0 || block >= global_size_dim1 || n >= global_size_dim2) return;

    const int pixels = input_height * input_width;
    FLOAT lanes[4];
    vstore4(vload4((block * batch + n) * pixels + pixel, input), 0, lanes);
    for (int c = 4 * block; c < min(4 * block + 4, input_channel); ++c)
        output[(n * input_channel + c) * pixels + pixel] = lanes[c % 4];
}

// To groups of 16 channels, with side pads. Pad columns and spare lanes are zeroed: the next convolution
// multiplies the spare lanes by zero weights, which would not remove a stale NaN.
__kernel void conv_transe_c4_c16(int global_size_dim0, int global_size_dim1, int global_size_dim2,
                                 __global const FLOAT *input, __global FLOAT *output, int input_width,
                                 int input_height, int input_channel, int batch, int channel_blocks,
                                 int input_pad_left, int input_pad_right) {
    const int pixel = get_global_id(0);
    const int block = get_global_id(1);
    const int n = get_global_id(2);
    if (pixel >= global_size_dim0 || block >= global_size_dim1 || n >= global_size_dim2) return;

    FLOAT lanes[4];
    vstore4(vload4((block * batch + n) * input_height * input_width + pixel, input), 0, lanes);
    for (int lane = input_channel - 4 * block; lane < 4; ++lane) lanes[lane] = 0;

    const int h = pixel / input_width;
    const int w = pixel % input_width;
    const int groups = (input_channel + 15) / 16;
    const int padded_width = input_pad_left + input_width + input_pad_right;

    // A work-item at an edge of the tensor also owns the padding beyond that edge.
    const int first_column = w == 0 ? -input_pad_left : w;
    const int last_column = w == input_width - 1 ? w + input_pad_right : w;
    const int last_block = block == global_size_dim1 - 1 ? 4 * groups - 1 : block;

    const int row = (n * groups + block / 4) * input_height + h;
    for (int column = first_column; column <= last_column; ++column) {
        for (int out_block = block; out_block <= last_block; ++out_block) {
            const FLOAT4 value = column == w && out_block == block ? vload4(0, lanes) : (FLOAT4)0;
            vstore4(value, (row * padded_width + input_pad_left + column) * 4 + out_block % 4, output);
        }
    }
}
