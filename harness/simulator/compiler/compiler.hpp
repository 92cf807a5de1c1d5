// The stages of compilation. Each takes and returns plain data, so that its result can be cached.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/simulator/compiler/options.hpp"
#include "harness/simulator/engine.hpp"
#include "harness/simulator/kernel_abi.hpp"

namespace clvet::simulator {

struct ProgramBinary {
    BinaryType type = BinaryType::object;
    std::string bitcode;  // Empty if the build failed.
    std::vector<KernelInfo> kernels;
    std::uint64_t global_variable_size = 0;
    std::vector<SourceUnit> units;
};

struct CompilerOutput {
    ProgramBinary binary;
    std::string log;
    std::map<std::string, std::string> file_fingerprints;  // Of each path that the preprocessor looked at.
};

CompilerOutput run_front_end(std::string_view source, const CompileOptions& options, std::span<const Header> headers,
                             BinaryType type);
CompilerOutput run_linker(std::span<const std::string_view> bitcodes, BinaryType type);

struct CodeOptions {
    bool is_optimised = false;
    bool flushes_half_subnormals = false;
    bool counts_coverage = false;

    auto operator<=>(const CodeOptions&) const = default;
};

struct KernelObject {
    KernelDescription description;
    std::string object_code;  // A relocatable ELF file that defines entry_symbol.
};

inline constexpr std::string_view entry_symbol = "__clvet_entry";

// Throws SimulatorError if the kernel needs something that the simulator lacks.
KernelObject generate_code(std::string_view bitcode, const std::string& kernel_name, const CodeOptions& options);
std::vector<CoveragePoint> find_coverage_points(std::string_view bitcode);
// The name and features of the processor that generate_code targets.
std::string describe_host_processor();

}  // namespace clvet::simulator
