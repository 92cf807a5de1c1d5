#include "harness/commands/conform/reproducer_files.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "embedded/probes.hpp"
#include "embedded/repro.hpp"
#include "harness/oracle/elements.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

// These agree with repro.c.
constexpr std::size_t max_reproducer_arguments = 127;
constexpr std::size_t max_reproducer_units = 31;
constexpr std::array argument_kind_names{"SCALAR",  "BUFFER",  "IMAGE2D",       "IMAGE1D_BUFFER",
                                         "LOCAL",   "SAMPLER", "NULL_POINTER",  "UNSET",
                                         "IMAGE3D", "IMAGE1D", "IMAGE1D_ARRAY", "IMAGE2D_ARRAY"};

constexpr std::size_t max_reproducer_data_size = std::size_t{1} << 30U;

std::string quote_c_string(std::string_view text) {
    std::string literal = "\"";
    for (std::size_t column = 0; const unsigned char character : text) {
        const bool needs_escape =
            character < ' ' || character >= 0x7F || character == '"' || character == '\\' || character == '?';
        literal += needs_escape ? format_text("\\{:03o}", character) : std::string(1, static_cast<char>(character));
        if (++column > 80 && character == ' ') {
            literal += "\"\n     \"";
            column = 0;
        }
    }
    return literal + "\"";
}

std::string format_c_sizes(const std::vector<Index>& sizes) {
    std::string text;
    for (const Index size : sizes) {
        text += format_text("{}{}", text.empty() ? "" : ", ", size);
    }
    return "{" + (text.empty() ? "0" : text) + "}";
}

/// The part of an allocation that its views span.
AllocationRange find_viewed_range(const LaunchRecord& record, std::size_t allocation) {
    Index begin = std::ssize(record.allocations[allocation]);
    Index end = 0;
    for (const ArgumentRecord& argument : record.arguments) {
        if (argument.is_view() && argument.allocation == allocation) {
            begin = std::min(begin, argument.offset);
            end = std::max(end, argument.offset + argument.size);
        }
    }
    return {allocation, begin, std::max<Index>(end - begin, 0)};
}

/// The bytes of `range` between margins, which have a filler where the allocation has ended.
std::string copy_with_margins(const LaunchRecord& record, const AllocationRange& range) {
    std::string bytes(range.size + 2 * reproducer_margin, '\xA5');
    const Index leading_size = std::min(range.offset, reproducer_margin);
    record.allocations[range.allocation].copy(&bytes[reproducer_margin - leading_size],
                                              leading_size + range.size + reproducer_margin,
                                              range.offset - leading_size);
    return bytes;
}

/// 1 for each uninitialised byte of `range`, and 0 for the others. Empty if there is none.
std::string make_uninitialised_mask(const LaunchRecord& record, const AllocationRange& range) {
    std::string mask;
    for (const AllocationRange& run : record.uninitialised_ranges) {
        if (run.allocation == range.allocation) {
            mask.resize(record.allocations[range.allocation].size());
            mask.replace(run.offset, run.size, run.size, '\1');
        }
    }
    return mask.empty() ? mask : mask.substr(range.offset, range.size);
}

/// One initialiser of repro.c's `struct argument`, with a scalar's value as a comment.
std::string format_c_argument(const LaunchRecord& record, const ArgumentRecord& argument) {
    std::string text = format_text(
        "        {{.name = {}, .kind = {}, .type = TYPE_{}, .bytes = {}", quote_c_string(argument.name),
        argument_kind_names.at(std::to_underlying(argument.kind)), get_traits(argument.type).name, argument.size);
    const auto add_member = [&](std::string_view name, std::uint64_t value) {
        text += value != 0 ? format_text(", .{} = {}", name, value) : "";
    };
    if (argument.is_view()) {
        add_member("allocation", argument.allocation);
        add_member("offset", argument.offset - find_viewed_range(record, argument.allocation).offset);
    }
    add_member("is_output", argument.is_output);
    add_member("flags", argument.access_flags);
    add_member("width", argument.width);
    add_member("height", argument.height);
    add_member("depth", argument.depth);
    add_member("row_pitch", argument.row_pitch);
    add_member("slice_pitch", argument.slice_pitch);
    add_member("channel_order", argument.channel_order);
    add_member("channel_type", argument.channel_type);
    add_member("is_normalised", argument.has_normalized_coordinates);
    add_member("addressing_mode", argument.addressing_mode);
    add_member("filter_mode", argument.filter_mode);
    return text + (argument.kind == ArgumentRecord::Kind::scalar ? "}, // " + format_scalar_value(argument) : "},") +
           "\n";
}

std::string format_reproducer_readme(const ReproducerSettings& settings, std::string_view description) {
    return format_text(R"(# Reproducer

The program in this directory launches an OpenCL kernel on recorded data, and checks the result. It needs a C compiler
and OpenCL's headers and loader.

    cc -o repro repro.c -lOpenCL
    ./repro

`repro` exits 1 if the fault occurs, 0 if it does not, and 2 if it cannot run. It uses the first device;
`./repro TEXT` uses the first whose platform, driver version or name contains TEXT. `OPTIONS=-cl-opt-disable ./repro` adds
a build option. An fp16 case needs a device that has `cl_khr_fp16`.

clvet's simulator has fp16 and sub-groups, and detects races and small out-of-bounds accesses. To run on it, give the
library that `clvet devices` shows for it, and the profile that the finding names:

    OCL_ICD_VENDORS=/path/to/libclvet-simulator.so CLVET_SIMULATOR_PROFILE={} ./repro

{}
| File | Content |
|---|---|
| `repro.c` | The build options, sizes and arguments, and the check. |
| `kernel*.cl` | The source, with any text that its host prepends. |
| `data.bin` | For each launch, little-endian: each allocation with {} bytes of margin on both sides, followed by a mask if it has uninitialised bytes; then each scalar; then, if there is a reference, three doubles for each element of each output: its expected value, its error bound and its `element_type`. A bound of -1 means that the element must not change. |
| `busy.cl` | In a case that needs a busy queue, the kernel that runs concurrently. |
)",
                       settings.profile.empty() ? "generic" : quote_shell_word(settings.profile), description,
                       reproducer_margin);
}

}  // namespace

std::string format_scalar_value(const ArgumentRecord& argument) {
    std::vector<std::string> lanes;
    visit_element_type(argument.type, [&]<class T>(T lane) {
        for (std::size_t offset = 0; offset < argument.scalar_bytes.size(); offset += sizeof lane) {
            argument.scalar_bytes.copy(reinterpret_cast<char*>(&lane), sizeof lane, offset);
            if constexpr (std::is_arithmetic_v<T> && requires { std::to_string(lane); }) {
                lanes.push_back(format_text("{}", +lane));
            } else {
                lanes.push_back(format_text("{}", static_cast<double>(lane)));
            }
        }
    });
    return join_strings(lanes, ",");
}

std::string ReproducerWriter::format_units(const ProgramRecord& program) {
    const std::string next_name =
        source_names_.empty() ? "kernel.cl" : format_text("kernel{}.cl", source_names_.size() + 1);
    std::string text = format_text("{{\"{}\", {}}}, ", source_names_.try_emplace(program.text, next_name).first->second,
                                   quote_c_string(program.options));
    for (const ProgramRecord& linked : program.linked_programs) {
        text += format_units(linked);
    }
    return text;
}

void ReproducerWriter::add_launch(const LaunchRecord& record, bool is_next_round,
                                  std::span<const std::array<double, 3>> expectations) {
    if (record.arguments.size() > max_reproducer_arguments ||
        record.program->linked_programs.size() >= max_reproducer_units) {
        throw InputError("a reproducer holds at most {} arguments and {} translation units", max_reproducer_arguments,
                         max_reproducer_units);
    }
    std::string allocations;
    for (std::size_t index = 0; index < record.allocations.size(); ++index) {
        const AllocationRange range = find_viewed_range(record, index);
        const std::string mask = make_uninitialised_mask(record, range);
        data_.append(copy_with_margins(record, range)).append(mask);
        allocations += format_text("{{{}, {:d}}}, ", range.size, !mask.empty());
    }
    std::string arguments;
    for (const ArgumentRecord& argument : record.arguments) {
        data_ += argument.kind == ArgumentRecord::Kind::scalar ? argument.scalar_bytes : "";
        arguments += is_next_round ? "" : format_c_argument(record, argument);
    }
    data_ += std::string_view(reinterpret_cast<const char*>(expectations.data()), expectations.size_bytes());
    if (data_.size() > max_reproducer_data_size) {
        throw InputError("the case's data is over a reproducer's limit of {} MiB", max_reproducer_data_size >> 20U);
    }
    if (!is_next_round) {
        kernels_.push_back({format_text(
            ".entry = {},\n     .units = {{{}}},\n     .dimensions = {}, .offset = {}, .global = {}, .local = {},\n"
            "     .allocation_count = {}, .allocations = {{{}{{0, 0}}}},\n     .arguments = {{\n{}        {{.kind = "
            "END}}}}",
            quote_c_string(record.program->entry_point), format_units(*record.program), record.global_size.size(),
            format_c_sizes(record.global_offset), format_c_sizes(record.global_size), format_c_sizes(record.local_size),
            record.allocations.size(), allocations, arguments)});
    }
    ++kernels_.back().round_count;
}

ReproducerFiles ReproducerWriter::make_files(const ReproducerSettings& settings, std::string_view description) && {
    ReproducerFiles files{{"README.md", format_reproducer_readme(settings, description)}};
    files["data.bin"] = std::move(data_);
    for (const auto& [text, name] : source_names_) {
        files[name] = text;
    }
    std::string launches;
    for (const auto& [initialisers, round_count] : kernels_) {
        launches += format_text("    {{.rounds = {}, {}}},\n", round_count, initialisers);
    }
    constexpr std::string_view marker = "/* THE CASE */";
    files["repro.c"] = std::string(embedded::repro)
                           .replace(std::string_view(embedded::repro).find(marker), marker.size(),
                                    format_text("static const int sub_group_size = {}, guard_front = {:d}, busy_queue "
                                                "= {:d}, has_reference = {:d};\n"
                                                "static const char *const extension = \"{}\", *const profile = {};\n"
                                                "static const struct launch launches[] = {{\n{}}};",
                                                settings.sub_group_size, settings.guard_front, settings.busy_queue,
                                                settings.has_reference, settings.required_extension,
                                                quote_c_string(settings.profile), launches));
    if (settings.busy_queue) {
        files["busy.cl"] = embedded::probes;
    }
    return files;
}

std::string format_code_block(const std::string& text) {
    std::string indented;
    std::istringstream lines(sanitize_text(text));
    for (std::string line; std::getline(lines, line);) {
        indented += "    " + line + "\n";
    }
    return indented;
}

std::filesystem::path find_conflicting_file(const std::filesystem::path& directory, const ReproducerFiles& files) {
    std::error_code error;
    for (const auto& [name, content] : files) {
        std::ostringstream existing;
        if (std::filesystem::exists(directory / name, error) &&
            (existing << std::ifstream(directory / name, std::ios::binary).rdbuf(), existing.view() != content)) {
            return directory / name;
        }
    }
    return {};
}

void write_new_files(const std::filesystem::path& directory, const ReproducerFiles& files) {
    if (const std::filesystem::path conflict = find_conflicting_file(directory, files); !conflict.empty()) {
        throw InputError("{} exists and differs; export to a new directory", conflict.string());
    }
    std::error_code error;
    if (std::filesystem::create_directories(directory, error); error) {
        throw InputError("cannot create the directory {}: {}", directory.string(), error.message());
    }
    for (const auto& [name, content] : files) {
        write_file(directory / name, content);
    }
}

}  // namespace clvet
