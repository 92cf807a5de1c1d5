#pragma once

#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "harness/contract/contract.hpp"

namespace clvet {

/// Compares builds by the optimised LLVM IR that Clang generates.
class CodeComparer {
public:
    /// Throws InputError if Clang is not installed.
    CodeComparer();

    /// Compiles all `programs` at once; they must be distinct. False if Clang rejects either source.
    bool has_same_code(const Source& original, const std::string& mutant_text, std::span<const Program> programs);

private:
    /// By source, options and preamble.
    std::map<std::tuple<const Source*, std::string, std::string>, std::optional<std::uint64_t>> original_hashes_;
};

}  // namespace clvet
