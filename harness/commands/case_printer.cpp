#include "harness/commands/case_printer.hpp"

#include <functional>

#include "harness/oracle/case_arithmetic.hpp"
#include "harness/oracle/compare.hpp"
#include "harness/oracle/ties.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

constexpr Index max_printed_elements = 4096;

/// A heading, then a line for each row of the last axis, in aligned columns.
std::string format_tensor(std::string_view heading, const Shape& shape, Type type,
                          const std::function<std::string(Index)>& format_cell) {
    std::vector<std::string> cells;
    std::size_t width = 0;
    for (Index index = 0; index < count_elements(shape); ++index) {
        width = std::max(width, cells.emplace_back(format_cell(index)).size());
    }
    const auto format_indices = [](const Shape& indices, int count) {
        std::string text;
        for (int axis = 0; axis < count; ++axis) {
            text += format_text("[{}]", indices[axis]);
        }
        return text;
    };
    std::string text = format_text("{}: {}{}", heading, get_traits(type).name, format_indices(shape, shape.rank()));
    const std::size_t label_width = format_indices(shape, shape.rank() - 1).size();
    for (Index index = 0; const std::string& cell : cells) {
        if (shape.rank() == 0 || index % shape[shape.rank() - 1] == 0) {
            text +=
                format_text("\n  {:<{}}", format_indices(get_coordinates(shape, index), shape.rank() - 1), label_width);
        }
        text += format_text("  {:>{}}", cell, width);
        ++index;
    }
    return text + "\n";
}

std::string format_output(const Output& output, ExpectedOutput& expected, const Operands& operands,
                          const Reals* actual) {
    std::string text;
    if (actual != nullptr) {
        if (output.ranking) {
            adopt_order_of_ties(std::get<Reals>(operands.at(output.ranking->input)), output.ranking->axis, *actual,
                                expected);
        }
        text = format_tensor(format_text("actual {}", output.name), output.shape, output.type, [&](Index index) {
            return (expected.accepts(index, (*actual)[index]) ? "" : "*") +
                   format_element((*actual)[index], output.type);
        });
    }
    return text + format_tensor(format_text("expected {}", output.name), output.shape, output.type, [&](Index index) {
               if (expected.get_state(index) != ElementState::checked) {
                   return std::string(expected.is_preserved(index) ? "untouched" : "any");
               }
               return format_element(expected.value[index], output.type);
           });
}

}  // namespace

void require_printable_case(const Contract& contract, const Case& c) {
    if (contract.get_kernel() == nullptr) {
        throw InputError("--print shows the data of one kernel, and {} is a pipeline", contract.name());
    }
    if (const Index size = contract.problem(c).get_max_tensor_size(); size > max_printed_elements) {
        throw InputError("--print shows tensors of at most {} elements, and this case has one of {}",
                         max_printed_elements, size);
    }
}

std::string format_case_data(const KernelContract& contract, const Case& c, const Device& device,
                             const CaseResult& result) {
    const Problem problem = contract.problem(c);
    const InputGenerator generator(problem, c.data);
    const Arithmetic arithmetic = get_case_arithmetic(device.arithmetic, contract, c);
    // A case ends at its first failing launch, and one that crashes has observed nothing of it.
    const Index launch_count = std::max<Index>(std::ssize(result.observed), 1);
    std::string text;
    for (Index round = 0; round < launch_count; ++round) {
        text += generator.get_round_count() > 1
                    ? format_text("launch {} of {}\n", round + 1, generator.get_round_count())
                    : "";
        const Operands operands = draw_test_vector(contract, c, problem, generator, round, arithmetic).operands;
        for (std::size_t index = 0; const Input& input : problem.inputs) {
            text += format_tensor(format_text("input {}", input.name), input.shape, input.type, [&](Index element) {
                return format_element(
                    std::visit([&](const auto& tensor) { return static_cast<double>(tensor[element]); },
                               operands[index]),
                    input.type);
            });
            ++index;
        }
        std::vector<ExpectedOutput> expected = compute_expected_outputs(contract, c, problem, operands, arithmetic);
        for (std::size_t index = 0; index < expected.size(); ++index) {
            text += format_output(problem.outputs[index], expected[index], operands,
                                  round < std::ssize(result.observed) ? &result.observed[round][index] : nullptr);
        }
    }
    return text + "\n";
}

}  // namespace clvet
