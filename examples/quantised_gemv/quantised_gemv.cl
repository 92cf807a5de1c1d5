// y += W x, where each row of W is a run of 4-bit blocks. One sub-group computes one element of y.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// 32 weights, each scale * (code - 8). Byte j holds code j in its low bits, and code j + 16 in its high bits.
typedef struct {
    half scale;
    uchar codes[16];
} Block;

float dot_block(global const Block* block, global const float* x) {
    float sum = 0;
    for (int j = 0; j < 16; ++j) {
        const int pair = block->codes[j];
        sum += x[j] * ((pair & 15) - 8) + x[j + 16] * (pair / 16 - 8);
    }
    return sum * block->scale;
}

kernel void quantised_gemv(global const uchar* weights, ulong row_bytes, global const float* x, global float* y,
                           int block_count, int row_count) {
    // The device chooses how many sub-groups a work-group has, so they take turns at its four rows.
    const int end = min(4 * (int)get_group_id(0) + 4, row_count);
    for (int row = 4 * get_group_id(0) + get_sub_group_id(); row < end; row += get_num_sub_groups()) {
        global const Block* blocks = (global const Block*)(weights + row * row_bytes);
        float sum = 0;
        for (int index = get_sub_group_local_id(); index < block_count; index += get_sub_group_size()) {
            sum += dot_block(blocks + index, x + 32 * index);
        }
        sum = sub_group_reduce_add(sum);
        if (get_sub_group_local_id() == 0) {
            y[row] += sum;
        }
    }
}
