#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// Transposes a matrix. A work-item moves four neighbours of one row, with one vector load where all four exist.
kernel void transpose(global const REAL* in, global REAL* out, int2 size) {
    const int rows = size.x, columns = size.y;
    const int first = 4 * get_global_id(0), row = get_global_id(1);
    if (row >= rows) {
        return;
    }
    if (first + 4 <= columns) {
        const REAL4 four = vload4(0, in + row * columns + first);
        out[first * rows + row] = four.s0;
        out[(first + 1) * rows + row] = four.s1;
        out[(first + 2) * rows + row] = four.s2;
        out[(first + 3) * rows + row] = four.s3;
    } else {
        for (int column = first; column < columns; ++column) {
            out[column * rows + row] = in[row * columns + column];
        }
    }
}
