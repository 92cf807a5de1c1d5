// The options of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "harness/simulator/engine.hpp"

namespace clvet::simulator {

struct InvalidOptionError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct CompileOptions {
    std::vector<std::string> clang_arguments;
    bool flushes_subnormals = false;
};

// Both throw InvalidOptionError.
CompileOptions parse_compile_options(std::string_view options, const CompilerTarget& target);
BinaryType parse_link_options(std::string_view options);

// The annotation that qcom_reqd_sub_group_size expands to. Its argument is the size.
inline constexpr std::string_view sub_group_size_annotation = "clvet_sub_group_size";

}  // namespace clvet::simulator
