// Sums each row of a matrix whose rows start `pitch` elements apart. One work-group, a power of two, takes one row.
kernel void row_sum(global const float* x, global float* sums, int columns, int pitch, local float* partial) {
    const int lane = get_local_id(0), lanes = get_local_size(0), row = get_group_id(0);

    float sum = 0;
    for (int column = lane; column < columns; column += lanes) {
        sum += x[row * pitch + column];
    }
    partial[lane] = sum;
    for (int reach = lanes / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) {
            partial[lane] += partial[lane + reach];
        }
    }
    if (lane == 0) {
        sums[row] = partial[0];
    }
}
