// The kernels of the benchmark. Each takes an input and an output of n x n floats, and n.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace clvet::simulator {

struct Range {
    std::array<std::size_t, 2> global_size;
    std::array<std::size_t, 2> local_size;
};

struct Workload {
    std::string_view name;
    std::size_t size;  // n for the launch of real size.
    bool reads_image;
    Range (*get_range)(std::size_t n);
    std::string_view source;
};

inline constexpr auto workloads = std::to_array<Workload>({
    {"activation", 768, false, [](std::size_t n) { return Range{{n * n, 1}, {64, 1}}; }, R"(
        kernel void run(global const float* x, global float* y, int n) {
            const int i = get_global_id(0);
            y[i] = x[i] / (1 + exp(-x[i]));
        })"},
    {"gemv", 1024, false, [](std::size_t n) { return Range{{n, 1}, {16, 1}}; }, R"(
        kernel void run(global const float* a, global float* y, int n) {
            const int row = get_global_id(0);
            float sum = 0;
            for (int k = 0; k < n; ++k) sum += a[row * n + k] * a[k];
            y[row] = sum;
        })"},
    {"tiled_gemm", 128, false, [](std::size_t n) { return Range{{n, n}, {16, 16}}; }, R"(
        kernel void run(global const float* a, global float* c, int n) {
            local float left[16][16], right[16][16];
            const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
            float sum = 0;
            for (int tile = 0; tile < n; tile += 16) {
                left[y][x] = a[row * n + tile + x];
                right[y][x] = a[(tile + y) * n + column];
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            c[row * n + column] = sum;
        })"},
    {"row_reduction", 1024, false, [](std::size_t n) { return Range{{64, n}, {64, 1}}; }, R"(
        kernel void run(global const float* x, global float* y, int n) {
            local float partial[64];
            const int lane = get_local_id(0), row = get_group_id(1);
            float sum = 0;
            for (int k = lane; k < n; k += 64) sum += x[row * n + k];
            partial[lane] = sum;
            for (int stride = 32; stride > 0; stride /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (lane < stride) partial[lane] += partial[lane + stride];
            }
            if (lane == 0) y[row] = partial[0];
        })"},
    {"image_convolution", 512, true, [](std::size_t n) { return Range{{n / 4, n}, {4, 16}}; }, R"(
        constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void run(read_only image2d_t image, global float* y, int n) {
            const int2 centre = (int2)(get_global_id(0), get_global_id(1));
            float4 sum = 0;
            for (int dy = -1; dy <= 1; ++dy)
                for (int dx = -1; dx <= 1; ++dx)
                    sum = mad(read_imagef(image, sampler, centre + (int2)(dx, dy)), (float4)(2 + dx * dy), sum);
            vstore4(sum, centre.y * n / 4 + centre.x, y);
        })"},
    {"register_gemm", 160, false, [](std::size_t n) { return Range{{n / 4, n / 4}, {4, 4}}; }, R"(
        kernel void run(global const float* a, global float* c, int n) {
            const int column = 4 * get_global_id(0), row = 4 * get_global_id(1);
            float4 sums[4];
            for (int r = 0; r < 4; ++r) sums[r] = 0;
            for (int k = 0; k < n; ++k) {
                const float4 right = vload4(0, a + k * n + column);
                for (int r = 0; r < 4; ++r) sums[r] += a[(row + r) * n + k] * right;
            }
            for (int r = 0; r < 4; ++r) vstore4(sums[r], 0, c + (row + r) * n + column);
        })"},
});

}  // namespace clvet::simulator
