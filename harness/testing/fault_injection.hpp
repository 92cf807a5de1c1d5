#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

namespace clvet {

/// A kernel with a manifest, and a fault to put in it.
struct FaultInjection {
    std::string name;
    std::string correct_text, faulty_text;  ///< The fault replaces one with the other.
    std::string finding;
    std::string source{};  ///< Empty for an example.
    std::string manifest{};
};

inline void PrintTo(const FaultInjection& injection, std::ostream* out) { *out << injection.name; }

class ManifestKernel : public ::testing::TestWithParam<FaultInjection> {};

}  // namespace clvet
