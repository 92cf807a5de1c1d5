#include "harness/manifest/operator_call.hpp"

namespace clvet::manifest {

CheckedCall make_operator_call(const Manifest& description, const ReferenceStep& step, const Case& c) {
    const Operator& used = *step.used_operator;
    const auto get_shape = [&](int array) {
        return array < 0 || description.arrays[array].is_absent(c) ? Shape{} : description.arrays[array].get_shape(c);
    };
    std::vector<int> outputs = step.further_outputs;
    outputs.insert(outputs.begin(), step.output);
    std::erase_if(outputs, [&](int array) { return get_shape(array).rank() == 0; });

    OperatorCall call{.operand_shapes = {}, .output_shape = get_shape(outputs.at(0)), .ulps = step.ulps};
    for (std::size_t operand = 0; operand < step.operands.size(); ++operand) {
        if (call.operand_shapes.emplace_back(get_shape(step.operands[operand])).rank() == 0 &&
            !used.operands[operand].is_optional) {
            throw InputError("{}: in one case the kernel gets no {}, which {} needs", step.place,
                             description.arrays[step.operands[operand]].name, used.name);
        }
    }
    for (const auto& [name, formula] : step.constants) {
        call.constants[name] = formula(c);
    }
    for (const Operator::SettingSpec& setting : used.settings) {
        for (std::size_t i = 0; i < setting.value_count; ++i) {
            const Formula& formula = step.settings[call.settings.size()];
            const Index value = call.settings.emplace_back(formula.evaluate_integer(c));
            if (value < setting.min_value || std::abs(value) > max_elements) {
                throw formula.make_error(format_text("is {} in one case", value));
            }
        }
    }
    OperatorShapes required;
    try {
        required = used.infer_shapes(call);
    } catch (const InputError& error) {
        throw InputError("{}: in one case of {}, {}", step.place, used.name, std::string_view(error.what()));
    }
    const auto require_shape = [&](int array, const Shape& expected) {
        if (const Shape actual = get_shape(array); actual.rank() > 0 && actual != expected) {
            throw InputError("{}: in one case {} has the shape {}, where {} needs {}", step.place,
                             description.arrays[array].name, format_shape(actual), used.name, format_shape(expected));
        }
    };
    for (std::size_t operand = 0; operand < required.operands.size(); ++operand) {
        require_shape(step.operands[operand], required.operands[operand]);
    }
    std::ranges::for_each(outputs, [&](int array) { require_shape(array, required.output); });
    return {std::move(call), std::move(required)};
}

StepShapes infer_step_shapes(const Manifest& description, const Case& c) {
    StepShapes shapes(description.steps.size());
    for (std::size_t index = 0; index < shapes.size(); ++index) {
        const ReferenceStep& step = description.steps[index];
        if (step.used_operator != nullptr && is_step_needed(description, step, c)) {
            shapes[index] = make_operator_call(description, step, c).shapes;
        }
    }
    return shapes;
}

bool is_step_needed(const Manifest& description, const ReferenceStep& step, const Case& c) {
    const auto is_present = [&](int array) { return array >= 0 && !description.arrays[array].is_absent(c); };
    return is_present(step.output) || std::ranges::any_of(step.further_outputs, is_present);
}

}  // namespace clvet::manifest
