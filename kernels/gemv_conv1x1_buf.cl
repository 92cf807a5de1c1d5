// A 1x1 convolution with quantized weights: a drop-in for MNN's file of this name.
// It fits the hosts of MNN 3.6.0 to 3.6.3. Earlier hosts do not fold the origin of 4-bit codes into the offsets.
// A work-item computes an octet, eight output channels, for one row or four. It takes the input channels one
// at a time, so a quantization block may have any length and the *_LEAVES macros are not needed.

#ifdef MNN_SUPPORT_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#ifdef COMPUTE_BATCH
#define ROWS 4
#else
#define ROWS 1
#endif

// The number of work-items that share one sum.
#if WGS >= 8
#define WORKERS WGS
#else
#define WORKERS 1
#endif

#ifdef USE_IMAGE1D_INPUT
#define INPUT __read_only image1d_buffer_t
#else
#define INPUT __global const FLOAT *
#endif

#ifdef USE_IMAGE
#define WEIGHTS __read_only image2d_t
__constant sampler_t SAMPLER = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
#elif QUANT_BIT == 8
#define WEIGHTS __global const char *
#else
#define WEIGHTS __global const uchar *
#endif

static inline COMPUTE_FLOAT load_input(INPUT input, int index) {
#ifdef USE_IMAGE1D_INPUT
    FLOAT lanes[4];
    vstore4(RI_F(input, index / 4), 0, lanes);
    return lanes[index % 4];
#else
    return input[index];
#endif
}

// The stored codes of an octet at input channel k. A tile holds those of four input channels.
static inline int8 load_codes(WEIGHTS weight, int octet, int k, int tiles_per_octet) {
#ifdef USE_IMAGE
    const int channels_per_pixel = 16 / QUANT_BIT;
    const int4 pixel = read_imagei(weight, SAMPLER, (int2)(k / channels_per_pixel, octet));
#if QUANT_BIT == 8
    const char16 bytes = as_char16(pixel);
    const char *tile = (const char *)&bytes;
#else
    const uchar16 bytes = as_uchar16(pixel);
    const uchar *tile = (const uchar *)&bytes;
#endif
    const int channel = k % channels_per_pixel;
#else
    WEIGHTS tile = weight + (octet * tiles_per_octet + k / 4) * 4 * QUANT_BIT;
    const int channel = k % 4;
#endif

#if QUANT_BIT == 8
    return convert_int8(vload8(channel, tile));
#elif QUANT_BIT == 4
    return (convert_int8(vload4(channel, tile).s00112233) >> (int8)(4, 0, 4, 0, 4, 0, 4, 0)) & 15;
#else
    const int8 low_bits = (convert_int8(vload2(channel, tile).s00001111) >> (int8)(6, 4, 2, 0, 6, 4, 2, 0)) & 3;
#if QUANT_BIT == 2
    return low_bits;
#else
    const int8 high_bit = ((int8)tile[8 + channel] >> (int8)(7, 6, 5, 4, 3, 2, 1, 0)) & 1;
    return 4 * high_bit + low_bits;
#endif
#endif
}

// Turns codes into weights. `low` and `high` locate the table entries of each half of the octet.
static inline COMPUTE_FLOAT8 dequantize(int8 codes, __global const FLOAT *table, int low, int high, float coef) {
    // 8-bit codes are signed, and the host folds the origin of 4-bit codes into their offsets, if any.
#if QUANT_BIT < 4 || (QUANT_BIT == 4 && !defined(ASYMMETRIC))
    codes -= 1 << (QUANT_BIT - 1);
#endif
    // Divide in float, because coef need not fit in a half.
#ifdef ASYMMETRIC
    const COMPUTE_FLOAT16 pairs =
        CONVERT_COMPUTE_FLOAT16(convert_float16((FLOAT16)(vload8(low, table), vload8(high, table))) / coef);
    return mad(CONVERT_COMPUTE_FLOAT8(codes), pairs.even, pairs.odd);
#else
    const COMPUTE_FLOAT8 scales =
        CONVERT_COMPUTE_FLOAT8(convert_float8((FLOAT8)(vload4(low, table), vload4(high, table))) / coef);
    return CONVERT_COMPUTE_FLOAT8(codes) * scales;
#endif
}

static inline COMPUTE_FLOAT8 activate(COMPUTE_FLOAT8 value) {
#if defined(RELU)
    return fmax(value, (COMPUTE_FLOAT8)0);
#elif defined(RELU6)
    return clamp(value, (COMPUTE_FLOAT8)0, (COMPUTE_FLOAT8)6);
#else
    return value;
#endif
}

__kernel void gemv_conv_c8_buf(int global_size_dim0, int global_size_dim1, int global_size_dim2, INPUT input,
                               WEIGHTS weight, __global const FLOAT *dequantScaleOffset,
                               __global const FLOAT *bias, __global FLOAT *output, int dstChannelAlign,
                               int srcChannelAlign, int dstChannelC4, int srcChannelC4, int srcChannel,
                               int blockNum, int blockDim, float coef) {
    const int worker = get_global_id(0);
    const int octet = get_global_id(1);
    const int first_row = get_global_id(2) * ROWS;
#if WORKERS == 1
    // Only the serial launch is rounded up.
    if (worker >= WORKERS || octet >= global_size_dim1) return;
#endif

    // The table and a single-row output are padded to four channels, so the last octet may lack its high half.
    const bool has_high_half = 2 * octet + 1 < dstChannelC4;

    COMPUTE_FLOAT8 sums[ROWS];
    for (int row = 0; row < ROWS; ++row) sums[row] = (COMPUTE_FLOAT8)0;

    for (int k = worker; k < srcChannel; k += WORKERS) {
        const int entry = k / blockDim * dstChannelC4 + 2 * octet;
        const COMPUTE_FLOAT8 weights = dequantize(load_codes(weight, octet, k, srcChannelC4), dequantScaleOffset,
                                                  entry, entry + has_high_half, coef);
        for (int row = 0; row < ROWS; ++row) {
            const COMPUTE_FLOAT value = load_input(input, (first_row + row) * srcChannelAlign + k);
            sums[row] = mad((COMPUTE_FLOAT8)value, weights, sums[row]);
        }
    }

#if WORKERS > 1
    // In each round the upper half of the remaining workers hands its sums to the lower half.
    // No slot is written twice, so one barrier per round is enough.
    __local COMPUTE_FLOAT8 handed[WORKERS][ROWS];
    for (int receivers = WORKERS / 2; receivers > 0; receivers /= 2) {
        if (worker / receivers == 1)
            for (int row = 0; row < ROWS; ++row) handed[worker][row] = sums[row];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (worker < receivers)
            for (int row = 0; row < ROWS; ++row) sums[row] += handed[worker + receivers][row];
    }
    if (worker > 0) return;
#endif

    for (int row = 0; row < ROWS; ++row) {
        const FLOAT8 result = CONVERT_FLOAT8(activate(sums[row] + CONVERT_COMPUTE_FLOAT8(vload8(octet, bias))));
        __global FLOAT *destination = output + (first_row + row) * dstChannelAlign + 8 * octet;
        vstore4(result.lo, 0, destination);
        if (has_high_half) vstore4(result.hi, 1, destination);
    }
}
