// Faults that show only on the values that the fills `special` and `extreme`, or `special_values`, supply.

#include "harness/testing/fault_injection.hpp"

namespace clvet {
namespace {

/// A kernel that computes `y[i]` from `x[i]` and `z[i]`.
FaultInjection make_elementwise_injection(std::string name, const std::string& type, const std::string& term,
                                          const std::string& correct, const std::string& faulty, std::string finding) {
    const std::string tensor = "type = '" + type + "', shape = ['n']}";
    return {std::move(name),
            correct,
            faulty,
            std::move(finding),
            "kernel void k(global const " + type + "* x, global const " + type + "* z, global " + type +
                "* y) { const int i = get_global_id(0); y[i] = " + correct + "; }",
            "global = ['n']\nparameters.n.max = 30\narguments = [{name = 'x', " + tensor + ", {name = 'z', " + tensor +
                ", {name = 'y', " + tensor + "]\nreference = {output = 'y(i)', term = '" + term + "'}"};
}

std::vector<FaultInjection> list_edge_data_injections() {
    return {
        make_elementwise_injection("integer_copy", "int", "x(i)", "x[i]", "(float)x[i]", "data=special"),
        make_elementwise_injection("integer_sum", "int", "x(i) + z(i)", "x[i] + z[i]", "(float)x[i] + z[i]", "exactly"),
        make_elementwise_injection("integer_product", "int", "x(i) * z(i)", "x[i] * z[i]", "(float)x[i] * z[i]",
                                   "exactly"),
        make_elementwise_injection("long_maximum", "long", "max(x(i), z(i))", "max(x[i], z[i])",
                                   "max((int)x[i], (int)z[i])", "exactly"),
        make_elementwise_injection("bits", "uint", "x(i) >> 28 | z(i) & 0xF0", "x[i] >> 28 | (z[i] & 0xF0)",
                                   "(int)x[i] >> 28 | (z[i] & 0xF0)", "n=1 "),
        make_elementwise_injection("copied_nan", "float", "x(i)", "x[i]", "isnan(x[i]) ? 0 : x[i]", "expected NaN"),
        make_elementwise_injection("copied_zero", "float", "x(i)", "x[i]", "x[i] + 0.0f", "is 0, expected -0"),
        make_elementwise_injection("selected_infinity", "float", "max(x(i), z(i))", "fmax(x[i], z[i])",
                                   "fmin(fmax(x[i], z[i]), FLT_MAX)", "expected inf"),
        make_elementwise_injection("comparison_with_nan", "float", "x(i) < 0 ? 0 : x(i)", "fmax(x[i], 0.0f)",
                                   "clamp(x[i], 0.0f, FLT_MAX)", "expected inf"),
        make_elementwise_injection("undefined_reference", "float", "sqrt(x(i))", "x[i] < 0 ? 7 : sqrt(x[i])",
                                   "fabs(x[i])", "wrong-value"),
        {"unread_old_content", "beta == 0 ? 0 : beta * y[i]", "beta * y[i]", "is NaN",
         R"(kernel void k(float alpha, float beta, global const float* x, global float* y) {
                const int i = get_global_id(0);
                y[i] = alpha * x[i] + (beta == 0 ? 0 : beta * y[i]);
            })",
         R"toml(global = ["n"]
            arguments = ["float alpha", "float beta", {name = "x", shape = ["n"]}, {name = "y", shape = ["n"]}]
            parameters.n.max = 9
            reference = {output = "y(i)", term = "alpha * x(i)", then = "beta == 0 ? v : v + beta * y(i)"})toml"},
        {"unit_scalar", "alpha * x[i]", "(alpha == 1 ? 0 : alpha * x[i])", "wrong-value",
         R"(kernel void k(float alpha, float beta, global const float* x, global float* y) {
                const int i = get_global_id(0);
                y[i] = alpha * x[i] + beta * y[i];
            })",
         R"toml(global = ["n"]
            arguments = ["float alpha", "float beta", {name = "x", shape = ["n"]}, {name = "y", shape = ["n"]}]
            parameters.n.max = 9
            reference = {output = "y(i)", term = "alpha * x(i) + beta * y(i)"})toml"},
        {"overflow_on_the_way", "float sum", "half sum", "is inf",
         R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global const half* x, global half* y, int n) {
                float sum = 0;
                for (int i = 0; i < n; ++i) sum += x[i];
                y[0] = (float)sum / n;
            })",
         R"toml(global = [1]
            precisions = ["fp16"]
            arguments = [{name = "x", shape = ["n"], range = [0, 5000]}, {name = "y", shape = [1]}, "n"]
            parameters.n.max = 100
            reference = {output = "y(j)", over = "i", term = "x(i)", then = "v / n"})toml"},
        {"sigmoid_tail", "x[i] / (1 + exp(-x[i]))", "x[i] * exp(x[i]) / (1 + exp(x[i]))", "is inf",
         R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global const half* x, global half* y) {
                const int i = get_global_id(0);
                y[i] = x[i] / (1 + exp(-x[i]));
            })",
         R"toml(global = ["n"]
            precisions = ["fp16"]
            arguments = [{name = "x", shape = ["n"], range = [-20, 20]}, {name = "y", shape = ["n"]}]
            parameters.n.max = 50
            reference = {output = "y(i)", term = "x(i) / (1 + exp(-x(i)))"})toml"},
        {"cancellation", "square_sum += (x[i] - mean) * (x[i] - mean)", "square_sum += x[i] * x[i] - mean * mean",
         "data=extreme",
         R"(kernel void k(global const float* x, global float* y, int n) {
                float mean = 0, square_sum = 0;
                for (int i = 0; i < n; ++i) mean += x[i];
                mean /= n;
                for (int i = 0; i < n; ++i) square_sum += (x[i] - mean) * (x[i] - mean);
                for (int i = 0; i < n; ++i) y[i] = (x[i] - mean) / sqrt(square_sum / n + 1e-5f);
            })",
         R"toml(global = [1]
            arguments = [{name = "x", shape = ["n"], range = [-100, 100]}, {name = "y", shape = ["n"]}, "n"]
            parameters.n = {min = 16, max = 40}
            reference = {use = "layer_norm", input = "x", output = "y"})toml"},
        {"infinite_mask", "-FLT_MAX", "-INFINITY", "is NaN",
         R"(kernel void k(global const float* x, global float* y, int n) {
                float top = -FLT_MAX, total = 0;
                for (int i = 0; i < n; ++i) {
                    total = total * exp(top - fmax(top, x[i])) + exp(x[i] - fmax(top, x[i]));
                    top = fmax(top, x[i]);
                }
                for (int i = 0; i < n; ++i) y[i] = exp(x[i] - top) / total;
            })",
         R"toml(global = [1]
            arguments = [{name = "x", shape = ["n"], range = [-4, 4], special_values = [-inf]}, {name = "y", shape = ["n"]}, "n"]
            parameters.n.max = 20
            reference = [{output = "top", over = "i", reduce = "max", term = "x(i)"},
                         {output = "total", over = "i", term = "exp(x(i) - top)"},
                         {output = "y(i)", term = "exp(x(i) - top) / total"}])toml"},
    };
}

INSTANTIATE_TEST_SUITE_P(EdgeData, ManifestKernel, ::testing::ValuesIn(list_edge_data_injections()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace clvet
