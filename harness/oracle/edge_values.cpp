#include "harness/oracle/edge_values.hpp"

#include <ranges>
#include <unordered_map>

namespace clvet {
namespace {

/// Draws the edge values of one input.
class EdgeValueGenerator {
public:
    EdgeValueGenerator(const Input& input, SplitMix64& random, Reals& tensor)
        : input_(input), random_(random), values_(tensor.values), row_length_(tensor.shape[tensor.shape.rank() - 1]) {}

    /// Both ends, small magnitudes and every bit.
    void fill_whole_range(ValueRange range) {
        for (double& value : values_) {
            const Index choice = random_.between(0, 7);
            const double drawn = draw_uniform(range);
            if (choice == 0) {
                value = draw_end(range);
            } else {
                const Index divisor = Index{1} << static_cast<unsigned>(
                                          choice > 2 ? 0 : draw_index(std::min(get_traits(input_.type).digits, 53)));
                const Index quotient = static_cast<Index>(drawn) / divisor;
                value = static_cast<double>(quotient);
            }
        }
    }

    void fill_extremes(ValueRange range) {
        const double end = draw_end(range);
        const double other_end = end == range.low ? range.high : range.low;
        switch (draw_index(8)) {
            case 0:
            case 1:
                std::ranges::fill(values_, end);
                break;
            case 2:
                std::ranges::fill(values_, draw_uniform(range));
                break;
            case 3:
                std::ranges::generate(values_, [&] { return draw_end(range); });
                break;
            case 4:
                // One outlier in each row.
                std::ranges::fill(values_, end);
                for_each_row([&](std::span<double> row) { row[draw_index(row_length_)] = other_end; });
                break;
            case 5: {
                // Values that differ little and are far from zero.
                const double near_end = std::lerp(end, other_end, 1 / power_of_two(4 + draw_index(7)));
                const auto [low, high] = std::minmax(end, near_end);
                std::ranges::generate(values_, [&] { return draw_uniform({low, high}); });
                break;
            }
            case 6:
                for_each_row([&](std::span<double> row) {
                    std::ranges::sort(row, {}, [&](double value) { return end < other_end ? value : -value; });
                });
                break;
            default:
                break;
        }
    }

    /// Puts `special_values` at random positions, or at the front or the back of each row, as masks have them.
    void insert_values(std::span<const double> special_values, int pattern_count) {
        const int pattern = draw_index(pattern_count);
        const Index odds = Index{2} << static_cast<unsigned>(draw_index(3));
        for_each_row([&](std::span<double> row) {
            const Index boundary = random_.between(0, row_length_);
            for (Index i = 0; i < row_length_; ++i) {
                if (pattern == 0 ? random_.between(1, odds) == 1 : (i < boundary) == (pattern == 1)) {
                    row[i] = round_value(special_values[draw_index(std::ssize(special_values))]);
                }
            }
        });
    }

    /// Only the special values may be infinite.
    void clamp_overflows() {
        const TypeTraits& traits = get_traits(input_.type);
        std::ranges::for_each(values_,
                              [&](double& value) { value = std::clamp(value, traits.lowest, traits.largest); });
    }

    void draw_unit_scalar() {
        const double value = draw_index(3);
        const ValueRange range = input_.range.value_or(ValueRange{0, 1});
        values_[0] = value <= 1 && value >= range.low && value <= range.high ? value : values_[0];
    }

    /// A Fisher-Yates shuffle that stores only the entries that moved, since the range may be far longer than a row.
    void fill_distinct(ValueRange range) {
        const auto [low, high] = get_integer_range(range);
        for_each_row([&](std::span<double> row) {
            std::unordered_map<Index, Index> moved;
            for (Index next = low; double& value : row) {
                const Index chosen = random_.between(next, high);
                const Index replacement = moved.try_emplace(next, next).first->second;
                value =
                    static_cast<double>(std::exchange(moved.try_emplace(chosen, chosen).first->second, replacement));
                ++next;
            }
        });
    }

private:
    static std::pair<Index, Index> get_integer_range(ValueRange range) {
        return {std::llround(std::ceil(range.low)), std::llround(std::floor(range.high))};
    }

    int draw_index(Index count) { return static_cast<int>(random_.between(0, count - 1)); }

    /// Unlike `round_to`, keeps the sign of zero.
    [[nodiscard]] double round_value(double value) const {
        return is_floating(input_.type) && value != 0 ? round_to(input_.type, value) : value;
    }

    double draw_end(ValueRange range) {
        const bool is_low = draw_index(2) == 0;
        if (is_floating(input_.type)) {
            return round_value(is_low ? range.low : range.high);
        }
        return static_cast<double>(is_low ? get_integer_range(range).first : get_integer_range(range).second);
    }

    double draw_uniform(ValueRange range) {
        if (is_floating(input_.type)) {
            return round_value(std::lerp(range.low, range.high, static_cast<double>(random_.next() >> 11U) * 0x1p-53));
        }
        const auto [low, high] = get_integer_range(range);
        return static_cast<double>(random_.between(low, std::max(low, high)));
    }

    template <class Visit>
    void for_each_row(const Visit& visit) {
        for (std::size_t first = 0; first < values_.size(); first += row_length_) {
            visit(values_.subspan(first, row_length_));
        }
    }

    const Input& input_;
    SplitMix64& random_;
    std::span<double> values_;
    Index row_length_;
};

/// The range as the input's type holds it.
ValueRange round_range(ValueRange range, Type type) {
    return is_floating(type) ? ValueRange{round_to(type, range.low), round_to(type, range.high)}
                             : ValueRange{std::ceil(range.low), std::floor(range.high)};
}

}  // namespace

Data get_base_data(Data data) {
    if (data.has_edge_values()) {
        data.fill = data.fill == Fill::special ? Fill::exact : Fill::bounded;
    }
    return data;
}

bool has_edge_values(const Problem& problem, Fill fill) {
    return std::ranges::any_of(std::views::iota(0UZ, problem.inputs.size()), [&](std::size_t index) {
        const Input& input = problem.inputs[index];
        return input.is_scalar ||
               (fill == Fill::extreme ? input.range.has_value()
                                      : input.whole_range || input.is_old_content || problem.carries_non_finite(index));
    });
}

void add_edge_values(const Problem& problem, Data data, SplitMix64& random, Operands& operands) {
    for (std::size_t index = 0; index < problem.inputs.size(); ++index) {
        const Input& input = problem.inputs[index];
        auto* const tensor = std::get_if<Reals>(&operands[index]);
        if (tensor == nullptr || tensor->shape.rank() == 0) {
            continue;
        }
        EdgeValueGenerator generator(input, random, *tensor);
        if (input.is_distinct) {
            generator.fill_distinct(input.range.value_or(ValueRange{}));
            continue;
        }
        if (data.has_edge_values() && input.whole_range) {
            generator.fill_whole_range(*input.whole_range);
        }
        if (data.fill == Fill::extreme && input.range) {
            generator.fill_extremes(round_range(input.whole_range.value_or(*input.range), input.type));
        }
        if (data.has_edge_values() && input.is_scalar) {
            generator.draw_unit_scalar();
        } else if (data.fill == Fill::special && problem.carries_non_finite(index)) {
            generator.insert_values(std::array<double, 5>{NAN, HUGE_VAL, -HUGE_VAL, -0.0, 0.0}, 1);
        }
        if (!input.special_values.empty()) {
            if (data.fill == Fill::large) {
                generator.clamp_overflows();
            }
            // A fifth of the cases have none, so that a failure that needs none shrinks to a case without them.
            if (data.seed % 5 != 0) {
                generator.insert_values(input.special_values, 3);
            }
        }
    }
}

}  // namespace clvet
