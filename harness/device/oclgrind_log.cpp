#include "harness/device/oclgrind_log.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <system_error>
#include <utility>
#include <vector>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr off_t max_oclgrind_log_size = 4 << 20;

/// The rest of the line after each occurrence of `marker`.
std::vector<std::string_view> find_line_suffixes(std::string_view text, std::string_view marker) {
    std::vector<std::string_view> suffixes;
    for (auto start = text.find(marker); start != std::string_view::npos; start = text.find(marker, start)) {
        start += marker.size();
        suffixes.push_back(text.substr(start, text.find('\n', start) - start));
    }
    return suffixes;
}

/// "work-item (1,0,0) at line 12", for each work-item in the message.
std::vector<std::string> describe_work_items(std::string_view message) {
    const auto global_ids = find_line_suffixes(message, " Global");
    const auto lines = find_line_suffixes(message, "At line ");
    std::vector<std::string> descriptions(std::max(global_ids.size(), lines.size()));
    for (std::size_t index = 0; std::string& description : descriptions) {
        if (index < global_ids.size()) {
            description = format_text("work-item {}", global_ids[index].substr(0, global_ids[index].find(' ')));
        }
        if (index < lines.size()) {
            const std::string_view line = lines[index].substr(0, lines[index].find(' '));
            description += description.empty() ? "" : " ";
            description +=
                line == "0" ? "in code that the compiler merged from several lines" : format_text("at line {}", line);
        }
        ++index;
    }
    return descriptions;
}

struct MemoryLocation {
    std::string argument_name;
    std::string description;
};

MemoryLocation resolve_address(std::string_view headline, const ArgumentResolver& find_argument) {
    std::uint64_t address = 0;
    for (const std::string_view digits : find_line_suffixes(headline, "address 0x")) {
        std::from_chars(digits.begin(), digits.end(), address, 16);
    }
    // An address just below a buffer is a negative offset in it, and not a huge offset in the previous buffer.
    const std::uint64_t buffer_number = (address + (1ULL << (oclgrind_offset_bits - 1))) >> oclgrind_offset_bits;
    const auto offset = static_cast<Index>(address - (buffer_number << oclgrind_offset_bits));
    const bool is_local = headline.contains("local memory");
    if (const ArgumentRecord* const argument =
            is_local || headline.contains("global memory") ? find_argument(is_local, buffer_number) : nullptr) {
        // An invalid vector access may start within the buffer.
        const bool crosses_end = headline.starts_with("Invalid") && offset >= 0 && offset < argument->size;
        return {argument->name, argument->describe_element(crosses_end ? argument->size : offset)};
    }
    if (is_local) {
        return {"", format_text("byte {} of a local variable", offset)};
    }
    return {"", headline.contains("private memory") ? "past a private variable" : "memory outside every buffer"};
}

Fault parse_oclgrind_message(std::string_view message, std::string_view headline,
                             const ArgumentResolver& find_argument) {
    auto work_items = describe_work_items(message);
    work_items.resize(2, "a work-item");
    if (headline.contains("data race")) {
        MemoryLocation location = resolve_address(headline, find_argument);
        return {
            {Kind::race, std::move(location.argument_name)},
            format_text("{} race on {}, between {} and {}", headline.starts_with("Read") ? "read-write" : "write-write",
                        location.description, work_items[0], work_items[1])};
    }
    if (headline.contains("divergence")) {
        const auto counts = find_line_suffixes(message, "Only ");
        return {{Kind::race, ""},
                counts.empty()
                    ? format_text("barrier divergence: {} waits while others wait {}", work_items[0], work_items[1])
                    : format_text("barrier divergence: only {} {}", counts[0], work_items[0])};
    }
    if (headline.contains("memory address 0x")) {
        MemoryLocation location = resolve_address(headline, find_argument);
        return {{Kind::out_of_bounds, std::move(location.argument_name)},
                format_text("{} {} {}", work_items[0], headline.contains("read") ? "reads" : "writes",
                            location.description)};
    }
    // For example a misaligned pointer, or an index past a static array.
    return {{headline.contains("Work-item finished") ? Kind::race : Kind::out_of_bounds, ""},
            format_text("{}: {}", work_items[0], headline)};
}

}  // namespace

std::string take_oclgrind_log() {
    std::string log(std::clamp<off_t>(lseek(STDERR_FILENO, 0, SEEK_END), 0, max_oclgrind_log_size), '\0');
    if (!log.empty() && (pread(STDERR_FILENO, log.data(), log.size(), 0) < 0 || ftruncate(STDERR_FILENO, 0) != 0)) {
        throw std::system_error(errno, std::generic_category(), "reading Oclgrind's log");
    }
    return log;
}

CaseResult parse_oclgrind_log(std::string_view log, const ArgumentResolver& find_argument) {
    CaseResult result;
    // A message is a headline and the lines under it. An empty line precedes each.
    std::string_view previous_headline;
    while (!log.empty()) {
        const std::size_t start = std::min(log.find_first_not_of('\n'), log.size());
        const std::size_t end = std::min(log.find("\n\n", start), log.size());
        const std::string_view message = log.substr(start, end - start);
        log.remove_prefix(end);
        const std::string_view headline = message.substr(0, message.find('\n'));
        if (headline.starts_with("OCLGRIND FATAL ERROR")) {
            const std::string_view cause = message.substr(std::min(headline.size() + 1, message.size()));
            throw CaseAborted(Skip{SkipReason::detector_failure, format_text("Oclgrind cannot run the kernel: {}",
                                                                             cause.substr(0, cause.find('\n')))});
        }
        if (message.contains("Kernel:") && std::exchange(previous_headline, headline) != headline) {
            result.add_fault(parse_oclgrind_message(message, headline, find_argument));
        }
    }
    return result;
}

}  // namespace clvet
