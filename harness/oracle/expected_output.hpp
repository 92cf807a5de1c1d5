#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "harness/contract/contract.hpp"
#include "harness/oracle/input_generator.hpp"

namespace clvet {

enum class ElementState : std::uint8_t {
    checked,      ///< It must lie within its bound. NaN and infinity are accepted only if they are the expected value.
    preserved,    ///< The kernel must not write it.
    unspecified,  ///< A correct kernel may write any value, NaN and infinity included.
};

/// What one output must hold after a launch.
struct ExpectedOutput {
    Reals value;
    std::vector<double> bound;          ///< Empty if every bound is 0.
    std::vector<ElementState> state{};  ///< Empty if every element is checked.
    bool may_have_checked_nan = true;   ///< If false, every NaN in `value` belongs to a preserved element.
    bool keeps_negative_zero = false;   ///< An expected -0 is a copy, and +0 is wrong for it.

    [[nodiscard]] double get_bound(Index index) const { return bound.empty() ? 0 : bound[index]; }
    [[nodiscard]] ElementState get_state(Index index) const {
        return state.empty() ? ElementState::checked : state[index];
    }
    [[nodiscard]] bool is_preserved(Index index) const { return get_state(index) == ElementState::preserved; }

    /// For a state other than `checked`.
    [[nodiscard]] Index count_state(ElementState counted_state) const {
        // A tensor has at most 2^27 elements, and a narrow counter is vectorised better.
        int count = 0;
        for (const ElementState element_state : state) {
            count += element_state == counted_state;
        }
        return count;
    }

    void set_state(Index index, ElementState new_state) {
        state.resize(value.size(), ElementState::checked);
        state[index] = new_state;
    }

    /// Drivers differ in the sign of a computed zero. Accepts any value of a preserved element.
    [[nodiscard]] bool accepts(Index index, double actual) const {
        if (get_state(index) != ElementState::checked) {
            return true;
        }
        if (actual == value[index]) {
            return !keeps_negative_zero || std::signbit(actual) || !std::signbit(value[index]);
        }
        return std::isfinite(actual) ? std::abs(actual - value[index]) <= get_bound(index)
                                     : std::isnan(actual) && std::isnan(value[index]);
    }

    template <class Archive>
    void serialize(Archive& archive) {
        archive(value, bound, state, may_have_checked_nan, keeps_negative_zero);
    }
};

/// The operands of one launch, and its expected outputs.
struct TestVector {
    Operands operands;  ///< The logical inputs, then what the host prepares from them.
    std::vector<ExpectedOutput> expected;
    /// False if `expected` was computed on plain doubles, assuming that nothing rounds. That is enough to pass a
    /// kernel. Before one fails, the tracked reference must agree.
    bool proven = true;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(operands, expected, proven);
    }
};

/// Whether `draw_test_vector` computes bounds, and so uses its `arithmetic`.
bool needs_bounds(const Problem& problem, Data data);

/// Runs the tracked reference, which gives a sound bound for any data: 0 wherever no step can round.
std::vector<ExpectedOutput> compute_expected_outputs(const KernelContract& contract, const Case& c,
                                                     const Problem& problem, const Operands& operands,
                                                     const Arithmetic& arithmetic);

/// For given logical inputs. A kernel that only copies needs no bounds.
TestVector make_test_vector(const KernelContract& contract, const Case& c, const Problem& problem, Operands inputs,
                            const Arithmetic& arithmetic);

/// Draws one round, and draws again while its outputs are mostly zero, clamped or without a finite bound.
TestVector draw_test_vector(const KernelContract& contract, const Case& c, const Problem& problem,
                            const InputGenerator& input_generator, Index round, const Arithmetic& arithmetic);

}  // namespace clvet
