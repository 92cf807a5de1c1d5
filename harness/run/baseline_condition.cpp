#include "harness/run/baseline_condition.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "harness/contract/expression.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr int max_alternatives = 4;
constexpr Index max_samples_per_outcome = 1500;
/// Log-likelihood ratios. The best of about a thousand unrelated predicates rarely reaches the first. The second
/// suffices for a predicate that keeps every failure and excludes most passes, so that small runs give conditions too.
constexpr double min_gain = 8;
constexpr double min_gain_if_necessary = 3;

/// An integer function of a case.
struct ConditionTerm {
    std::string text;
    std::function<Index(const Case&)> evaluate;
    double penalty = 0;                ///< Subtracted from the gain, so that simple terms are preferred.
    const FieldInfo* field = nullptr;  ///< If the term is a field, which may have labels.
    std::string right_operand{};       ///< If set, `evaluate` gives `text` minus this, and is compared with 0 only.
};

enum class Comparator : std::uint8_t { at_least, at_most, equal, not_equal, greater, less };
constexpr std::array comparator_symbols{">=", "<=", "==", "!=", ">", "<"};

bool compare_values(Comparator comparator, Index left, Index right) {
    return std::array{left >= right, left <= right, left == right, left != right, (left > right), (left < right)}.at(
        std::to_underlying(comparator));
}

struct CasePredicate {
    const ConditionTerm* term;
    Comparator comparator;
    Index constant;

    bool operator()(const Case& c) const { return compare_values(comparator, term->evaluate(c), constant); }

    [[nodiscard]] std::string format_expression() const {
        const std::string value = term->field == nullptr ? std::to_string(constant) : term->field->show(constant);
        return format_text("{} {} {}", term->text, comparator_symbols.at(std::to_underlying(comparator)),
                           term->right_operand.empty() ? value : term->right_operand);
    }
};

using Conjunction = std::vector<CasePredicate>;

bool satisfies_all(const Conjunction& conjunction, const Case& c) {
    return std::ranges::all_of(conjunction, [&](const CasePredicate& predicate) { return predicate(c); });
}

struct OutcomeCounts {
    Index failures = 0;
    Index passes = 0;

    OutcomeCounts operator+(OutcomeCounts other) const { return {failures + other.failures, passes + other.passes}; }
    OutcomeCounts operator-(OutcomeCounts other) const { return {failures - other.failures, passes - other.passes}; }

    /// Under the failure rate that fits these counts best.
    [[nodiscard]] double compute_log_likelihood() const {
        const auto compute_term = [](double count) { return count > 0 ? count * std::log(count) : 0; };
        return compute_term(failures) + compute_term(passes) - compute_term(failures + passes);
    }
};

std::vector<ConditionTerm> list_condition_terms(const Contract& contract) {
    const std::vector<FieldInfo>& fields = contract.fields();
    std::vector<ConditionTerm> terms;
    std::vector<Field> sizes;
    for (int slot = 0; slot < std::ssize(fields); ++slot) {
        const FieldInfo& info = fields[slot];
        terms.push_back({info.name, [slot](const Case& c) { return c.values[slot]; }, info.groups ? 0 : 0.25, &info});
        if (info.labels.empty() && !(info.derived && info.groups)) {
            sizes.push_back({slot});
        }
    }
    for (const Field a : sizes) {
        const FieldInfo& left = fields[a.slot];
        for (const Index modulus : {2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128, 256}) {
            terms.push_back({format_text("mod({}, {})", left.name, modulus),
                             [=](const Case& c) { return (c[a] % modulus + modulus) % modulus; }, 1});
        }
        for (const Field b : sizes) {
            const FieldInfo& right = fields[b.slot];
            if (a.slot < b.slot) {
                terms.push_back({left.name, [=](const Case& c) { return c[a] - c[b]; }, 1, nullptr, right.name});
            }
            if (a.slot < b.slot && !left.derived && !right.derived) {
                terms.push_back({left.name + " * " + right.name, [=](const Case& c) { return c[a] * c[b]; }, 2});
            }
            if (a.slot != b.slot && left.low >= 0 && right.low > 0 && !right.derived) {
                terms.push_back(
                    {format_text("mod({}, {})", left.name, right.name), [=](const Case& c) { return c[a] % c[b]; }, 2});
            }
        }
    }
    return terms;
}

/// The log-likelihood ratio of splitting `total` into `kept` and the rest; 0 if that is insignificant, or does not
/// raise the failure rate.
double compute_split_gain(OutcomeCounts total, OutcomeCounts kept) {
    if (kept.failures * total.passes <= total.failures * kept.passes) {
        return 0;
    }
    const double gain =
        kept.compute_log_likelihood() + (total - kept).compute_log_likelihood() - total.compute_log_likelihood();
    const bool is_necessary = kept.failures == total.failures && 2 * kept.passes <= total.passes;
    return gain >= (is_necessary ? min_gain_if_necessary : min_gain) ? gain : 0;
}

/// Each predicate on `term`, with the counts of the samples that satisfy it.
std::vector<std::pair<CasePredicate, OutcomeCounts>> list_splits(const ConditionTerm& term,
                                                                 std::span<const Sample> samples, OutcomeCounts total) {
    const bool is_difference = !term.right_operand.empty();
    std::map<Index, OutcomeCounts> histogram;
    for (const Sample& sample : samples) {
        OutcomeCounts& counts = histogram[term.evaluate(sample.c)];
        ++(sample.failed ? counts.failures : counts.passes);
    }
    if (is_difference) {
        histogram.try_emplace(0);
    }
    std::vector<std::pair<CasePredicate, OutcomeCounts>> splits;
    const auto add_split = [&](Comparator comparator, Index constant, OutcomeCounts kept) {
        if (!is_difference || constant == 0) {
            splits.emplace_back(CasePredicate{&term, comparator, constant}, kept);
        }
    };
    for (OutcomeCounts below; const auto& [value, counts] : histogram) {
        // Ties go to the first split: a threshold also covers sizes that were not drawn.
        if (term.field == nullptr || term.field->labels.empty()) {
            add_split(Comparator::at_least, value, total - below);
            add_split(Comparator::at_most, value, below + counts);
        }
        add_split(Comparator::equal, value, counts);
        add_split(Comparator::not_equal, value, total - counts);
        if (is_difference) {
            add_split(Comparator::greater, value, total - below - counts);
            add_split(Comparator::less, value, below);
        }
        below = below + counts;
    }
    return splits;
}

/// The predicate that is true for `seed` and best separates failures from passes.
std::optional<CasePredicate> find_best_predicate(std::span<const ConditionTerm> terms, const Case& seed,
                                                 std::span<const Sample> samples) {
    const Index failure_count = std::ranges::count(samples, true, &Sample::failed);
    const OutcomeCounts total{failure_count, std::ssize(samples) - failure_count};
    std::optional<CasePredicate> best;
    double best_score = 0;
    for (const ConditionTerm& term : terms) {
        for (const auto& [predicate, kept] : list_splits(term, samples, total)) {
            const double score = compute_split_gain(total, kept) - term.penalty;
            if (score > best_score && predicate(seed)) {
                best_score = score;
                best = predicate;
            }
        }
    }
    return best;
}

/// Adds predicates while one is significant, then removes those that later ones have made redundant.
Conjunction learn_conjunction(std::span<const ConditionTerm> terms, const Case& seed,
                              const std::vector<Sample>& samples) {
    Conjunction conjunction;
    std::vector<Sample> covered = samples;
    while (const auto predicate = find_best_predicate(terms, seed, covered)) {
        conjunction.push_back(*predicate);
        std::erase_if(covered, [&](const Sample& sample) { return !(*predicate)(sample.c); });
    }
    const auto count_passes = [&](const Conjunction& candidate) {
        return std::ranges::count_if(
            samples, [&](const Sample& sample) { return !sample.failed && satisfies_all(candidate, sample.c); });
    };
    for (Index index = std::ssize(conjunction) - 1; index >= 0; --index) {
        Conjunction shorter = conjunction;
        shorter.erase(shorter.begin() + index);
        if (count_passes(shorter) == count_passes(conjunction)) {
            conjunction = std::move(shorter);
        }
    }
    return conjunction;
}

Expression parse_condition(const Contract& contract, const std::string& condition) {
    return {condition.empty() ? "1" : condition, contract.fields()};
}

/// The witness, then evenly spaced samples of its class.
std::vector<Sample> select_training_samples(const Expression& failure_class, const Case& witness,
                                            std::span<const Sample> samples) {
    std::vector<Sample> selected{{witness, true}};
    for (const bool failed : {true, false}) {
        const auto is_candidate = [&](const Sample& sample) {
            return sample.failed == failed && failure_class(sample.c) != 0;
        };
        const Index stride = std::ranges::count_if(samples, is_candidate) / max_samples_per_outcome + 1;
        Index index = 0;
        std::ranges::copy_if(samples, std::back_inserter(selected),
                             [&](const Sample& sample) { return is_candidate(sample) && index++ % stride == 0; });
    }
    return selected;
}

}  // namespace

std::string learn_baseline_condition(const Contract& contract, const Case& witness, const std::string& class_condition,
                                     std::span<const Sample> samples) {
    const std::vector<ConditionTerm> terms = list_condition_terms(contract);
    std::vector<Sample> uncovered =
        select_training_samples(parse_condition(contract, class_condition), witness, samples);
    std::vector<std::string> alternatives;
    // Failures come first in `uncovered`, so each alternative starts from a failure that the earlier ones miss.
    while (std::ssize(alternatives) < max_alternatives && !uncovered.empty() && uncovered.front().failed) {
        const Conjunction conjunction = learn_conjunction(terms, uncovered.front().c, uncovered);
        if (conjunction.empty()) {
            break;
        }
        std::vector<std::string> operands;
        std::ranges::transform(conjunction, std::back_inserter(operands), &CasePredicate::format_expression);
        alternatives.push_back(join_strings(operands, " && "));
        std::erase_if(uncovered, [&](const Sample& sample) { return satisfies_all(conjunction, sample.c); });
    }
    const std::string learned = join_strings(alternatives, " || ");
    if (class_condition.empty() || learned.empty()) {
        return class_condition + learned;
    }
    return class_condition + " && " + (alternatives.size() > 1 ? "(" + learned + ")" : learned);
}

Index count_covered_passes(const Contract& contract, const std::string& condition, std::span<const Sample> samples) {
    const Expression expression = parse_condition(contract, condition);
    return std::ranges::count_if(samples,
                                 [&](const Sample& sample) { return !sample.failed && expression(sample.c) != 0; });
}

}  // namespace clvet
