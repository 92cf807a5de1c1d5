// The copies and spectrum products of an FFT convolution: a drop-in for Caffe's file of this name (branch opencl).
// Each output element belongs to one work-item, so no sum needs an atomic.

__kernel void TEMPLATE(fft_phony,Dtype)(void) {}

#ifdef FFT

// ---- Copies between dense planes and FFT planes ----

// Where a dense plane, `width` wide, lies within an FFT plane whose rows are `pitch` apart.
typedef struct {
    int_tp width, pitch, stride_h, stride_w, top, left;
} Window;

// The row, column and index in the FFT plane of dense element i.
static inline int_tp row_of(const Window *window, int_tp i) {
    return i / window->width * window->stride_h + window->top;
}

static inline int_tp column_of(const Window *window, int_tp i) {
    return i % window->width * window->stride_w + window->left;
}

static inline int_tp locate(const Window *window, int_tp i) {
    return row_of(window, i) * window->pitch + column_of(window, i);
}

static inline int_tp wrap_negative(int_tp position, int_tp period) {
    return position < 0 ? position + period : position;
}

// As locate, for a window that may start before the origin of a periodic plane.
static inline int_tp locate_cyclic(const Window *window, int_tp i, int_tp fft_height, int_tp fft_width) {
    return wrap_negative(row_of(window, i), fft_height) * window->pitch +
           wrap_negative(column_of(window, i), fft_width);
}

// These two move this work-item's four dense elements, or the shorter tail of the plane.
// Only the dense side can be a vector: in the FFT plane the four may be strided or span two rows.
static inline void scatter_quad(__global Dtype *fft_plane, __global const Dtype *dense, int_tp size,
                                const Window *window) {
    const int_tp quad = get_global_id(0);
    if (quad < size / 4) {
        Dtype lanes[4];
        vstore4(vload4(quad, dense), 0, lanes);
        for (int lane = 0; lane < 4; ++lane) fft_plane[locate(window, 4 * quad + lane)] = lanes[lane];
    } else {
        for (int_tp i = 4 * quad; i < size; ++i) fft_plane[locate(window, i)] = dense[i];
    }
}

static inline void gather_quad(__global Dtype *dense, __global const Dtype *fft_plane, int_tp size,
                               const Window *window) {
    const int_tp quad = get_global_id(0);
    if (quad < size / 4) {
        Dtype lanes[4];
        for (int lane = 0; lane < 4; ++lane) lanes[lane] = fft_plane[locate(window, 4 * quad + lane)];
        vstore4(vload4(0, lanes), quad, dense);
    } else {
        for (int_tp i = 4 * quad; i < size; ++i) dense[i] = fft_plane[locate(window, i)];
    }
}

__kernel void TEMPLATE(copy2buffer_cyclic_shift_in,Dtype)(
    __global Dtype *fft_gpu_weights_real, int_tp offset_fft_gpu_weights_real, __global const Dtype *weight,
    int_tp offset_weight, int_tp ker_size, int_tp ch_gr, int_tp ker_size_ch_gr, int_tp ker_w, int_tp ker_c_h,
    int_tp ker_c_w, int_tp fft_height, int_tp fft_width, int_tp complex_w_len) {
    const Window window = {ker_w, complex_w_len, 1, 1, -ker_c_h, -ker_c_w};
    const int_tp i = get_global_id(0);
    const int_tp plane = offset_fft_gpu_weights_real + i / ker_size * fft_height * complex_w_len;
    fft_gpu_weights_real[plane + locate_cyclic(&window, i % ker_size, fft_height, fft_width)] =
        weight[offset_weight + i];
}

__kernel void TEMPLATE(copy2buffer_left_top_in_naive,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in, int_tp size,
    int_tp height_out, int_tp width_out, int_tp height, int_tp width, int_tp stride_h, int_tp stride_w,
    int_tp pad_h, int_tp pad_w) {
    const Window window = {width, width_out, stride_h, stride_w, pad_h, pad_w};
    const int_tp i = get_global_id(0);
    map_out[offset_map_out + locate(&window, i)] = map_in[offset_map_in + i];
}

__kernel void TEMPLATE(copy2buffer_left_top_in_naive_2d,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in,
    int_tp map_out_size, int_tp size, int_tp count, int_tp height_out, int_tp width_out, int_tp height,
    int_tp width, int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width, width_out, stride_h, stride_w, pad_h, pad_w};
    const int_tp i = get_global_id(0);
    const int_tp n = get_global_id(1);
    map_out[offset_map_out + n * map_out_size + locate(&window, i)] = map_in[offset_map_in + n * size + i];
}

__kernel void TEMPLATE(copy2buffer_left_top_in,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in, int_tp size,
    int_tp height_out, int_tp width_out, int_tp height, int_tp width, int_tp stride_h, int_tp stride_w,
    int_tp pad_h, int_tp pad_w) {
    const Window window = {width, width_out, stride_h, stride_w, pad_h, pad_w};
    scatter_quad(map_out + offset_map_out, map_in + offset_map_in, size, &window);
}

__kernel void TEMPLATE(copy2buffer_left_top_in_2d,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in,
    int_tp map_out_size, int_tp size, int_tp count, int_tp height_out, int_tp width_out, int_tp height,
    int_tp width, int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width, width_out, stride_h, stride_w, pad_h, pad_w};
    const int_tp n = get_global_id(1);
    scatter_quad(map_out + offset_map_out + n * map_out_size, map_in + offset_map_in + n * size, size, &window);
}

__kernel void TEMPLATE(copy2buffer_left_top_out_naive,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in, int_tp size,
    int_tp height_out, int_tp width_out, int_tp fft_height, int_tp fft_width, int_tp ker_center_h,
    int_tp ker_center_w, int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width_out, fft_width, stride_h, stride_w, ker_center_h, ker_center_w};
    const int_tp i = get_global_id(0);
    map_out[offset_map_out + i] = map_in[offset_map_in + locate(&window, i)];
}

__kernel void TEMPLATE(copy2buffer_left_top_out_naive_2d,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in, int_tp size,
    int_tp count, int_tp map_in_size, int_tp height_out, int_tp width_out, int_tp fft_height, int_tp fft_width,
    int_tp ker_center_h, int_tp ker_center_w, int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width_out, fft_width, stride_h, stride_w, ker_center_h, ker_center_w};
    const int_tp i = get_global_id(0);
    const int_tp n = get_global_id(1);
    map_out[offset_map_out + n * size + i] = map_in[offset_map_in + n * map_in_size + locate(&window, i)];
}

__kernel void TEMPLATE(copy2buffer_left_top_out,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in, int_tp size,
    int_tp height_out, int_tp width_out, int_tp fft_height, int_tp fft_width, int_tp ker_c_h, int_tp ker_c_w,
    int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width_out, fft_width, stride_h, stride_w, ker_c_h, ker_c_w};
    gather_quad(map_out + offset_map_out, map_in + offset_map_in, size, &window);
}

__kernel void TEMPLATE(copy2buffer_left_top_out_2d,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in, int_tp size,
    int_tp count, int_tp map_in_size, int_tp height_out, int_tp width_out, int_tp fft_height, int_tp fft_width,
    int_tp ker_c_h, int_tp ker_c_w, int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width_out, fft_width, stride_h, stride_w, ker_c_h, ker_c_w};
    const int_tp n = get_global_id(1);
    gather_quad(map_out + offset_map_out + n * size, map_in + offset_map_in + n * map_in_size, size, &window);
}

__kernel void TEMPLATE(copy2buffer_cyclic_shift_out,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in,
    int_tp width_out, int_tp fft_height, int_tp fft_width, int_tp ker_center_h, int_tp ker_center_w,
    int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width_out, fft_width, stride_h, stride_w, pad_h - ker_center_h, pad_w - ker_center_w};
    const int_tp i = get_global_id(0);
    map_out[offset_map_out + i] = map_in[offset_map_in + locate_cyclic(&window, i, fft_height, fft_width)];
}

__kernel void TEMPLATE(copy2buffer_cyclic_shift_out_2d,Dtype)(
    __global Dtype *map_out, int_tp offset_map_out, __global const Dtype *map_in, int_tp offset_map_in,
    int_tp map_out_size, int_tp map_in_size, int_tp width_out, int_tp fft_height, int_tp fft_width,
    int_tp ker_center_h, int_tp ker_center_w, int_tp stride_h, int_tp stride_w, int_tp pad_h, int_tp pad_w) {
    const Window window = {width_out, fft_width, stride_h, stride_w, pad_h - ker_center_h, pad_w - ker_center_w};
    const int_tp i = get_global_id(0);
    const int_tp n = get_global_id(1);
    map_out[offset_map_out + n * map_out_size + i] =
        map_in[offset_map_in + n * map_in_size + locate_cyclic(&window, i, fft_height, fft_width)];
}

// ---- Products of spectra. A Dtype2 is one complex bin, and a Dtype4 a pair of bins. ----

static inline Dtype2 times(Dtype2 a, Dtype2 b) { return (Dtype2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

static inline Dtype2 times_conjugate(Dtype2 a, Dtype2 b) { return times(a, (Dtype2)(b.x, -b.y)); }

static inline Dtype4 pair_times(Dtype4 a, Dtype4 b) { return (Dtype4)(times(a.lo, b.lo), times(a.hi, b.hi)); }

static inline Dtype4 pair_times_conjugate(Dtype4 a, Dtype4 b) {
    return (Dtype4)(times_conjugate(a.lo, b.lo), times_conjugate(a.hi, b.hi));
}

static inline void add_pair(Dtype4 value, int_tp index, __global Dtype *dst) {
    vstore4(vload4(index, dst) + value, index, dst);
}

// Pair q of output o: the sum over the channels of src1 times the conjugate of src2.
static inline Dtype4 correlate(__global const Dtype *src1, __global const Dtype *src2, int_tp q, int_tp o,
                               int_tp pairs, int_tp channels) {
    Dtype4 sum = 0;
    for (int_tp c = 0; c < channels; ++c)
        sum += pair_times_conjugate(vload4(c * pairs + q, src1), vload4((o * channels + c) * pairs + q, src2));
    return sum;
}

// Adds the same sum to dst, with src1 staged in local memory for all the outputs of the work-group.
static inline void add_staged_correlation(__global Dtype *dst, __global const Dtype *src1, __local Dtype *staged,
                                          __global const Dtype *src2, int_tp outputs, int_tp pairs,
                                          int_tp channels) {
    const int_tp q = get_global_id(0);
    const int_tp o = get_global_id(1);
    const int_tp column = get_local_id(0);
    const int_tp columns = get_local_size(0);
    // In a 3-D launch the first layer does the whole sum. The others must still reach the barrier.
    const bool active = q < pairs && get_global_id(2) == 0;

    if (active)
        for (int_tp c = get_local_id(1); c < channels; c += get_local_size(1))
            vstore4(vload4(c * pairs + q, src1), c * columns + column, staged);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (active && o < outputs) {
        Dtype4 sum = 0;
        for (int_tp c = 0; c < channels; ++c)
            sum += pair_times_conjugate(vload4(c * columns + column, staged),
                                        vload4((o * channels + c) * pairs + q, src2));
        add_pair(sum, o * pairs + q, dst);
    }
}

__kernel void TEMPLATE(complex_conjugate_multiplication_1d,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __global const Dtype *src1, int_tp offset_src1,
    __global const Dtype *src2, int_tp offset_src2, int_tp ch_gr) {
    const int_tp q = get_global_id(0);
    add_pair(correlate(src1 + offset_src1, src2 + offset_src2, q, 0, get_global_size(0), ch_gr), q, dst + offset_dst);
}

__kernel void TEMPLATE(complex_conjugate_multiplication_2d,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __global const Dtype *src1, int_tp offset_src1,
    __global const Dtype *src2, int_tp offset_src2, int_tp out_gr, int_tp map_size, int_tp ch_gr) {
    const int_tp q = get_global_id(0);
    const int_tp o = get_global_id(1);
    const Dtype4 sum = correlate(src1 + offset_src1, src2 + offset_src2, q, o, map_size, ch_gr);
    vstore4(sum, o * map_size + q, dst + offset_dst);
}

__kernel void TEMPLATE(complex_conjugate_multiplication_2d_SLM,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __global const Dtype *src1, int_tp offset_src1,
    __local Dtype *local_src1, __global const Dtype *src2, int_tp offset_src2, int_tp out_gr, int_tp map_size,
    int_tp ch_gr) {
    add_staged_correlation(dst + offset_dst, src1 + offset_src1, local_src1, src2 + offset_src2, out_gr, map_size,
                           ch_gr);
}

__kernel void TEMPLATE(complex_conjugate_multiplication_3d,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __global const Dtype *src1, int_tp offset_src1,
    __global const Dtype *src2, int_tp offset_src2, int_tp out_gr, int_tp size, int_tp ch_gr) {
    // The first channel's work-item sums them all.
    if (get_global_id(2) > 0) return;
    const int_tp q = get_global_id(0);
    const int_tp o = get_global_id(1);
    add_pair(correlate(src1 + offset_src1, src2 + offset_src2, q, o, size, ch_gr), o * size + q, dst + offset_dst);
}

__kernel void TEMPLATE(complex_conjugate_multiplication_3d_SLM,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __local Dtype *local_dst, __global const Dtype *src1,
    int_tp offset_src1, __local Dtype *local_src1, __global const Dtype *src2, int_tp offset_src2, int_tp out_gr,
    int_tp map_size, int_tp ch_gr) {
    add_staged_correlation(dst + offset_dst, src1 + offset_src1, local_src1, src2 + offset_src2, out_gr, map_size,
                           ch_gr);
}

__kernel void TEMPLATE(complex_multiplication_1d,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __global const Dtype *src1, int_tp offset_src1,
    __global const Dtype *src2, int_tp offset_src2, int_tp size, int_tp ch_gr) {
    const int_tp q = get_global_id(0);
    const Dtype4 factor = vload4(q, src1 + offset_src1);
    for (int_tp c = 0; c < ch_gr; ++c)
        add_pair(pair_times(factor, vload4(c * size + q, src2 + offset_src2)), c * size + q, dst + offset_dst);
}

// Work-groups cannot combine their sums, so those along dimension 1 divide the channels among them.
// The rows of a work-group divide the outputs, and its first row adds up their partial sums.
__kernel void TEMPLATE(complex_multiplication_2d_SLM,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __local Dtype *local_dst, __global const Dtype *src1,
    int_tp offset_src1, __global const Dtype *src2, int_tp offset_src2, int_tp num_output, int_tp size,
    int_tp ch_gr) {
    const int_tp q = get_global_id(0);
    const int_tp row = get_local_id(1);
    const int_tp rows = get_local_size(1);
    __local Dtype *partial_sums = local_dst + 4 * get_local_id(0) * ch_gr * rows;

    if (q < size) {
        for (int_tp c = get_group_id(1); c < ch_gr; c += get_num_groups(1)) {
            Dtype4 sum = 0;
            for (int_tp p = row; p < num_output; p += rows)
                sum += pair_times(vload4(p * size + q, src1 + offset_src1),
                                  vload4((p * ch_gr + c) * size + q, src2 + offset_src2));
            vstore4(sum, c * rows + row, partial_sums);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (q < size && row == 0) {
        for (int_tp c = get_group_id(1); c < ch_gr; c += get_num_groups(1)) {
            Dtype4 sum = 0;
            for (int_tp r = 0; r < rows; ++r) sum += vload4(c * rows + r, partial_sums);
            add_pair(sum, c * size + q, dst + offset_dst);
        }
    }
}

__kernel void TEMPLATE(complex_multiplication_3d,Dtype)(
    __global Dtype *dst, int_tp offset_dst, __global const Dtype *src1, int_tp offset_src1,
    __global const Dtype *src2, int_tp offset_src2, int_tp size, int_tp ch_gr, int_tp out_gr, int_tp num_output) {
    const int_tp k = get_global_id(0);
    const int_tp c = get_global_id(1);
    const int_tp first_output = get_global_id(2);
    // The work-item of a group's first output sums the whole group.
    if (first_output % out_gr != 0) return;

    const int_tp bin = (first_output / out_gr * ch_gr + c) * size + k;
    Dtype2 sum = vload2(bin, dst + offset_dst);
    for (int_tp p = first_output; p < first_output + out_gr; ++p)
        sum += times(vload2(p * size + k, src1 + offset_src1), vload2((p * ch_gr + c) * size + k, src2 + offset_src2));
    vstore2(sum, bin, dst + offset_dst);
}

// ---- The channel-major variant of the conjugate product ----

static inline void transpose_bin(__global Dtype2 *dst, __global const Dtype2 *src, int_tp bins, int_tp channels) {
    const int_tp k = get_global_id(0);
    for (int_tp c = 0; c < channels; ++c) dst[k * channels + c] = src[c * bins + k];
}

__kernel void TEMPLATE(convert_data_to_channel_major,Dtype)(
    __global Dtype2 *dst, __global const Dtype2 *src, int_tp size, int_tp ch_gr) {
    transpose_bin(dst, src, size, ch_gr);
}

__kernel void TEMPLATE(convert_weight_to_channel_major,Dtype)(
    __global Dtype2 *dst, __global const Dtype2 *src, int_tp size, int_tp ch_gr, int_tp num_output) {
    const int_tp filter = get_global_id(1) * ch_gr * size;
    transpose_bin(dst + filter, src + filter, size, ch_gr);
}

__kernel void TEMPLATE(batchedCdotc,Dtype)(
    __global Dtype2 *dst, __global const Dtype2 *src1, __global const Dtype2 *src2, int_tp size, int_tp ch_gr,
    int_tp out_gr) {
    const int_tp k = get_global_id(0);
    const int_tp bin = get_global_id(1) * size + k;
    Dtype2 sum = 0;
    for (int_tp c = 0; c < ch_gr; ++c) sum += times_conjugate(src1[k * ch_gr + c], src2[bin * ch_gr + c]);
    dst[bin] = sum;
}

#endif
