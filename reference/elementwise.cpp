#include "reference/elementwise.hpp"

#include <functional>
#include <map>
#include <numbers>

#include "reference/axes.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

/// Each formula takes the steps with the largest error among the usual ones.
template <class S>
class Formulas {
public:
    explicit Formulas(const BoundedMath<S>& math) : math_(math), relaxed_arithmetic_(math.arithmetic) {
        relaxed_arithmetic_.unsafe_math = true;
    }

    /// A function of one argument ignores the second.
    [[nodiscard]] std::function<S(S, S)> find_formula(std::string_view name) const {
        const std::map<std::string_view, std::function<S(S, S)>> formulas{
            {"+", [](S a, S b) { return a + b; }},
            {"-", [](S a, S b) { return a - b; }},
            {"*", [](S a, S b) { return a * b; }},
            {"/", [this](S a, S b) { return math_.divide_values(a, b); }},
            {"div", [this](S a, S b) { return divide_down(a, b); }},
            {"mod", [this](S a, S b) { return a - divide_down(a, b) * b; }},
            {"atan2", [this](S a, S b) { return add_roundings(call("atan2", a, b), 32, math_); }},
            {"squared_difference", [this](S a, S b) { return math_.multiply_values(a - b, a - b); }},
            {"gated_silu", [this](S a, S b) { return a * b * compute_sigmoid(b); }},
            {"neg", [](S x, S) { return -x; }},
            {"round", [this](S x, S) { return round_half_away(x); }},
            {"square", [](S x, S) { return x * x; }},
            {"rsqrt", [this](S x, S) { return math_.divide_values(S(1), call("sqrt", x)); }},
            {"reciprocal", [this](S x, S) { return math_.divide_values(S(1), x); }},
            {"native_log", [this](S x, S) { return call_relaxed("log", x); }},
            {"log1p", [this](S x, S) { return call("log", S(1) + x); }},
            {"expm1", [this](S x, S) { return call("exp", x) - add_roundings(S(1), 6, math_); }},
            {"erfc", [this](S x, S) { return add_roundings(S(1), 32, math_) - call("erf", x); }},
            {"relu", [this](S x, S) { return call("max", x, S(0)); }},
            {"leaky_relu", [this](S x, S) { return call("max", x, x * S(0.125)); }},
            {"relu6", [this](S x, S) { return clamp_value(math_.apply_rounding(x), 0, 6); }},
            {"sigmoid", [this](S x, S) { return compute_sigmoid(x); }},
            {"silu", [this](S x, S) { return x * compute_sigmoid(x); }},
            {"softplus", [this](S x, S) { return compute_softplus(x); }},
            {"hardswish", [this](S x, S) { return compute_hardswish(x); }},
            {"gelu", [this](S x, S) { return gate(x, call("erf", x * math_.load_constant(std::numbers::sqrt2 / 2))); }},
            {"gelu_tanh", [this](S x, S) { return compute_tanh_gelu(x); }}};
        if (const auto found = formulas.find(name); found != formulas.end()) {
            return found->second;
        }
        return [this, &function = get_math_function(name)](S a, S b) { return math_.call_function(function, a, b); };
    }

private:
    [[nodiscard]] S call(std::string_view name, const S& a, const S& b = S{}) const {
        return math_.call_function(get_math_function(name), a, b);
    }
    [[nodiscard]] S call_relaxed(std::string_view name, const S& x) const {
        return BoundedMath<S>{relaxed_arithmetic_, math_.type}.call_function(get_math_function(name), x);
    }

    [[nodiscard]] S divide_down(const S& a, const S& b) const { return call("floor", math_.divide_values(a, b)); }
    [[nodiscard]] S round_half_away(const S& x) const {
        return call("sign", x) * call("floor", call("abs", x) + S(0.5));
    }
    [[nodiscard]] S compute_sigmoid(const S& x) const {
        return math_.divide_values(S(1), S(1) + call_relaxed("exp", -x));
    }
    [[nodiscard]] S compute_softplus(const S& x) const {
        return call("max", x, S(0)) + call_relaxed("log", S(1) + call_relaxed("exp", -call("abs", x)));
    }
    [[nodiscard]] S compute_hardswish(const S& x) const {
        return divide_by_count(x * clamp_value(math_.apply_rounding(x + S(3)), 0, 6), 6, math_);
    }
    [[nodiscard]] S compute_tanh_gelu(const S& x) const {
        const S cubic = x + math_.load_constant(0.044715) * x * x * x;
        return gate(x, call_relaxed("tanh", cubic * math_.load_constant(std::sqrt(2 / std::numbers::pi))));
    }
    /// `odd` is from -1 to 1.
    static S gate(const S& x, const S& odd) { return x * S(0.5) * (S(1) + odd); }

    const BoundedMath<S>& math_;
    Arithmetic relaxed_arithmetic_;
};

}  // namespace

template <class S>
Tensor<S> apply_binary(std::string_view name, const Tensor<S>& a, const Tensor<S>& b, const BoundedMath<S>& math) {
    const Formulas<S> formulas(math);
    const auto formula = formulas.find_formula(name);
    Tensor<S> y(broadcast_shapes(a.shape, b.shape).value_or(a.shape));
    for (Index index = 0; index < y.size(); ++index) {
        y[index] = formula(get_broadcast(a, y.shape, index), get_broadcast(b, y.shape, index));
    }
    return y;
}

template <class S>
Tensor<S> apply_unary(std::string_view name, const Tensor<S>& x, const BoundedMath<S>& math) {
    return apply_binary(name, x, Tensor<S>({1}), math);
}

#define CLVET_INSTANTIATE(S)                                                                   \
    template Tensor<S> apply_unary(std::string_view, const Tensor<S>&, const BoundedMath<S>&); \
    template Tensor<S> apply_binary(std::string_view, const Tensor<S>&, const Tensor<S>&, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
