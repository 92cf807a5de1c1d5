#include "harness/commands/exec/journal_reader.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <ranges>
#include <set>
#include <thread>

#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

using simulator::journal::FindingEntry;
using simulator::journal::KernelEntry;
using simulator::journal::ProgramEntry;

/// Whether the process of a counter file has ended by `deadline`. One that was killed with its parent needs a moment.
bool wait_for_process_end(const fs::path& counter_file, std::chrono::steady_clock::time_point deadline) {
    const int descriptor = open(counter_file.c_str(), O_RDONLY | O_CLOEXEC);
    bool has_ended = false;
    while (!(has_ended = flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    close(descriptor);
    return has_ended;
}

std::vector<simulator::journal::Entry> read_entries(const fs::path& file) {
    std::vector<simulator::journal::Entry> entries;
    std::ifstream stream(file, std::ios::binary);
    try {
        while (stream.peek() != EOF) {
            simulator::journal::Entry entry;
            cereal::BinaryInputArchive{stream}(entry);
            entries.push_back(std::move(entry));
        }
    } catch (const cereal::Exception&) {
        // The process was killed while it wrote its last entry, before it counted anything for it.
        return entries;
    }
    return entries;
}

void add_process(Journal& journal, const fs::path& counter_file) {
    std::vector<simulator::journal::Entry> entries =
        read_entries(fs::path(counter_file).replace_extension(simulator::journal::entries_extension));
    const std::string bytes = read_bytes(counter_file, SIZE_MAX / 2);
    std::vector<Index> counters(bytes.size() / sizeof(Index));
    bytes.copy(reinterpret_cast<char*>(counters.data()), counters.size() * sizeof(Index));
    std::map<std::uint64_t, FindingEntry> findings;
    for (simulator::journal::Entry& entry : entries) {
        if (auto* program = std::get_if<ProgramEntry>(&entry)) {
            std::map<std::uint32_t, std::uint64_t> counts;
            for (const simulator::CoveragePoint& point : program->coverage_points) {
                counts[point.counter_index] = counters.at(program->first_counter + point.counter_index);
            }
            Journal::Program& total = journal.programs[program->id];
            total.entry = std::move(*program);
            for (const auto& [index, count] : counts) {
                total.counters[index] += count;
            }
        } else if (const auto* kernel = std::get_if<KernelEntry>(&entry)) {
            journal.kernels.push_back(
                {*kernel, counters.at(kernel->first_counter), counters.at(kernel->first_counter + 1)});
        } else {
            auto& finding = std::get<FindingEntry>(entry);
            findings[finding.first_counter] = finding;
        }
    }
    for (auto& [counter, finding] : findings) {
        if (counters.at(counter) > 0) {
            journal.events.push_back({std::move(finding), counters.at(counter), counters.at(counter + 1)});
        }
    }
}

}  // namespace

Journal Journal::read_directory(const fs::path& directory) {
    Journal journal;
    journal.directory = directory;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(directory), {})) {
        if (file.extension() == simulator::journal::counters_extension) {
            journal.running_process_count += !wait_for_process_end(file, deadline);
            add_process(journal, file);
        }
    }
    return journal;
}

LaunchRecord Journal::read_launch(const FindingEntry& entry) const {
    LaunchRecord record;
    std::ifstream stream(directory / entry.launch.value_or(simulator::journal::CapturedLaunch{}).data_file,
                         std::ios::binary);
    try {
        cereal::BinaryInputArchive{stream}(record);
    } catch (const cereal::Exception& error) {
        throw InputError("cannot read the saved launch of {}: {}", entry.kernel, error.what());
    }
    const std::vector<simulator::SourceUnit>& units = programs.at(entry.program_id).entry.units;
    ProgramRecord program{"", units.at(0).text, units.at(0).options, entry.kernel};
    for (const simulator::SourceUnit& unit : units | std::views::drop(1)) {
        program.linked_programs.push_back({"", unit.text, unit.options, ""});
    }
    record.program = std::make_shared<const ProgramRecord>(std::move(program));
    return record;
}

}  // namespace clvet
