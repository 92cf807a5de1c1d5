#pragma once

#include <span>
#include <string>

#include "harness/contract/problem.hpp"

namespace clvet {

/// "output[channel 4, row 0]", for a row-major position.
std::string describe_position(const Output& output, Index position);

/// What the mismatched positions have in common, such as "only the last channel" or "only column 6".
std::string describe_pattern(const Output& output, std::span<const Index> positions);

/// Lines of '#' for mismatches and '.' for matches, at most 64 by 64. The last axis runs across, and the others down.
std::string draw_picture(const Output& output, std::span<const Index> positions);

}  // namespace clvet
