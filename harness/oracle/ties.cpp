#include "harness/oracle/ties.hpp"

#include <ranges>

#include "harness/contract/layout.hpp"

namespace clvet {
namespace {

/// Calls `visit(get_key, positions)` for each row along `axis`, with the positions of its checked indices.
template <class Visit>
void for_each_ranked_row(const Reals& keys, int axis, const ExpectedOutput& expected, const Visit& visit) {
    const Index key_count = keys.shape[axis];
    const Index stride = Layout::dense(keys.shape).axes[axis].stride;
    const Index row_count = keys.size() / key_count;
    const Index rank_count = expected.value.size() / row_count;
    std::vector<Index> positions;
    for (Index row = 0; row < row_count; ++row) {
        const auto get_position = [&](Index index, Index extent) {
            return (row / stride * extent + index) * stride + row % stride;
        };
        positions.clear();
        for (Index rank = 0; rank < rank_count; ++rank) {
            if (expected.get_state(get_position(rank, rank_count)) == ElementState::checked) {
                positions.push_back(get_position(rank, rank_count));
            }
        }
        visit([&](Index index) { return keys[get_position(index, key_count)]; }, positions);
    }
}

}  // namespace

void adopt_order_of_ties(const Reals& keys, int axis, const Reals& actual, ExpectedOutput& expected) {
    const Index key_count = keys.shape[axis];
    std::vector<bool> is_taken;
    for_each_ranked_row(keys, axis, expected, [&](const auto& get_key, const std::vector<Index>& positions) {
        is_taken.assign(key_count, false);
        for (const Index position : positions) {
            const auto first_choice = static_cast<Index>(expected.value[position]);
            const auto is_valid = [&](Index index) {
                return !is_taken[index] && get_key(index) == get_key(first_choice);
            };
            const bool is_index = actual[position] >= 0 && actual[position] < static_cast<double>(key_count);
            Index index = is_index && is_valid(static_cast<Index>(actual[position]))
                              ? static_cast<Index>(actual[position])
                              : first_choice;
            for (Index other = 0; !is_valid(index) && other < key_count; ++other) {
                index = is_valid(other) ? other : index;
            }
            is_taken[index] = true;
            expected.value[position] = static_cast<double>(index);
        }
    });
}

void unspecify_ties(const Reals& keys, int axis, ExpectedOutput& expected) {
    for_each_ranked_row(keys, axis, expected, [&](const auto& get_key, const std::vector<Index>& positions) {
        for (const Index position : positions) {
            const double key = get_key(static_cast<Index>(expected.value[position]));
            if (std::ranges::count(std::views::iota(Index{0}, keys.shape[axis]), key, get_key) > 1) {
                expected.set_state(position, ElementState::unspecified);
            }
        }
    });
}

}  // namespace clvet
