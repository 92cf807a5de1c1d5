#include "harness/commands/golden/difference.hpp"

#include <map>
#include <set>

#include "harness/contract/case_line.hpp"
#include "harness/oracle/compare.hpp"
#include "harness/oracle/pattern.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Counts the type's values from zero.
Index get_ordinal(Type type, double value) {
    const double size = std::abs(value);
    Index steps = 0;
    if (type == Type::f16) {
        steps = Half(size).bits;
    } else if (type == Type::f32) {
        steps = std::bit_cast<std::int32_t>(static_cast<float>(size));
    } else {
        steps = type == Type::f64 ? std::bit_cast<Index>(size) : static_cast<Index>(std::min(size, 0x1p62));
    }
    return value < 0 ? -steps : steps;
}

/// The files of one kernel in one set.
using GoldenFileList = std::vector<const GoldenFile*>;

/// One kernel's cases in two sets. Two cases are the same one if their lines and inputs are.
class KernelComparison {
public:
    KernelComparison(const GoldenFileList& a, const GoldenFileList& b) : contract_(*a.front()->contract) {
        std::multimap<Case, const StoredCase*> unmatched;
        for (const GoldenFile* recording : b) {
            for (const StoredCase& stored : recording->cases) {
                unmatched.emplace(stored.c, &stored);
            }
        }
        for (const GoldenFile* recording : a) {
            for (const StoredCase& stored : recording->cases) {
                const auto [first, last] = unmatched.equal_range(stored.c);
                const auto match =
                    std::find_if(first, last, [&](const auto& entry) { return entry.second->inputs == stored.inputs; });
                if (match == last) {
                    ++note_counts_["only in A, or with other inputs in B"];
                } else {
                    compare_case(stored, *match->second, recording->device.empty() == b.front()->device.empty());
                    unmatched.erase(match);
                }
            }
        }
        if (!unmatched.empty()) {
            note_counts_["only in B, or with other inputs in A"] = std::ssize(unmatched);
        }
        std::ranges::stable_sort(changes_, std::greater{},
                                 [](const CaseDifference& change) { return change.difference.ulps; });
    }

    [[nodiscard]] bool is_identical() const { return changes_.empty() && note_counts_.empty(); }

    [[nodiscard]] std::string format_summary(std::size_t max_shown) const {
        std::string text = format_text("{:<7} {:<42} ", is_identical() ? "same" : "differs", contract_.name());
        if (changes_.empty()) {
            text += format_text("{} cases agree bit for bit\n", compared_);
        } else {
            const double ulps = changes_.front().difference.ulps;
            text += format_text("{} of {} cases, {}\n", changes_.size(), compared_,
                                ulps == 0 ? "in the sign of zero" : format_text("by up to {:.0f} ulps", ulps));
        }
        for (const auto& [note, cases] : note_counts_) {
            text += format_text("    {} of the cases: {}\n", cases, note);
        }
        for (std::size_t i = 0; i < std::min(max_shown, changes_.size()); ++i) {
            text += format_text("    {}\n      {}\n", changes_[i].difference.show(),
                                format_case_line(contract_, changes_[i].c));
        }
        return text;
    }

private:
    struct CaseDifference {
        Case c;
        Difference difference;
    };

    void compare_case(const StoredCase& a, const StoredCase& b, bool recorded_alike) {
        const Problem problem = contract_.problem(a.c);
        Difference results;
        Difference expected;
        bool bounds_differ = false;
        bool one_observed = false;
        for (std::size_t i = 0; i < a.outputs.size(); ++i) {
            const StoredOutput& x = a.outputs[i];
            const StoredOutput& y = b.outputs[i];
            if (x.expected && y.expected) {
                expected.add(problem.outputs[i], *x.expected, *y.expected);
            }
            bounds_differ = bounds_differ || x.bound != y.bound || x.expected.has_value() != y.expected.has_value();
            one_observed = one_observed || x.observed.has_value() != y.observed.has_value();
            const auto& from = x.observed ? x.observed : x.expected;
            const auto& to = y.observed ? y.observed : y.expected;
            if (from && to) {
                results.add(problem.outputs[i], *from, *to);
            }
        }
        if (expected.elements > 0) {
            ++note_counts_["the expected values differ"];
        }
        if (bounds_differ) {
            ++note_counts_["the bounds differ"];
        }
        if (one_observed && recorded_alike) {
            ++note_counts_["skipped or failed on one side, which is shown by its expected values"];
        }
        if (results.elements > 0) {
            changes_.push_back({a.c, results});
        }
        ++compared_;
    }

    const KernelContract& contract_;
    std::vector<CaseDifference> changes_;
    std::map<std::string, Index> note_counts_;
    Index compared_ = 0;
};

std::string describe_origin(const std::vector<GoldenFile>& set) {
    std::set<std::string> devices;
    for (const GoldenFile& recording : set) {
        devices.insert(recording.device.empty() ? "the reference's values" : recording.device);
    }
    std::string text;
    for (const std::string& device : devices) {
        text += (text.empty() ? "" : "; ") + device;
    }
    return text;
}

}  // namespace

double count_ulps(Type type, double a, double b) {
    if (std::isnan(a) || std::isnan(b)) {
        return std::isnan(a) == std::isnan(b) ? 0 : HUGE_VAL;
    }
    const auto [low, high] = std::minmax({get_ordinal(type, a), get_ordinal(type, b)});
    return static_cast<double>(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
}

void Difference::add(const Output& output, const Reals& a, const Reals& b) {
    Difference own;
    Index worst_index = 0;
    for (Index i = 0; i < a.size(); ++i) {
        const double ulp_distance = count_ulps(output.type, a[i], b[i]);
        if (ulp_distance > 0 || (!std::isnan(a[i]) && std::signbit(a[i]) != std::signbit(b[i]))) {
            worst_index = own.elements++ == 0 || ulp_distance > own.ulps ? i : worst_index;
            own.ulps = std::max(own.ulps, ulp_distance);
        }
    }
    if (own.elements > 0) {
        own.worst =
            format_text("{} was {}, is {}", describe_position(output, worst_index),
                        format_element(a[worst_index], output.type), format_element(b[worst_index], output.type));
        add(own);
    }
}

void Difference::add(const Difference& other) {
    if (elements == 0 || other.ulps > ulps) {
        ulps = other.ulps;
        worst = other.worst;
    }
    elements += other.elements;
}

std::string Difference::show() const {
    return format_text(
        "{} element{}, {}: {}", elements, elements == 1 ? "" : "s",
        ulps == 0 ? "in the sign of zero" : format_text("by up to {:.0f} ulp{}", ulps, ulps == 1 ? "" : "s"), worst);
}

Comparison compare_golden_files(const std::vector<GoldenFile>& a, const std::vector<GoldenFile>& b,
                                std::size_t max_shown) {
    std::map<std::string, std::pair<GoldenFileList, GoldenFileList>> kernels;
    for (const GoldenFile& recording : a) {
        kernels[recording.contract->name()].first.push_back(&recording);
    }
    for (const GoldenFile& recording : b) {
        kernels[recording.contract->name()].second.push_back(&recording);
    }
    std::string text = format_text("A: {}\nB: {}\n\n", describe_origin(a), describe_origin(b));
    Index same = 0;
    for (const auto& [kernel, files] : kernels) {
        const auto& [in_a, in_b] = files;
        if (in_a.empty() || in_b.empty()) {
            text += format_text("{:<7} {:<42} only in {}\n", "differs", kernel, in_a.empty() ? "B" : "A");
            continue;
        }
        const KernelComparison comparison(in_a, in_b);
        same += comparison.is_identical();
        text += comparison.format_summary(max_shown);
        const std::string& before = in_a.front()->source_hash;
        const std::string& after = in_b.front()->source_hash;
        if (!before.empty() && !after.empty() && before != after) {
            text += format_text("    the source was {}, is {}\n", before, after);
        }
    }
    text += format_text("\n{} of {} kernels differ\n", std::ssize(kernels) - same, kernels.size());
    return {text, same == std::ssize(kernels)};
}

}  // namespace clvet
