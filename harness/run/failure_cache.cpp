#include "harness/run/failure_cache.hpp"

#include "harness/contract/case_line.hpp"
#include "harness/run/failure_class.hpp"
#include "harness/run/replay.hpp"
#include "harness/support/cache_directory.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_stored_cases = 16;  // For each kernel, source and device.

std::vector<fs::path> list_newest_first(const fs::path& directory) {
    std::multimap<fs::file_time_type, fs::path, std::greater<>> by_time;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(directory, ignored)) {
        if (entry.path().extension() == ".case") {
            by_time.emplace(entry.last_write_time(ignored), entry.path());
        }
    }
    std::vector<fs::path> files;
    files.reserve(by_time.size());
    for (const auto& [time, file] : by_time) {
        files.push_back(file);
    }
    return files;
}

/// A corrupt cache must not stop a run.
std::optional<Case> read_cached_case(const fs::path& file, const Contract& contract) {
    try {
        return parse_case(contract, read_text(file, std::size_t{1} << 20U));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// With no other cases to learn from, a class is all that shares every feature with this one.
std::string format_narrowest_condition(const Contract& contract, const Case& c) {
    FailureClass failure_class;
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        if (contract.fields()[slot].groups) {
            failure_class.allowed[slot] = {c.values[slot]};
        }
    }
    return failure_class.format_condition(contract);
}

}  // namespace

FailureCache::FailureCache(Executor& executor, const DeviceSelection& selection, const Baseline& baseline,
                           const ResultBuilder& builder)
    : executor_(executor),
      selection_(selection),
      baseline_(baseline),
      builder_(builder),
      root_(get_cache_directory()) {}

fs::path FailureCache::get_directory(const Contract& contract, const Device& device) const {
    const Source& source = contract.source();
    const std::string origin = source.built_in ? "" : fs::absolute(source.path).lexically_normal().string();
    // The driver's version is left out, so that an update is tried on what failed before it.
    const std::string key = format_text("{}\n{}\n{}\n{}", contract.name(), origin, device.driver, device.name);
    return root_ / "failures" / format_text("{:016x}", hash_bytes(key));
}

const Contract& FailureCache::find_contract(const Row& row) const {
    return **std::ranges::find(executor_.get_context().contracts, row.kernel, &Contract::name);
}

Task<std::string> FailureCache::retry_cases(std::optional<Precision> precision) {
    const RunContext& context = executor_.get_context();
    std::vector<Task<>> tasks;
    for (int index = 0; index < std::ssize(context.contracts) && !root_.empty(); ++index) {
        const Contract& contract = *context.contracts[index];
        std::map<Case, std::vector<fs::path>> cases;
        for (const Device& device : context.devices) {
            for (const fs::path& file : list_newest_first(get_directory(contract, device))) {
                std::optional<Case> c = read_cached_case(file, contract);
                if (c && contract.complete(*c, context.generator.domain) &&
                    (!precision || precision == Contract::precision_of(*c)) &&
                    contract.problem(*c).get_max_tensor_size() <= context.generator.max_elements) {
                    cases[*c].push_back(file);
                }
            }
        }
        for (const auto& [c, files] : cases) {
            tasks.push_back(retry_case(contract, c, files));
        }
    }
    const std::size_t case_count = tasks.size();
    co_await wait_all(std::move(tasks));
    std::string text = case_count == 0 ? "" : format_text("remembered failures tried first: {}\n", case_count);
    for (const auto& [kernel, findings] : findings_) {
        for (const auto& [c, finding] : findings) {
            text += format_text("    still {}: {}\n", get_kind_name(finding.fault.signature.kind), finding.case_line);
        }
    }
    co_return case_count == 0 ? text : text + "\n";
}

Task<> FailureCache::retry_case(const Contract& contract, Case c, std::vector<fs::path> files) {
    Row row = co_await replay_case(executor_, selection_, baseline_, builder_, contract, c);
    if (is_interrupted()) {
        co_return;
    }
    for (Finding& finding : row.findings) {
        if (!finding.known) {
            finding.condition = format_narrowest_condition(contract, c);
            finding.cases = 0;
            findings_[row.kernel].emplace(c, finding);
        }
    }
    if (row.status() == Status::pass || row.status() == Status::known) {
        std::error_code ignored;
        for (const fs::path& file : files) {
            fs::remove(file, ignored);
        }
    }
}

void FailureCache::merge_findings(Row& row) const {
    const auto entry = findings_.find(row.kernel);
    if (entry == findings_.end()) {
        return;
    }
    for (const auto& [c, cached] : entry->second) {
        const auto represents_it = [&](const Finding& finding) {
            return !finding.known && finding.fault.signature == cached.fault.signature &&
                   (finding.condition.empty() || Expression(finding.condition, find_contract(row).fields())(c) != 0);
        };
        if (std::ranges::none_of(row.findings, represents_it)) {
            row.findings.push_back(cached);
        }
    }
}

std::optional<std::string> FailureCache::store_findings(const std::vector<Row>& rows) const {
    const auto store_case = [](const fs::path& directory, const std::string& line) {
        fs::create_directories(directory);
        write_file(directory / format_text("{:016x}.case", hash_bytes(line)), line + "\n");
        for (auto files = list_newest_first(directory); files.size() > max_stored_cases; files.pop_back()) {
            fs::remove(files.back());
        }
    };
    try {
        for (const Row& row : rows) {
            for (const Finding& finding : row.findings) {
                for (const Device& device : executor_.get_context().devices) {
                    if (!root_.empty() && !finding.known && finding.device.starts_with(device.get_label())) {
                        store_case(get_directory(find_contract(row), device), finding.case_line);
                    }
                }
            }
        }
    } catch (const std::runtime_error& error) {
        return format_text("the failing cases are not remembered: {}", error.what());
    }
    return std::nullopt;
}

}  // namespace clvet
