#include "harness/oracle/compare.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "harness/oracle/pattern.hpp"
#include "harness/support/text.hpp"
#include "reference/vectorised.hpp"

namespace clvet {
namespace {

/// Whether a vectorised loop shows that `count` elements from `first` on are right, with an error of at most
/// `error_share` of their bounds.
template <class T, class Stride>
bool passes_quickly(const ExpectedOutput& expected, Index first, const T* actual, Index count, Stride stride,
                    double error_share) {
    const double* const values = expected.value.values.data() + first;
    const auto are_all_accepted = [&](const auto& is_accepted) {
        Index rejected_count = 0;
        for (Index i = 0; i < count; ++i) {
            rejected_count += is_accepted(i, static_cast<double>(actual[i * stride]), values[i]) ? 0 : 1;
        }
        return rejected_count == 0;
    };
    if (!expected.bound.empty()) {
        const double* const bounds = expected.bound.data() + first;
        return !expected.keeps_negative_zero && are_all_accepted([=](Index i, double element, double value) {
            return std::abs(element - value) <= error_share * bounds[i];
        });
    }
    if (!expected.may_have_checked_nan && !expected.keeps_negative_zero) {
        return are_all_accepted(
            [](Index, double element, double value) { return (std::isnan(value) ? 0 : element - value) == 0; });
    }
    return are_all_accepted([](Index, double element, double value) {
        const auto expected_bits = std::bit_cast<std::uint64_t>(value);
        return expected_bits == std::bit_cast<std::uint64_t>(is_untouched(value) ? value : element);
    });
}

template <class T>
void compare_elements(const Argument& argument, const ExpectedOutput& expected, const T* before, const T* after,
                      OutputComparison& comparison) {
    const double* const values = expected.value.values.data();
    const auto compare_element = [&] [[gnu::noinline]] (Index offset, Index index) {
        const auto actual = static_cast<double>(after[offset]);
        if (!expected.accepts(index, actual)) {
            // A NaN canary equals nothing: the kernel may have computed the NaN from it.
            const bool is_unwritten = argument.operand < 0 && actual == static_cast<double>(before[offset]);
            (is_unwritten ? comparison.unwritten : comparison.wrong).push_back(index);
        } else if (expected.get_bound(index) > 0 && expected.get_state(index) == ElementState::checked) {
            comparison.coverage.error_share =
                std::max(comparison.coverage.error_share, std::abs(actual - values[index]) / expected.bound[index]);
        }
    };
    constexpr Index max_block_size = 64;
    Index index = 0;
    for_each_vectorised_run<T>(argument.layout, [&](Index offset, Index count, auto stride) {
        for (const Index end = index + count; index < end;) {
            const Index size = std::min(max_block_size, end - index);
            if (!passes_quickly(expected, index, after + offset, size, stride, comparison.coverage.error_share)) {
                for (Index i = 0; i < size; ++i) {
                    compare_element(offset + i * stride, index + i);
                }
            }
            index += size;
            offset += size * stride;
        }
    });
}

double read_element(const Argument& argument, const Region& region, Index offset) {
    return visit_element_type(argument.type,
                              [&]<class T>(T) { return static_cast<double>(region.elements<T>()[offset]); });
}

/// Copies the elements that the kernel must or may write from `after` to `before`.
template <class T>
void copy_writable_elements(const Argument& argument, const ExpectedOutput& expected, T* before, const T* after) {
    std::vector<std::pair<Index, T>> preserved;
    if (argument.margin && !expected.state.empty()) {
        Index index = 0;
        argument.layout.for_each([&](Index offset) {
            if (expected.is_preserved(index++)) {
                preserved.emplace_back(offset, before[offset]);
            }
        });
    }
    if (argument.margin || expected.state.empty()) {
        argument.margin.value_or(argument.layout).for_each([=](Index offset) { before[offset] = after[offset]; });
    } else {
        const ElementState* state = expected.state.data();
        for_each_vectorised_run<T>(argument.layout, [&](Index offset, Index count, auto stride) {
            // Local copies, so that the loop is vectorised.
            T* __restrict const target = before + offset;
            const T* const source = after + offset;
            const ElementState* const states = std::exchange(state, state + count);
            for (Index i = 0; i < count; ++i) {
                const T old_value = target[i * stride];
                const T new_value = source[i * stride];
                target[i * stride] = states[i] == ElementState::preserved ? old_value : new_value;
            }
        });
    }
    for (const auto& [offset, value] : preserved) {
        before[offset] = value;
    }
}

ValueCoverage make_coverage(Index checked_count, Index written_count, int output_index) {
    const std::uint64_t is_checked = checked_count > 0 || written_count == 0 ? 1 : 0;
    return {.checked_elements = checked_count,
            .unchecked_elements = written_count - checked_count,
            .checked_outputs = is_checked << static_cast<unsigned>(output_index)};
}

}  // namespace

ValueCoverage measure_coverage(const ExpectedOutput& expected, int output_index) {
    const Index written_count = expected.value.size() - expected.count_state(ElementState::preserved);
    if (expected.bound.empty()) {
        return make_coverage(written_count - expected.count_state(ElementState::unspecified), written_count,
                             output_index);
    }
    // Usually every bound excludes zero, which a vectorised loop detects quickly.
    const Index exclusive_count = call_vectorised([&] {
        Index count = 0;
        for (Index i = 0; i < expected.value.size(); ++i) {
            count += std::abs(expected.value[i]) > expected.bound[i] ? 1 : 0;
        }
        return count;
    });
    if (exclusive_count == expected.value.size() && expected.state.empty()) {
        return make_coverage(written_count, written_count, output_index);
    }
    // The mean magnitude that the bounds guarantee. It is 0 if an output of zeros would pass.
    double scale = 0;
    const double weight = 1 / static_cast<double>(written_count);
    Index exact_count = 0;
    Index checked_count = 0;
    std::vector<double> undecided_bounds;  // Of the elements for which 0 would pass.
    for (Index i = 0; i < expected.value.size(); ++i) {
        if (expected.get_state(i) != ElementState::checked) {
            continue;
        }
        const double size = std::abs(expected.value[i]);
        exact_count += expected.bound[i] == 0;
        if (size != 0 && !(size <= expected.bound[i])) {
            // In this order, the minimum of a NaN is the finite operand.
            scale += std::min(std::numeric_limits<double>::max(), size) * weight;
            ++checked_count;
        } else {
            undecided_bounds.push_back(expected.bound[i]);
        }
    }
    checked_count += std::ranges::count_if(undecided_bounds, [&](double bound) { return bound < scale; });
    return make_coverage(exact_count == written_count ? written_count : checked_count, written_count, output_index);
}

OutputComparison compare_values(const Argument& argument, const ExpectedOutput& expected, const Region& before,
                                const Region& after) {
    if (expected.value.size() != count_elements(argument.layout.shape())) {
        throw std::logic_error(format_text("the layout of {} does not match the reference's result", argument.name));
    }
    OutputComparison comparison{.wrong = {}, .unwritten = {}, .coverage = measure_coverage(expected, argument.result)};
    visit_element_type(argument.type, [&]<class T>(T) {
        compare_elements(argument, expected, before.elements<T>(), after.elements<T>(), comparison);
    });
    return comparison;
}

void record_comparison(const OutputComparison& comparison, const Argument& argument, const Output& output,
                       const ExpectedOutput& expected, const Region& after, CaseResult& result) {
    const auto record_fault = [&](Kind kind, const std::vector<Index>& indices) {
        if (indices.empty()) {
            return;
        }
        const auto get_actual = [&, shape = argument.layout.shape()](Index index) {
            return read_element(argument, after, argument.layout.offset(get_coordinates(shape, index)));
        };
        const Index first = indices.front();
        const double bound = expected.get_bound(first);
        Fault fault;
        fault.signature = {kind, std::string(argument.name)};
        fault.message = format_text(
            "{} {}, expected {} {}; {} of {} elements: {}", describe_position(output, first),
            kind == Kind::unwritten ? "was not written" : "is " + format_element(get_actual(first), argument.type),
            format_element(expected.value[first], argument.type),
            bound == 0 ? "exactly" : format_text("within {:.3g}", bound), indices.size(), expected.value.size(),
            describe_pattern(output, indices));
        fault.picture = draw_picture(output, indices);
        for (const Index index : indices) {
            const double error =
                std::abs(get_actual(index) - expected.value[index]) / (1 + std::abs(expected.value[index]));
            fault.relative_error = std::max(fault.relative_error, std::isnan(error) ? HUGE_VAL : error);
        }
        result.add_fault(std::move(fault));
    };
    result.coverage.add(comparison.coverage);
    record_fault(Kind::wrong_value, comparison.wrong);
    record_fault(Kind::unwritten, comparison.unwritten);
}

void compare_normwise(const Output& output, const Reals& expected, double bound, const Reals& actual,
                      CaseResult& result) {
    const bool can_fail = bound == 0 || bound < compute_distance(expected, Reals(expected.shape));
    ValueCoverage coverage = make_coverage(can_fail ? expected.size() : 0, expected.size(), 0);
    const double error = compute_distance(expected, actual);
    if (std::isfinite(error) && error <= bound) {
        coverage.error_share = error == 0 ? 0 : error / bound;
    } else {
        result.add_fault(
            {{Kind::wrong_value, std::string(output.name)},
             format_text("each stage is right, but the whole errs by {:.3g} in the 2-norm, over its bound of {:.3g}",
                         error, bound)});
    }
    result.coverage.add(coverage);
}

void accept_writes(const Argument& view, const ExpectedOutput* expected, const Region& before, const Region& after) {
    if (view.is_scratch) {
        std::copy_n(after.elements<std::byte>(), view.bytes(), before.elements<std::byte>());
    } else if (expected != nullptr) {
        visit_element_type(view.type, [&]<class T>(T) {
            copy_writable_elements(view, *expected, before.elements<T>(), after.elements<T>());
        });
    }
}

std::optional<Fault> find_out_of_bounds_write(const Argument& argument, const Region& before, const Region& after) {
    if (std::memcmp(before.bytes.data(), after.bytes.data(), after.bytes.size()) == 0) {
        return std::nullopt;
    }
    const Index size = get_traits(argument.type).bytes;
    const Index byte =
        (std::ranges::mismatch(before.bytes, after.bytes).in1 - before.bytes.begin()) / size * size - after.lead;
    std::string_view rule;
    if (byte >= 0 && byte < argument.bytes()) {
        rule = argument.is_writable() ? "; that element must stay untouched" : "; that argument is an input";
    }
    std::string message =
        format_text("writes {} to {}{}", format_element(read_element(argument, after, byte / size), argument.type),
                    describe_element(argument, byte), rule);
    return Fault{{Kind::out_of_bounds, std::string(argument.name)}, std::move(message)};
}

std::string describe_element(const Argument& argument, Index byte_offset) {
    const Index size = get_traits(argument.type).bytes;
    const Index element = (byte_offset - (byte_offset < 0 ? size - 1 : 0)) / size;
    return format_text("element {} of {}, which has {}", element, argument.name, argument.layout.size);
}

std::string format_element(double value, Type type) {
    if (std::isnan(value)) {
        return "NaN";
    }
    return type == Type::f16 || type == Type::f32 ? format_text("{}", static_cast<float>(value))
                                                  : format_text("{}", value);
}

}  // namespace clvet
