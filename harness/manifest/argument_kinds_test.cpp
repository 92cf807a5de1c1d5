// Each kind of argument and output, in a kernel that passes until a fault is injected.

#include "harness/testing/fault_injection.hpp"

namespace clvet {
namespace {

std::vector<FaultInjection> list_argument_injections() {
    return {
        {"alias", "y[n - 1 - i] = left", "y[n - 1 - i] = x[i]", "y_alias=1",
         R"(kernel void k(global const float* x, int first, global float* y, int second, int n) {
                x += first, y += second;
                const int i = get_global_id(0);
                const float left = x[i], right = x[n - 1 - i];
                y[i] = right;
                y[n - 1 - i] = left;
            })",
         R"toml(global = ["ceil_div(n, 2)"]
            arguments = [{name = "x", shape = ["n"], offset = "first"}, "first",
                         {name = "y", shape = ["n"], offset = "second", may_alias = "x"}, "second", "n"]
            parameters = {n.max = 9, first = {min = 0, max = 1000}, second = {min = 0, max = 1000}}
            reference = {output = "y(i)", term = "x(n - 1 - i)"})toml"},
        {"null_and_placeholder", "scale != x ?", "scale ?", "scaled=0",
         R"(kernel void k(global const float* x, global const float* bias, global const float* scale, global float* y) {
                const int i = get_global_id(0);
                y[i] = x[i] * (scale != x ? scale[i] : 1) + (bias ? bias[i] : 0);
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", shape = ["n"]}, {name = "bias", shape = ["n"], null = "biased == 0"},
                         {name = "scale", shape = ["n"], null = "scaled == 0", placeholder = "x"}, {name = "y", shape = ["n"]}]
            parameters = {n.max = 9, biased.values = [0, 1], scaled.values = [0, 1]}
            reference = {output = "y(i)", term = "x(i) * (scaled ? scale(i) : 1) + (biased ? bias(i) : 0)"})toml"},
        {"optional_arguments", "copy[i] = x[i]", "copy[i] = y[i]", "keep=1",
         R"(kernel void k(global const float* x,
            #ifdef KEEP
                          global float* copy, float factor,
            #endif
                          global float* y) {
                const int i = get_global_id(0);
                y[i] = 2 * x[i];
            #ifdef KEEP
                copy[i] = x[i] * factor;
            #endif
            })",
         R"toml(global = ["n"]
            options_if = {keep = "-DKEEP"}
            arguments = [{name = "x", shape = ["n"]}, {name = "copy", shape = ["n"], when = "keep"},
                         {name = "factor", type = "float", value = "1 / 3", when = "keep"}, {name = "y", shape = ["n"]}]
            parameters = {n.max = 9, keep.values = [0, 1]}
            reference = [{output = "copy(i)", term = "x(i) * factor"}, {output = "y(i)", term = "2 * x(i)"}])toml"},
        {"images_and_sampler", "at.x - 1", "max(at.x - 1, 0)", "d=1 h=1 w=1 ",
         R"(kernel void k(read_only image3d_t x, sampler_t s, read_only image1d_buffer_t bias, write_only image1d_buffer_t y) {
                const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                const float4 pixel = read_imagef(x, s, (int4)(at.x - 1, at.yzw)) + (float)read_imageui(bias, at.z).x;
                write_imagef(y, (at.z * get_image_height(x) + at.y) * get_image_width(x) + at.x, pixel);
            })",
         R"toml(global = ["w", "h", "d"]
            arguments = [{name = "x", shape = ["d", "h", "w", 4], image_width = "w", image_height = "h"},
                         {name = "s", type = "sampler_t", addressing = "clamp"},
                         {name = "bias", type = "uint", shape = ["d"], image_buffer = true, pixel = "uint", range = [0, 9]},
                         {name = "y", shape = ["d", "h", "w", 4], image_buffer = true}]
            parameters = {d.max = 3, h.max = 3, w.max = 5}
            reference = {output = "y(k, j, i, c)", term = "(i > 0 ? x(k, j, i - 1, c) : 0) + bias(k)"})toml"},
        {"structure", "p.inner.steps[1]", "p.inner.steps[0]", "n=1 ",
         R"(typedef struct { char flag; float scale; struct { short steps[3]; long offset; } inner; int8 wide; } Parameters;
            kernel void k(Parameters p, global const float* x, global float* y) {
                const int i = get_global_id(0);
                y[i] = p.scale * x[i] + (p.flag + p.inner.steps[1] + p.inner.offset + p.wide.s7);
            })",
         R"toml(global = ["n"]
            arguments = [{name = "p", members = ["char flag = 1", "float scale",
                             {name = "inner", members = [{name = "steps", type = "short", count = 3, value = [5, 2, 9]}, "long offset = n"]},
                             {name = "wide", type = "int8", value = [0, 0, 0, 0, 0, 0, 0, 4]}]},
                         {name = "x", shape = ["n"]}, {name = "y", shape = ["n"]}]
            parameters.n.max = 9
            reference = {output = "y(i)", term = "scale * x(i) + (flag + 2 + offset + 4)"})toml"},
        {"byte_strides", "row * pitch", "row * 4 * n", "rows=2 n=1 gap=1 skip=0 ",
         R"(kernel void k(global const char* x, ulong offset, ulong pitch, global float* y, int n) {
                const int i = get_global_id(0), row = get_global_id(1);
                y[row * n + i] = ((global const float*)(x + offset + row * pitch))[i];
            })",
         R"toml(global = ["n", "rows"]
            arguments = [{name = "x", shape = ["rows", "n"], byte_strides = ["pitch", 4], byte_offset = "offset"},
                         "ulong offset = 4 * skip", "ulong pitch = 4 * (n + gap)", {name = "y", shape = ["rows", "n"]}, "n"]
            parameters = {rows.max = 3, n.max = 9, gap = {min = 0, max = 3}, skip = {min = 0, max = 100000000}}
            reference = {use = "copy", input = "x", output = "y"})toml"},
        {"output_blocks", "y[b].codes[j] =", "y[b].codes[2 - j] =", "codes[",
         R"(typedef struct { float top; char codes[3]; } Block;
            kernel void k(global const float* x, global Block* y) {
                const int b = get_global_id(0);
                y[b].top = fmax(fmax(x[3 * b], x[3 * b + 1]), x[3 * b + 2]);
                for (int j = 0; j < 3; ++j) y[b].codes[j] = rint(x[3 * b + j]);
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", shape = ["n", 3], range = [-100, 100]},
                         {name = "y", shape = ["n"], fields = ["float top", {name = "codes", type = "char", count = 3}]}]
            parameters.n.max = 9
            reference = [{output = "top(b)", over = "j", reduce = "max", term = "x(b, j)"},
                         {output = "codes(b, j)", term = "rint(x(b, j))"}])toml"},
        {"scatter_rows", "rows[i] * 2 + c", "i * 2 + c", "must stay untouched",
         R"(kernel void k(global const float* x, global const long* rows, global float* y) {
                const int c = get_global_id(0), i = get_global_id(1);
                y[rows[i] * 2 + c] = x[i * 2 + c];
            })",
         R"toml(global = [2, "n"]
            arguments = [{name = "x", shape = ["n", 2]}, {name = "rows", type = "long", shape = ["n"], range = [0, "m - 1"], distinct = true},
                         {name = "y", shape = ["m", 2]}]
            parameters = {n.max = 5, m.max = 9}
            reference = {output = "y(r, c)", over = "i", scatter = {r = "rows(i)"}, term = "x(i, c)"})toml"},
        {"histogram", "atomic_inc(y + x[i])", "++y[x[i]]", "race",
         R"(kernel void k(global const int* x, global int* y) {
                const int i = get_global_id(0);
                if (x[i] >= 0) atomic_inc(y + x[i]);
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", type = "int", shape = ["n"], range = [-1, 3]}, {name = "y", type = "int", shape = [4]}]
            parameters.n.max = 20
            reference = {output = "y(bin)", over = "i", scatter = {bin = "x(i)"}, term = "1", then = "y(bin) + v"})toml"},
        {"scratch", "work[i] = x[i]", "work[i] += x[i]", "is NaN",
         R"(kernel void k(global const float* x, global float* work, global float* y) {
                const int i = get_global_id(0);
                work[i] = x[i];
                y[i] = 2 * work[i];
            })",
         R"toml(global = ["n"]
            arguments = [{name = "x", shape = ["n"]}, {name = "work", shape = ["n"], scratch = true}, {name = "y", shape = ["n"]}]
            parameters.n.max = 9
            reference = {output = "y(i)", term = "2 * x(i)"})toml"},
        {"top_k_with_last_tie_first", "j != first && ", "x[j] < x[first] && ", "index",
         R"(kernel void k(global const int* x, global int* indices, global int* values, int n) {
                int first = 0, second = -1;
                for (int j = 0; j < n; ++j) first = x[j] >= x[first] ? j : first;
                for (int j = 0; j < n; ++j) second = j != first && (second < 0 || x[j] >= x[second]) ? j : second;
                indices[0] = first, indices[1] = max(second, 0);
                values[0] = x[indices[0]], values[1] = x[indices[1]];
            })",
         R"toml(global = [1]
            arguments = [{name = "x", type = "int", shape = ["n"], range = [0, 3]}, {name = "indices", type = "int", shape = [2]},
                         {name = "values", type = "int", shape = [2]}, "n"]
            parameters.n = {min = 2, max = 9}
            reference = {use = "top_k", input = "x", output = "indices", values = "values"})toml"},
        {"argmax_of_computed_values", "j < n", "j < n - 1", "n=2 ",
         R"(kernel void k(global const float* x, global int* y, int n) {
                int best = 0;
                for (int j = 0; j < n; ++j) best = x[j] * x[j] >= x[best] * x[best] ? j : best;
                y[0] = best;
            })",
         R"toml(global = [1]
            arguments = [{name = "x", shape = ["n"], range = [-1, 1]}, {name = "y", type = "int", shape = [1]}, "n"]
            parameters.n.max = 9
            reference = [{output = "square(j)", term = "x(j) * x(j)"}, {use = "argmax", input = "square", output = "y"}])toml"},
    };
}

INSTANTIATE_TEST_SUITE_P(Arguments, ManifestKernel, ::testing::ValuesIn(list_argument_injections()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace clvet
