#pragma once

#include "harness/oracle/fill_parameters.hpp"

namespace clvet {

/// Draws the logical inputs of one case. A case has several rounds where its sums are too long for one launch.
class InputGenerator {
public:
    InputGenerator(const Problem& problem, Data data);

    [[nodiscard]] Index get_round_count() const { return rounds_; }
    /// Another `attempt` gives other values with the same mask.
    [[nodiscard]] Operands draw(Index round, int attempt) const;

private:
    const Problem& problem_;
    Data requested_data_;
    Data data_;  ///< What is drawn before edge values replace some of it.
    FillParameters parameters_;
    Index rounds_;
};

/// The values of input number `input_index`, which has a range. Each element of `seeds` selects one.
Reals map_to_range(const Input& input, std::size_t input_index, Data data, const Operand& seeds);

}  // namespace clvet
