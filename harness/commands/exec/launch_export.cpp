#include "harness/commands/exec/launch_export.hpp"

#include "harness/commands/conform/reproducer_files.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

std::string format_range(std::string_view name, const std::vector<Index>& sizes) {
    std::string text;
    for (const Index size : sizes) {
        text += text.empty() ? format_text(" {}={}", name, size) : format_text(",{}", size);
    }
    return text;
}

std::string format_argument_value(const ArgumentRecord& argument) {
    constexpr Index max_scalar_size = 32;
    using enum ArgumentRecord::Kind;
    switch (argument.kind) {
        case scalar:
            return argument.size <= max_scalar_size ? format_scalar_value(argument)
                                                    : format_text("value({})", argument.size);
        case buffer:
            return format_text("buffer({})", argument.size);
        case local:
            return format_text("local({})", argument.size);
        case sampler:
            return "sampler";
        case null:
            return "null";
        case unset:
            return "unset";
        default:
            return format_text("image({}x{}x{})", argument.width, argument.height, argument.depth);
    }
}

std::string describe_exported_finding(const Finding& finding) {
    const std::string position = finding.source_file.empty() ? ""
                                                             : format_text("{}:{}: {}\n", finding.source_file,
                                                                           finding.source_line, finding.source_text);
    return format_text(
        "The launch, which a program made under `clvet exec`:\n\n{}\nWhat clvet {} found on {}:\n\n{}\n"
        "There are no expected values. On a device without detectors, `repro` sees only a failed call, a crash, a "
        "hang,\n"
        "and a write outside the buffers. On a CPU device it also sees most reads beyond the end of a buffer.\n",
        format_code_block(finding.case_line), CLVET_VERSION, finding.device,
        format_code_block(
            format_text("{}: {}\n{}", get_kind_name(finding.fault.signature.kind), finding.fault.message, position)));
}

}  // namespace

std::string format_launch(const std::string& kernel, const LaunchRecord& record) {
    std::string text = kernel + format_range("global", record.global_size) + format_range("local", record.local_size) +
                       format_range("offset", record.global_offset) +
                       format_text(" sub-group={}", record.sub_group_size);
    for (const ArgumentRecord& argument : record.arguments) {
        text += format_text(" {}={}", argument.name, format_argument_value(argument));
    }
    return text;
}

std::string export_launch(const std::filesystem::path& directory, const LaunchRecord& record, const Finding& finding,
                          const SimulatorSettings& simulator) {
    ReproducerWriter writer;
    writer.add_launch(record, false, {});
    const ReproducerFiles files = std::move(writer).make_files(
        {.profile = simulator.profile, .sub_group_size = record.sub_group_size, .has_reference = false},
        describe_exported_finding(finding));
    std::string name = format_text("{}-{}", record.program->entry_point, get_kind_name(finding.fault.signature.kind));
    name += finding.source_line > 0 ? format_text("-{}", finding.source_line) : "";
    std::filesystem::path path = directory / name;
    for (int number = 2; !find_conflicting_file(path, files).empty(); ++number) {
        path = directory / format_text("{}.{}", name, number);
    }
    write_new_files(path, files);
    return format_text("cd {} && cc -o repro repro.c -lOpenCL && OCL_ICD_VENDORS={} ./repro",
                       quote_shell_word(std::filesystem::absolute(path).lexically_normal().string()),
                       quote_shell_word(simulator.library));
}

}  // namespace clvet
