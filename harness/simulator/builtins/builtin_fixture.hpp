// A test fixture that evaluates OpenCL C expressions on the simulator.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {

inline cl_image_desc make_image_descriptor(cl_mem_object_type type, std::size_t width, std::size_t height) {
    cl_image_desc descriptor = {};
    descriptor.image_type = type;
    descriptor.image_width = width;
    descriptor.image_height = height;
    return descriptor;
}

class BuiltinTest : public SimulatorTest {
public:
    /// The statements that precede the expressions in the kernel.
    std::string prologue;
    /// The image arguments of the kernel: the declaration and the value of each.
    std::vector<std::pair<std::string, cl_mem>> images;
    /// Of the launch's only work-group.
    std::size_t work_item_count = 1;

    /// Expects each expression to be true in each work-item, and no record.
    void expect_true(const std::vector<std::string>& expressions) {
        const std::vector<cl_int> results = evaluate(expressions);
        for (std::size_t index = 0; index < expressions.size(); ++index) {
            const auto first = results.begin() + static_cast<std::ptrdiff_t>(index * work_item_count);
            EXPECT_THAT(std::vector(first, first + static_cast<std::ptrdiff_t>(work_item_count)), testing::Each(1))
                << expressions[index];
        }
        EXPECT_THAT(take_records(), testing::IsEmpty());
    }

    /// Expects `statement` to give one finding, of `kind` and with `text` in its detail.
    void expect_finding(const std::string& statement, RecordKind kind, const std::string& text = "") {
        evaluate({"({" + statement + "; 1;})"});
        EXPECT_THAT(take_records(),
                    testing::ElementsAre(testing::AllOf(testing::Field(&Record::severity, Severity::finding),
                                                        testing::Field(&Record::kind, kind),
                                                        testing::Field(&Record::detail, testing::HasSubstr(text)))))
            << statement;
    }

private:
    /// In an expression, `id` is the local id, `memory` is a buffer of 256 ints from 0 upward, `scratch` is a local
    /// array of 256 ints, and SAME(x, y) compares floating-point scalars including the signs of zeros.
    std::vector<cl_int> evaluate(const std::vector<std::string>& expressions) {
        std::string source = R"(
            #pragma OPENCL EXTENSION cl_khr_fp16 : enable
            #define SAME(x, y) ((x) == (y) && signbit(x) == signbit(y))
            kernel void evaluate(global int* results, global int* memory)";
        for (const auto& [declaration, image] : images) {
            source += ", " + declaration;
        }
        source += ") {\nlocal int scratch[256] __attribute__((aligned(16)));\nconst int id = get_local_id(0);\n" +
                  prologue + "\n";
        for (const std::string& expression : expressions) {
            source += "results[id] = !!(" + expression + "); results += get_local_size(0);\n";
        }
        cl_kernel kernel = build_kernel(source + "}", "-cl-std=CL3.0");
        std::vector<cl_int> indices(256);
        std::ranges::generate(indices, [index = 0]() mutable { return index++; });
        cl_mem results = create_buffer(std::vector<cl_int>(expressions.size() * work_item_count, -1));
        set_arguments(kernel, results, create_buffer(indices));
        for (cl_uint index = 0; index < images.size(); ++index) {
            require_success(
                clSetKernelArg(kernel, 2 + index, sizeof(cl_mem), static_cast<const void*>(&images[index].second)));
        }
        launch_kernel(kernel, {work_item_count}, {work_item_count});
        return read_buffer<cl_int>(results);
    }
};

}  // namespace clvet::simulator
