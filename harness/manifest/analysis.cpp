#include "harness/manifest/analysis.hpp"

#include <ranges>

namespace clvet::manifest {
namespace {

using Op = Node::Op;

bool are_equal(const Node& a, const Node& b) {
    return a.op == b.op && a.constant == b.constant && a.index == b.index && a.function == b.function &&
           std::ranges::equal(a.operands, b.operands, are_equal);
}

bool is_copied_node(const Node& node) {
    return node.op == Op::element || !node.reads_data ||
           (node.op == Op::choose && !node.operands[0].reads_data && is_copied_node(node.operands[1]) &&
            is_copied_node(node.operands[2]));
}

/// Whether no element of the output gets more than one term.
bool has_single_terms(const Manifest& description, const ReferenceStep& step) {
    const auto is_distinct = [&](const auto& entry) {
        const Node& index = entry.second.expression.get_tree();
        return index.op == Op::element && description.arrays[index.index].is_distinct;
    };
    return step.over.empty() || (step.over.size() == 1 && std::ranges::any_of(step.scatter, is_distinct));
}

bool is_copy_step(const Manifest& description, const ReferenceStep& step) {
    bool has_inexact_call = false;
    step.for_each_node(
        [&](const Node& node) { has_inexact_call |= node.op == Op::call && !node.function->is_exact(); });
    if (step.then || !has_single_terms(description, step) || has_inexact_call) {
        return false;
    }
    return step.term ? is_copied_node(step.term->expression.get_tree())
                     : step.used_operator->operands[0].role == Role::copied;
}

/// Follows the values of one step back to the arrays that it reads.
class UsageTracer {
public:
    UsageTracer(Manifest& description, const ReferenceStep& step) : description_(description), step_(step) {}

    void trace_step() {
        const Usage output_usage = description_.arrays[step_.output].usage;
        if (step_.then) {
            trace_node(step_.then->expression.get_tree(), output_usage);
        } else {
            total_usage_ = output_usage;
        }
        if (step_.term) {
            const Usage reduction = step_.extreme != nullptr ? Usage::compared : Usage::computed;
            trace_node(step_.term->expression.get_tree(),
                       has_single_terms(description_, step_) ? total_usage_ : std::max(total_usage_, reduction));
        }
        for (const auto& [axis, index] : step_.scatter) {
            trace_node(index.expression.get_tree(), Usage::subscript);
        }
        for (std::size_t operand = 0; operand < step_.operands.size(); ++operand) {
            const Operator& used = *step_.used_operator;
            const Usage selection = std::max(total_usage_, used.is_copy ? Usage::moved : Usage::compared);
            if (step_.operands[operand] >= 0) {
                // An operator's limits on the magnitude of integers are not known, as with a subscript.
                add_usage(step_.operands[operand],
                          operand == 0 && used.operands[0].role == Role::copied ? selection : Usage::subscript);
            }
        }
    }

private:
    void add_usage(int index, Usage usage) {
        Array& array = description_.arrays[index];
        array.usage = std::max(array.usage, usage);
    }

    void trace_node(const Node& node, Usage usage) {
        if (node.op == Op::element) {
            if (node.index == step_.total) {
                total_usage_ = std::max(total_usage_, usage);
            } else {
                add_usage(node.index, usage);
            }
            usage = Usage::subscript;
        } else if (node.op == Op::call) {
            constexpr std::array<std::string_view, 10> comparisons{
                "<", "<=", ">", ">=", "==", "!=", "&&", "||", "min", "max"};
            const std::string_view name = node.function->name;
            usage = std::max(usage, std::ranges::contains(comparisons, name) ? Usage::compared : Usage::computed);
            if (const Node& word = node.operands[0];
                (name == "&" || name == ">>") && word.op == Op::element && word.index != step_.total) {
                description_.arrays[word.index].uses_all_bits = true;
            }
        } else if (node.op != Op::choose) {
            usage = std::max(usage, Usage::computed);
        }
        for (const Node& operand : node.operands) {
            const bool is_condition = node.op == Op::choose && &operand == node.operands.data();
            trace_node(operand, is_condition ? Usage::compared : usage);
        }
    }

    Manifest& description_;
    const ReferenceStep& step_;
    Usage total_usage_ = Usage::moved;
};

}  // namespace

bool is_nonnegative(const Manifest& description, const ReferenceStep& step, const Node& node) {
    const auto check_operand = [&](const Node& operand) { return is_nonnegative(description, step, operand); };
    switch (node.op) {
        case Op::constant:
            return node.constant >= 0;
        case Op::variable:
            return node.index >= max_fields ||
                   (!description.fields[node.index].derived && description.fields[node.index].low >= 0);
        case Op::element: {
            if (node.index == step.total) {
                return step.term && check_operand(step.term->expression.get_tree());
            }
            const auto producer = std::ranges::find(description.steps, node.index, &ReferenceStep::output);
            return producer != description.steps.end() && !description.arrays[node.index].old_content_read &&
                   producer->is_nonnegative;
        }
        case Op::square:
            return true;
        case Op::multiply:
            return are_equal(node.operands[0], node.operands[1]) || std::ranges::all_of(node.operands, check_operand);
        case Op::add:
        case Op::divide:
            return std::ranges::all_of(node.operands, check_operand);
        case Op::choose:
            return check_operand(node.operands[1]) && check_operand(node.operands[2]);
        case Op::call:
            return std::ranges::contains(std::array<std::string_view, 3>{"abs", "exp", "sqrt"}, node.function->name) ||
                   (node.function->name == "max" && std::ranges::any_of(node.operands, check_operand));
        default:
            return false;
    }
}

void analyse_usage(Manifest& description) {
    for (const ReferenceStep& step : std::views::reverse(description.steps)) {
        UsageTracer(description, step).trace_step();
    }
    description.copies = std::ranges::all_of(
        description.steps, [&](const ReferenceStep& step) { return is_copy_step(description, step); });
    // Where reals are compared, a kernel may take either of two zeros.
    description.keeps_signed_zeros = std::ranges::all_of(description.arrays, [](const Array& array) {
        return array.usage == Usage::moved ||
               (array.is_argument && array.element.is_integer() && array.usage != Usage::computed);
    });
}

}  // namespace clvet::manifest
