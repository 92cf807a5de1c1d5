#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "harness/contract/launch_record.hpp"

namespace clvet {

/// The bytes on both sides of a buffer that must not change. It agrees with repro.c.
inline constexpr Index reproducer_margin = 1024;

/// What repro.c does besides the launches.
struct ReproducerSettings {
    std::string profile{};  ///< The simulator's, if the environment names none.
    std::uint32_t sub_group_size = 0;
    std::string required_extension{};
    bool guard_front = false;
    bool busy_queue = false;
    /// Whether outputs have expected values. Without, they may have any, and a build failure is no fault.
    bool has_reference = true;
};

/// The contents of a directory, by file name.
using ReproducerFiles = std::map<std::string, std::string>;

/// Turns launches into a C program that repeats them without clvet.
class ReproducerWriter {
public:
    /// Adds a launch. `is_next_round` says that it differs from the previous one only in its data. `expectations` has
    /// the expected value, bound and type of each element of each output, if there is a reference. Throws InputError.
    void add_launch(const LaunchRecord& record, bool is_next_round,
                    std::span<const std::array<double, 3>> expectations);
    /// `description` is the Markdown that says what the reproducer shows.
    ReproducerFiles make_files(const ReproducerSettings& settings, std::string_view description) &&;

private:
    struct KernelLaunches {
        std::string initialisers;
        int round_count = 0;
    };

    std::string format_units(const ProgramRecord& program);

    std::vector<KernelLaunches> kernels_;
    std::map<std::string, std::string> source_names_;  ///< By text.
    std::string data_;
};

/// The lanes of a scalar or vector argument, separated by commas.
std::string format_scalar_value(const ArgumentRecord& argument);

/// Indents each line as a block of code in Markdown.
std::string format_code_block(const std::string& text);

/// The first of `files` that exists in `directory` with other content; empty if there is none.
std::filesystem::path find_conflicting_file(const std::filesystem::path& directory, const ReproducerFiles& files);
/// Throws InputError rather than replace a file that differs.
void write_new_files(const std::filesystem::path& directory, const ReproducerFiles& files);

}  // namespace clvet
