#include "harness/manifest/inputs.hpp"

#include <ranges>

namespace clvet::manifest {
namespace {

/// Of integers that have no range, in the fills without edge values.
constexpr double default_magnitude = 1000;

ValueRange get_type_range(const Array& array, const Case& c) {
    const TypeTraits& traits = get_traits(array.element.type(c));
    // Packed values have fewer bits than their type, and a double holds integers only up to 2^53.
    const double scale = power_of_two(array.storage.bits - 8);
    const double limit = array.element.is_integer() ? 0x1p53 : HUGE_VAL;
    return {std::max(traits.lowest * scale, -limit), std::min(std::floor(traits.largest * scale), limit)};
}

ValueRange limit_magnitude(ValueRange range, double magnitude) {
    return {std::max(range.low, -magnitude), std::min(range.high, magnitude)};
}

std::optional<ValueRange> find_operator_range(const Manifest& description, const Array& array,
                                              const StepShapes& step_shapes) {
    for (const auto& [step, shapes] : std::views::zip(description.steps, step_shapes)) {
        for (std::size_t operand = 0; shapes && operand < step.operands.size(); ++operand) {
            const Operator::OperandSpec& spec = step.used_operator->operands[operand];
            if (step.operands[operand] == &array - description.arrays.data() &&
                (spec.range || spec.kind == OperandKind::indices)) {
                return step.used_operator->get_default_range(*shapes, operand);
            }
        }
    }
    return std::nullopt;
}

/// The `range` of an array, or that of its type or operator; empty where the fill decides. Throws InputError.
std::optional<ValueRange> evaluate_range(const Manifest& description, const Array& array, const Case& c,
                                         const StepShapes& shapes) {
    if (array.role == Role::code || array.input < 0 || array.is_absent(c)) {
        return array.role == Role::code || !array.element.is_integer() ? std::nullopt : std::optional(ValueRange{});
    }
    const ValueRange valid = get_type_range(array, c);
    if (array.range.empty()) {
        if (const auto range = find_operator_range(description, array, shapes); range || !array.element.is_integer()) {
            return range;
        }
        return array.uses_all_bits ? valid : limit_magnitude(valid, default_magnitude);
    }
    const ValueRange range{array.range[0](c), array.range[1](c)};
    if (valid.low <= range.low && range.low <= range.high && range.high <= valid.high) {
        return range;
    }
    throw array.range[0].make_error(format_text("from {} to {} is empty, or beyond the type", range.low, range.high));
}

bool has_free_range(const Array& array) {
    return array.input >= 0 && array.element.is_integer() && array.range.empty() && array.usage != Usage::subscript &&
           array.role != Role::code && !array.uses_all_bits;
}

/// Finds whether a correct kernel's integer arithmetic may overflow if the free integers reach a magnitude.
class OverflowFinder {
public:
    OverflowFinder(const Manifest& description, const Case& c, const StepShapes& shapes, double magnitude)
        : description_(description), case_(c) {
        for (const Array& array : description.arrays) {
            const ValueRange range = has_free_range(array)
                                         ? limit_magnitude(get_type_range(array, c), magnitude)
                                         : evaluate_range(description, array, c, shapes).value_or(ValueRange{});
            magnitudes_.push_back(array.holds_reals ? 0 : std::max(-range.low, range.high));
            for (const Index extent : array.get_shape(c)) {
                max_index_ = std::max(max_index_, static_cast<double>(extent));
            }
        }
    }

    bool may_overflow() && {
        for (const ReferenceStep& step : description_.steps) {
            bound_step(step);
        }
        return may_overflow_;
    }

private:
    void bound_step(const ReferenceStep& step) {
        const Array& written = description_.arrays[step.output];
        const Array& output = written.is_argument ? written : description_.arrays[description_.steps.back().output];
        const double output_limit = output.element.is_integer() ? get_type_range(output, case_).high : 0x1p53;
        // An integer that meets reals must convert exactly.
        const bool is_real = step.reads_reals || !output.element.is_integer();
        operand_limit_ = is_real ? power_of_two(get_traits(description_.accumulator.type(case_)).digits) : HUGE_VAL;
        limit_ = std::max(output.element.is_integer() ? output_limit : 0, 0x1p31 - 1);
        total_index_ = step.total;
        total_ = step.term ? bound_node(step.term->expression.get_tree()) : magnitudes_[step.operands[0]];
        if (step.extreme == nullptr && !step.over.empty()) {
            may_overflow_ |= total_ > operand_limit_;
            std::ranges::for_each(step.over, [&](const Formula& extent) { total_ *= std::max(extent(case_), 1.0); });
            may_overflow_ |= !step.reads_reals && total_ > limit_;
        }
        const double result = step.then ? bound_node(step.then->expression.get_tree()) : total_;
        may_overflow_ |= written.is_argument && !step.reads_reals && result > output_limit &&
                         (step.term || step.used_operator->outputs[0].kind == OutputKind::reals);
        magnitudes_[step.output] = step.reads_reals ? 0 : result;
    }

    /// The largest magnitude of an integer expression; 0 for a real one.
    double bound_node(const Node& node) {
        using Op = Node::Op;
        if (node.op == Op::element) {
            return node.index == total_index_ ? total_ : magnitudes_[node.index];
        }
        if (node.operands.empty()) {
            const bool is_index = node.op == Op::variable && node.index >= max_fields;
            return is_index ? max_index_
                            : std::abs(node.compute_value(case_.values.data(), [](const Node&) { return 0.0; }));
        }
        const double a = bound_node(node.operands.front());
        const double b = node.operands.size() > 1 ? bound_node(node.operands[1]) : a;
        if (node.op == Op::choose) {
            return std::max(b, bound_node(node.operands[2]));
        }
        const std::string_view name = node.op == Op::call ? node.function->name : "";
        double magnitude = std::max(a, b);
        if (node.op == Op::add || node.op == Op::subtract || name == "round_up") {
            magnitude = a + b;
        } else if (node.op == Op::multiply || node.op == Op::square) {
            magnitude = a * b;
        } else if (name == "<<" || name == "^") {
            magnitude = name == "^" ? std::pow(a, b) : a * std::exp2(b);
        } else if (name == "&" && node.operands[1].op == Op::constant && node.operands[1].constant >= 0) {
            return b;
        } else if (name == "mod") {
            magnitude = b;
        }
        may_overflow_ |= node.reads_data && (std::max(a, b) > operand_limit_ || magnitude > std::max({limit_, a, b}));
        return magnitude;
    }

    const Manifest& description_;
    const Case& case_;
    std::vector<double> magnitudes_;
    double max_index_ = 0;
    double limit_ = 0;
    double operand_limit_ = 0;
    int total_index_ = 0;
    double total_ = 0;
    bool may_overflow_ = false;
};

/// The largest magnitude of the free integers at which nothing overflows.
double find_max_magnitude(const Manifest& description, const Case& c, const StepShapes& shapes) {
    int low_bits = 9;
    for (int high_bits = 53; low_bits < high_bits;) {
        const int bits = (low_bits + high_bits + 1) / 2;
        if (OverflowFinder(description, c, shapes, power_of_two(bits) - 1).may_overflow()) {
            high_bits = bits - 1;
        } else {
            low_bits = bits;
        }
    }
    return std::max(power_of_two(low_bits) - 1, default_magnitude);
}

}  // namespace

std::vector<Input> describe_inputs(const Manifest& description, const Case& c, const StepShapes& shapes,
                                   Index term_count) {
    const bool has_whole_ranges = c.data.has_edge_values() && std::ranges::any_of(description.arrays, has_free_range);
    const double max_magnitude = has_whole_ranges ? find_max_magnitude(description, c, shapes) : 0;
    const std::optional<OperatorShapes>& first = shapes.front();
    const bool can_mask = shapes.size() == 1 && (!first || first->can_mask);
    std::vector<Input> inputs;
    for (const Array& array : description.arrays) {
        if (array.input < 0) {
            continue;
        }
        const Type type = array.role == Role::code ? Type::i8 : array.element.type(c);
        // An integer wider than a byte has no part in the choice of the fill's parameters.
        const bool is_wide_integer = !is_floating(type) && get_traits(type).bytes > 1;
        Input& input = inputs.emplace_back(array.name, array.get_shape(c), type,
                                           is_wide_integer ? Role::copied : array.role.value_or(Role::signal));
        input.range = evaluate_range(description, array, c, shapes);
        if (array.is_absent(c)) {
            continue;
        }
        Shape masked;
        std::for_each(input.shape.end() - std::min(array.masked_axes, input.shape.rank()), input.shape.end(),
                      [&](Index extent) { masked.push_back(extent); });
        input.masks_terms = can_mask && !input.range && array.encoded < 0 && array.masked_axes > 0 &&
                            count_elements(masked) == term_count;
        input.special_values = array.special_values;
        input.is_selected = array.usage <= Usage::compared && !array.shape.empty();
        input.is_scalar = array.shape.empty() && is_floating(type) && array.usage >= Usage::computed;
        input.is_old_content = array.written;
        input.is_distinct = array.is_distinct;
        if (has_whole_ranges && has_free_range(array)) {
            // The negation of the lowest value overflows.
            const ValueRange valid = get_type_range(array, c);
            input.whole_range =
                limit_magnitude(valid, std::min(max_magnitude, valid.high) +
                                           (array.usage <= Usage::compared && max_magnitude >= valid.high));
        }
    }
    return inputs;
}

}  // namespace clvet::manifest
