#pragma once

#include "harness/commands/golden/recording.hpp"

namespace clvet {

/// How many steps between neighbouring values of the type lead from `a` to `b`. Both zeros count as one value.
double count_ulps(Type type, double a, double b);

/// Where two results differ in their bits.
struct Difference {
    Index elements = 0;
    double ulps = 0;    ///< The maximum.
    std::string worst;  ///< That element, and both its values.

    void add(const Output& output, const Reals& a, const Reals& b);
    void add(const Difference& other);
    /// Such as "3 elements, by up to 2 ulps: output[row 1] was 0.5, is 0.5000001".
    [[nodiscard]] std::string show() const;
};

struct Comparison {
    std::string text;
    bool same = true;
};

/// Compares two sets by kernel, case and ulps. Of each kernel it shows the `max_shown` cases that differ most.
Comparison compare_golden_files(const std::vector<GoldenFile>& a, const std::vector<GoldenFile>& b,
                                std::size_t max_shown);

}  // namespace clvet
