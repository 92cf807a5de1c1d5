#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/contract/host_engine.hpp"

namespace clvet {

/// "FILE:KERNEL", which identifies an entry point of a checkout, as several files may use one kernel name.
std::string format_entry_point(const KernelFile& file, std::string_view kernel_name);

/// Each entry point of `files`, as `format_entry_point` gives it.
std::set<std::string> list_host_entry_points(std::span<const KernelFile> files);

/// Of the files that define `kernel_name`, the one most like `program_text`; null if there is none. Engines strip
/// and concatenate their files, so white space and comments are ignored.
const KernelFile* find_kernel_file(std::span<const KernelFile> files, const std::string& kernel_name,
                                   std::string_view program_text);

/// "FILE:LINE" for a line of `program_text` that comes from `file`. Otherwise, or if `file` is null, its number in the
/// program and its text.
std::string describe_program_line(const KernelFile* file, std::string_view program_text, std::size_t line_number);

}  // namespace clvet
