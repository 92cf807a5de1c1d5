#pragma once

// What the files that define operators share.

#include <limits>
#include <utility>

#include "harness/contract/operator.hpp"
#include "harness/support/error.hpp"
#include "reference/axes.hpp"
#include "reference/scalar.hpp"

namespace clvet {

constexpr Index any_integer = std::numeric_limits<Index>::min();
constexpr Operator::SettingSpec last_axis_setting{"axis", 1, -1, -max_rank};

/// `GenericReference` is a lambda without captures, from `OperatorInputs<S>&` to `Tensor<S>` or `Results<S>`.
template <class GenericReference>
Operator make_operator(std::string_view name, std::vector<Operator::OperandSpec> operands,
                       OperatorShapes (*infer_shapes)(const OperatorCall&), GenericReference /*reference*/,
                       std::vector<Operator::SettingSpec> settings = {}) {
    const auto evaluate = []<class S>(OperatorInputs<S>& in) -> Results<S> {
        if constexpr (std::is_same_v<decltype(GenericReference{}(in)), Results<S>>) {
            return GenericReference{}(in);
        } else {
            return only(GenericReference{}(in));
        }
    };
    return {name, std::move(operands), std::move(settings), infer_shapes, {evaluate, evaluate, evaluate}};
}

inline Operator mark_nonlinear(Operator definition) {
    definition.is_nonlinear = true;
    return definition;
}

/// An optional operand that is a real-valued setting, such as an epsilon.
inline Operator::OperandSpec make_parameter(std::string_view name, double default_value, ValueRange range) {
    return {.name = name,
            .rank = 0,
            .role = Role::copied,
            .is_optional = true,
            .default_value = default_value,
            .range = range};
}

// These throw `InputError` for a call that does not fit.

/// The axis of the first operand that the first setting names, where -1 is the last.
int get_axis(const OperatorCall& call);
/// The shape to which both broadcast. `operands` names them in the error.
Shape broadcast_operands(const Shape& a, const Shape& b, std::string_view operands);
/// The shape of an operand that broadcasts to `target`; one element if it is omitted.
Shape get_broadcast_operand(const OperatorCall& call, std::size_t operand, const Shape& target, std::string_view name);

/// The call's output shape if it has as many elements as `shape`, and otherwise `shape`.
Shape reshape_output(const OperatorCall& call, const Shape& shape);

std::vector<Operator> list_product_operators();
std::vector<Operator> list_window_operators();
std::vector<Operator> list_normalisation_operators();
std::vector<Operator> list_selection_operators();

}  // namespace clvet
