#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "harness/contract/contract.hpp"
#include "reference/math_function.hpp"

namespace clvet {

/// A parsed expression.
struct Node {
    enum class Op : std::uint8_t {
        constant,
        variable,
        element,
        negate,
        add,
        subtract,
        multiply,
        square,
        divide,
        choose,
        call
    };

    Op op = Op::constant;
    std::vector<Node> operands{};
    double constant = 0;
    int index = 0;  ///< A variable's slot, or an element's tensor.
    const MathFunction* function = nullptr;
    int depth = 1;
    int size = 1;             ///< Its descendants and itself.
    bool reads_data = false;  ///< It or an operand is an element.

    /// Visits this node and its descendants in pre-order.
    template <class Visit>
    void for_each(const Visit& visit) const {
        visit(*this);
        for (const Node& operand : operands) {
            operand.for_each(visit);
        }
    }

    /// `element(node)` gives the value of an element.
    template <class Element>
    double compute_value(const Index* variables, const Element& element) const {
        const auto evaluate_operand = [&](std::size_t operand) {
            return operands[operand].compute_value(variables, element);
        };
        switch (op) {
            case Op::constant:
                return constant;
            case Op::variable:
                return static_cast<double>(variables[index]);
            case Op::element:
                return element(*this);
            case Op::negate:
                return -evaluate_operand(0);
            case Op::add:
                return evaluate_operand(0) + evaluate_operand(1);
            case Op::subtract:
                return evaluate_operand(0) - evaluate_operand(1);
            case Op::multiply:
                return evaluate_operand(0) * evaluate_operand(1);
            case Op::square:
                return std::pow(evaluate_operand(0), 2);
            case Op::divide:
                return evaluate_operand(0) / evaluate_operand(1);
            case Op::choose:
                return evaluate_operand(evaluate_operand(0) != 0 ? 1 : 2);
            default:
                return function->plain(evaluate_operand(0), operands.size() > 1 ? evaluate_operand(1) : 0);
        }
    }
};

/// The names that a reference's expression may use in addition to the fields of a case.
struct SymbolTable {
    struct Tensor {
        std::string name;
        int rank;  ///< Of rank 0, it is named without subscripts.
    };
    std::vector<std::string> indices;  ///< Their slots count from `max_fields`.
    std::vector<Tensor> tensors;       ///< One with an empty name cannot be referred to.
};

/// Names that stand for expressions. Any other meaning of a name takes precedence.
using Definitions = std::vector<std::pair<std::string, Node>>;

/// A formula over the parameters and features of a case. docs/formats.md describes the language.
class Expression {
public:
    static constexpr int max_depth = 100;
    static constexpr int max_size = 1 << 16;

    /// Throws InputError.
    Expression(const std::string& text, const std::vector<FieldInfo>& fields, const SymbolTable& symbols = {},
               const Definitions& definitions = {});

    /// For an expression that was parsed without a symbol table.
    double operator()(const Case& c) const;
    [[nodiscard]] const Node& get_tree() const { return *tree_; }

    /// Whether the language itself uses this name.
    static bool is_reserved_name(std::string_view name);

private:
    std::shared_ptr<const Node> tree_;
};

}  // namespace clvet
