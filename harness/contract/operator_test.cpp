#include "harness/contract/operator.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "harness/support/error.hpp"

namespace clvet {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Settings = std::map<std::string_view, std::vector<Index>>;

struct OperatorExample {
    std::string_view name;
    std::vector<Reals> operands;
    Settings settings;
    Reals expected;
    std::map<std::string_view, double> constants{};
};

TEST(Operator, PassesOperandsAndSettingsToItsReference) {
    const Reals matrix({2, 2}, {1, 2, 4, 3});
    const Reals image({1, 2, 1, 3}, {1, 2, 3, 6, 5, 4});
    const Reals filter({2, 1, 1, 2}, {1, 10, 1, -1});
    const std::vector<OperatorExample> examples{
        {"matmul", {matrix, matrix, {{2}, {0, 100}}}, {{"transpose_a", {1}}}, {{2, 2}, {17, 114, 14, 113}}},
        {"matmul", {matrix, {{2}, {1, 10}}, {{2}, {0, 100}}}, {}, {{2}, {21, 134}}},
        {"convolution", {image, filter}, {{"groups", {2}}, {"dilation", {1, 2}}}, {{1, 2, 1, 1}, {31, 2}}},
        {"transposed_convolution",
         {image, filter},
         {{"stride", {1, 2}}, {"pad", {0, 0, 3, 1}}},
         {{1, 1, 1, 2}, {15, 7}}},
        {"max_pool", {image}, {}, {{1, 2, 1, 1}, {3, 6}}},
        {"average_pool",
         {image},
         {{"window", {1, 4}}, {"pad", {0, 0, 1, 0}}, {"count_padding", {1}}},
         {{1, 2, 1, 1}, {1.5, 3.75}}},
        {"softmax",
         {matrix},
         {{"axis", {0}}},
         {{2, 2}, {1. / 9, 1. / 3, 8. / 9, 2. / 3}},
         {{"scale", std::numbers::ln2}}},
        {"layer_norm", {matrix, {{2}, {1, 2}}}, {}, {{2, 2}, {-0.5, 1, 0.5, -1}}, {{"epsilon", 0.75}}},
        {"rms_norm", {matrix}, {{"axis", {0}}}, {{2, 2}, {0.25, 0.5, 1, 0.75}}, {{"epsilon", 8.5}}},
        {"rotary", {matrix, {{2}, {0, 1}}}, {}, {{2, 2}, {1, 2, -3, 4}}, {{"scale", std::acos(0)}}},
        {"attention", {Reals({2, 2}), matrix, matrix}, {{"causal", {1}}}, {{2, 2}, {1, 2, 2.5, 2.5}}},
        {"gather", {matrix, Reals({1}, 1)}, {{"axis", {-1}}}, {{2, 1}, {2, 3}}},
        {"argmax", {matrix}, {}, {{2}, {1, 0}}},
        {"argmin", {matrix}, {{"axis", {0}}}, {{2}, {0, 0}}},
        {"top_k", {matrix}, {{"k", {2}}}, {{2, 2}, {1, 0, 0, 1}}},
    };
    for (const OperatorExample& example : examples) {
        SCOPED_TRACE(example.name);
        const Operator& tested = get_operator(example.name);
        std::vector<Shape> shapes;
        std::ranges::transform(example.operands, std::back_inserter(shapes), &Reals::shape);
        OperatorCall call = tested.make_call(shapes, example.settings);
        call.constants = example.constants;
        const Problem problem = tested.make_problem(call, Type::f32, Type::f32);
        const Operands operands(example.operands.begin(), example.operands.end());
        const Results<double> results = tested.evaluate(call, Evaluation<double>{problem, operands, {}});
        EXPECT_EQ(results.size(), problem.outputs.size());
        EXPECT_EQ(results[0].shape, example.expected.shape);
        EXPECT_THAT(results[0].values, Pointwise(DoubleNear(1e-12), example.expected.values));
    }
}

TEST(Operator, RejectsShapesThatFitNoCall) {
    const std::vector<std::tuple<std::string_view, std::vector<Shape>, Settings, std::string>> calls{
        {"matmul", {{2, 3}, {2, 3}}, {}, "3 elements of 'a' and 2 of 'b'"},
        {"matmul", {{2, 1, 1}, {3, 1, 1}}, {}, "batch axes"},
        {"convolution", {{1, 3, 1, 1}, {2, 1, 1, 1}}, {{"groups", {2}}}, "3 channels of 'input'"},
        {"softmax", {{2, 3}}, {{"axis", {2}}}, "axis is 2"},
        {"softmax", {{2, 3}, {}, {2}}, {}, "'mask' does not broadcast"},
        {"rotary", {{2, 3}, {2}}, {}, "cannot rotate 3"},
        {"attention", {{3, 1, 1}, {2, 1, 1}, {2, 1, 1}}, {}, "do not divide the 3"},
        {"gather", {{2, 3}, {2}}, {{"batch_axes", {1}}}, "batch_axes is 1"},
        {"top_k", {{3}}, {{"k", {4}}}, "k is 4"},
    };
    for (const auto& [name, shapes, settings, message] : calls) {
        const Operator& tested = get_operator(name);
        const OperatorCall call = tested.make_call(shapes, settings);
        EXPECT_THAT([&] { tested.infer_shapes(call); },
                    ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(message)));
    }
}

}  // namespace
}  // namespace clvet
