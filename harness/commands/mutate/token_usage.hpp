#pragma once

#include <span>
#include <vector>

#include "harness/contract/launch.hpp"
#include "harness/contract/source.hpp"
#include "harness/support/c_lexer.hpp"

namespace clvet {

/// How one entry point uses a token in one build.
enum class TokenUsage : std::uint8_t {
    unreferenced,
    skipped,   ///< In the kernel or a function that it calls, but in a conditional branch that this build excludes.
    compiled,  ///< In the kernel, or in a function or macro that it references.
};

/// For each of `programs`, the usage of each of `tokens`. Runs libclang in up to `jobs` child processes.
/// Throws InputError.
std::vector<std::vector<TokenUsage>> compute_token_usage(const Source& source, std::span<const Token> tokens,
                                                         std::span<const Program> programs, int jobs);

}  // namespace clvet
