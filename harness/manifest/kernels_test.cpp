// Kernels with manifests: each passes, and fails with its smallest case once a fault is injected.

#include <gmock/gmock.h>

#include "harness/testing/fault_injection.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

using ::testing::HasSubstr;

std::vector<FaultInjection> list_fault_injections() {
    return {
        {"matmul", "first + y < K", "first + y + 1 < K", "tile=4 relu=0 M=1 N=1 K=1 "},
        {"row_sum", "row * pitch", "row * columns", "lanes=1 rows=2 columns=1 gap=1 "},
        {"transpose", "first + 4 <= columns", "first + 3 <= columns", "rows=1 columns=3 side=0 "},
        {"quantised_gemv", "pair / 16 - 8", "pair / 16 - 7", "block_count=1 row_count=1 row_gap=0 "},
        {"attention", "score + mask[k]", "score + fmax(mask[k], -5.0f)", "masked=1"},
        {"softmax", "exp(x[at + i] - top) / total", "exp(x[at + i] - top) / total * 1.0001f", "rows=1 n=1 ",
         R"(kernel void k(global const float* x, global float* y, int n) {
                const int at = get_global_id(0) * n;
                float top = x[at], total = 0;
                for (int i = 1; i < n; ++i) top = fmax(top, x[at + i]);
                for (int i = 0; i < n; ++i) total += exp(x[at + i] - top);
                for (int i = 0; i < n; ++i) y[at + i] = exp(x[at + i] - top) / total;
            })",
         R"toml(global = ["rows"]
            arguments = [{name = "x", shape = ["rows", "n"]}, {name = "y", shape = ["rows", "n"]}, {name = "n"}]
            parameters = {rows = {max = 3}, n = {max = 30}}
            reference = [{output = "top(r)", over = "i", reduce = "max", term = "x(r, i)"},
                         {output = "total(r)", over = "i", term = "exp(x(r, i) - top(r))"},
                         {output = "y(r, i)", term = "exp(x(r, i) - top(r)) / total(r)"}])toml"},
        {"in_place_triangle", "j <= i", "j <= i + 1", "n=2 skip=0 ",
         R"(kernel void k(global char* bytes, ulong offset, short n, float alpha, global const float* x) {
                global float* a = (global float*)(bytes + offset);
                const int i = get_global_id(0), j = get_global_id(1);
                if (j <= i) a[i * n + j] += alpha * x[i] * x[j] + (x[j] > 0.1f ? 0.3f : 0);
            })",
         R"toml(global = ["n", "n"]
            arguments = [{name = "a", declared = "char*", shape = ["n", "n"], offset = "skip"},
                         {name = "offset", type = "ulong", value = "4 * skip"}, {name = "n", type = "short"},
                         {name = "alpha", type = "float"}, {name = "x", shape = ["n"]}]
            parameters = {n = {max = 9}, skip = {min = 0, max = 5}}
            [reference]
            output = "a(i, j)"
            where = "j <= i"
            term = "a(i, j) + alpha * x(i) * x(j) + (x(j) > 0.1 ? 0.3 : 0)")toml"},
        {"triangle_with_writable_padding", "j <= i", "true", "must stay untouched",
         R"(kernel void k(global const float* x, global float* y, int n) {
                const int i = get_global_id(0), j = get_global_id(1);
                if (j <= i) y[i * (n + 1) + j] = x[i * n + j];
                if (j == 0) y[i * (n + 1) + n] = 7;
            })",
         R"toml(global = ["n", "n"]
            arguments = [{name = "x", shape = ["n", "n"]},
                         {name = "y", shape = ["n", "n"], strides = ["n + 1", 1], size = "n * (n + 1)", padding = "writable"},
                         {name = "n"}]
            parameters = {n = {max = 6}}
            reference = {output = "y(i, j)", term = "x(i, j)", where = "j <= i"})toml"},
        {"write_only_output", "2 * x[i]", "2 * x[i] + 0.0f * y[i]", "the output starts as NaN",
         R"(kernel void k(global const float* x, global float* y) {
                const int i = get_global_id(0);
                y[i] = 2 * x[i];
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", shape = ["n"]}, {name = "y", shape = ["n"]}]
            parameters = {n = {max = 9}}
            reference = {output = "y(i)", term = "2 * x(i)"})toml"},
        {"wide_integers", "(long)x[i] * x[i]", "(int)((uint)x[i] * x[i])", "wrong-value",
         R"(kernel void k(global const ushort* x, global long* y) {
                const int i = get_global_id(0);
                y[i] = (long)x[i] * x[i] + 1;
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", type = "ushort", shape = ["n"], range = [0, 65535]},
                         {name = "y", type = "long", shape = ["n"]}]
            parameters = {n = {max = 9}}
            reference = {output = "y(i)", term = "x(i) * x(i) + 1"})toml"},
        {"gather_bytes", "global const uchar* table", "global const char* table", "wrong-value",
         R"(kernel void k(global const uchar* table, global const int* at, global uchar* half_of) {
                half_of[get_global_id(0)] = table[at[get_global_id(0)]] / 2 + 100;
            })",
         R"toml(global = ["n"]
            arguments = [{name = "table", type = "uchar", shape = ["rows"]},
                         {name = "at", type = "int", shape = ["n"], range = [0, "rows - 1"]},
                         {name = "half_of", type = "uchar", shape = ["n"]}]
            parameters = {n = {max = 20}, rows = {max = 9}}
            reference = {output = "half_of(i)", term = "div(table(at(i)), 2) + 100"})toml"},
        {"padded_blur_of_an_image", "i + 1 < n", "i + 2 < n", "n=2 ",
         R"(kernel void k(read_only image2d_t x, global float4* y, int n) {
                const int i = get_global_id(0);
                y[i] = read_imagef(x, (int2)(i, 0));
                if (i + 1 < n) y[i] += read_imagef(x, (int2)(i + 1, 0));
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", shape = ["n", 4], image_width = "n"}, {name = "y", shape = ["n", 4]}, {name = "n"}]
            parameters = {n = {max = 20}}
            reference = {output = "y(i, c)", over = "t < 2", term = "i + t < n ? x(i + t, c) : 0"})toml"},
        {"depthwise", "j * stride + t - 1", "j + t - 1", "act=none C=1 W=2 stride=2 ",
         R"(kernel void k(global const float4* x, global const float4* f, global float4* y, int W, int stride) {
                const int j = get_global_id(0), c = get_global_id(1);
                float4 sum = 0;
                for (int t = 0; t < 3; ++t) {
                    const int at = j * stride + t - 1;
                    if (at >= 0 && at < W) sum += x[c * W + at] * f[c * 3 + t];
                }
            #ifdef RELU
                sum = fmax(sum, 0);
            #endif
                y[c * get_global_size(0) + j] = sum;
            })",
         R"toml(global = ["OW", "ceil_div(C, 4)"]
            arguments = [{name = "x", shape = [1, "C", 1, "W"], layout = "aBcd4b"},
                         {name = "f", shape = ["C", 1, 3], layout = "Abc4a", padding = "zero"},
                         {name = "y", shape = [1, "C", 1, "OW"], layout = "aBcd4b", padding = "writable"},
                         {name = "W"}, {name = "stride"}]
            parameters = {act = {values = ["none", "relu"]}, C = {max = 9, tile = 4}, W = {max = 9}, stride = {max = 2}}
            derived = {OW = "div(W, stride) + (stride > 1)"}
            options_if = {"act == relu" = "-DRELU"}
            [reference]
            use = "depthwise"
            input = "x"
            filter = "f"
            stride = [1, "stride"]
            pad = [0, 0, 1, "stride"]
            output = "y"
            then = "act == relu ? max(v, 0) : v")toml"},
        {"quantised", "i % 2 ? 0 : 4", "i % 2 ? 4 : 0", "N=1 K=4 ",
         R"(kernel void k(global const float* x, global const uchar* q, global const float* s, global float* y, int K) {
                const int o = get_global_id(0);
                float sum = 0;
                for (int i = 0; i < K; ++i) {
                    sum += x[i] * (((q[(o * K + i) / 2] >> (i % 2 ? 0 : 4) & 15) - 8) * s[(o * K + i) / 4]);
                }
                y[o] = sum;
            })",
         R"toml(global = ["N"]
            arguments = [{name = "x", shape = [1, "K"]},
                         {name = "q", type = "uchar", shape = ["N", "K"], bits = 4, high_first = true},
                         {name = "s", shape = ["N", "K / 4"]}, {name = "y", shape = [1, "N"]}, {name = "K"}]
            parameters = {N = {max = 5}, K = {max = 64, multiple = 4}}
            reference = {use = "quantised_product", input = "x", codes = "q", scale = "s", output = "y"})toml"},
        {"complex", "a.y * b.x - a.x * b.y", "a.y * b.x + a.x * b.y", "O=1 C=1 B=1 ",
         R"(float2 times(float2 a, float2 b) { return (float2)(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y); }
            kernel void k(global const float2* x, global const float2* f, global float2* y, global float2* dots,
                          global float2* back, global const float2* g, int O, int C, int B) {
                for (int o = 0; o < O; ++o) for (int i = 0; i < C; ++i) dots[o * C + i] = 0;
                for (int i = 0; i < C * B; ++i) back[i] = 0;
                for (int o = 0; o < O; ++o) for (int c = 0; c < C; ++c) for (int i = 0; i < B; ++i) {
                    const float2 w = f[(o * C + c) * B + i];
                    y[o * B + i] += times(x[c * B + i], w);
                    dots[o * C + c] += times(x[c * B + i], w);
                    back[c * B + i] += times(g[o * B + i], (float2)(w.x, -w.y));
                }
            })",
         R"toml(global = [1]
            arguments = [{name = "x", shape = ["C", "B", 2]}, {name = "f", shape = ["O", "C", "B", 2]},
                         {name = "y", shape = ["O", "B", 2]}, {name = "dots", shape = ["O", "C", 2]},
                         {name = "back", shape = ["C", "B", 2]}, {name = "g", shape = ["O", "B", 2]},
                         {name = "O"}, {name = "C"}, {name = "B"}]
            parameters = {O = {max = 3}, C = {max = 4}, B = {max = 5}}
            reference = [{use = "conjugate_products", input = "x", filter = "f", added_to = "y", output = "y"},
                         {use = "conjugate_dot", input = "x", filter = "f", output = "dots"},
                         {use = "complex_products", input = "g", filter = "f", output = "back"}])toml"},
    };
}

TEST_P(ManifestKernel, PassesUntilAFaultIsInjected) {
    const FaultInjection& injection = GetParam();
    const bool example = injection.source.empty();
    const std::string directory = "examples/" + injection.name + "/";
    const std::string file = injection.name + ".cl";
    const std::string source = example ? testing::read_project_file(directory + file) : injection.source;
    const testing::TemporaryDirectory temporary;
    temporary.write("clvet.toml", example ? testing::read_project_file(directory + "clvet.toml")
                                          : "source = '" + file + "'\nkernel = 'k'\n" + injection.manifest);
    const auto run = [&](const std::string& text, const std::string& device) {
        temporary.write(file, text);
        return testing::run_clvet({"run", "--manifest", temporary.path(), "--device", device, "--tier", "smoke",
                                   "--cases", "60", "--seed", "1"});
    };
    // The simulator builds ten times faster.
    const testing::ProcessResult correct =
        run(source, example && injection.name != "quantised_gemv" ? "PoCL" : "clvet simulator");
    EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
    const testing::ProcessResult faulty =
        run(testing::replace_first(source, injection.correct_text, injection.faulty_text), "clvet simulator");
    EXPECT_EQ(faulty.status, 1) << faulty.out << faulty.err;
    EXPECT_THAT(faulty.out, HasSubstr(injection.finding));
}

INSTANTIATE_TEST_SUITE_P(, ManifestKernel, ::testing::ValuesIn(list_fault_injections()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace clvet
