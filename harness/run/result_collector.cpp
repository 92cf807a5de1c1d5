#include "harness/run/result_collector.hpp"

namespace clvet {
namespace {

constexpr std::size_t max_stored_failures = 3000;

}  // namespace

ResultCollector::ResultCollector(const Contract& contract, const DeviceSelection& selection, const Baseline& baseline,
                                 const ResultBuilder& builder)
    : contract_(contract),
      selection_(selection),
      baseline_(baseline),
      builder_(builder),
      coverage_(contract, selection),
      row_(ResultBuilder::make_empty_row(contract, *selection.device)) {}

Index ResultCollector::add_results(const Batch& batch, std::size_t batch_index, BatchResult results, bool is_in_shard) {
    if (is_in_shard) {
        coverage_.add_results(batch, results);
        row_.cases += results.case_count;
    } else {
        other_shard_batches_.insert(batch_index);
    }
    add_note(std::move(results.note));
    Index failed_count = 0;
    for (auto& [index, c, result] : results.records) {
        const CaseKey key{batch.first + index, batch_index};
        if (result.skip && is_in_shard) {
            ++row_.skips[*result.skip];
        }
        add_note(std::move(result.note));
        launch_index_.add_case(key, result.kernels);
        for (const std::string& kernel : is_in_shard ? std::span(result.kernels) : std::span<std::string>()) {
            row_.coverage.kernel_cases[kernel] += !result.skip && result.coverage.checked_elements > 0;
        }
        if (result.skip || std::ranges::any_of(
                               result.faults, [](const Fault& fault) { return is_fatal_kind(fault.signature.kind); })) {
            std::vector<bool>& flags = inconclusive_cases_[batch_index];
            flags.resize(std::max<std::size_t>(flags.size(), key.index + 1));
            flags[key.index] = true;
        }
        bool is_new = false;
        for (Fault& fault : result.faults) {
            Failure failure{results.device, c, std::move(fault)};
            is_new = is_new || find_known_entry(failure) == nullptr;
            add_failure(key, std::move(failure), FailureOrigin::device, is_in_shard);
        }
        failed_count += is_new && is_in_shard;
    }
    return failed_count;
}

void ResultCollector::add_detector_rerun(const Case& variant, std::size_t batch_index, BatchResult results) {
    const Batch batch{.variant = variant, .needs_detectors = true};
    add_planned_batch(batch);
    const Index case_count = row_.cases;
    const std::map<Skip, Index> skips = row_.skips;
    add_results(batch, batch_index, std::move(results));
    // The main device has checked the values of these cases, so they are not skipped.
    for (const auto& [skip, count] : std::exchange(row_.skips, skips)) {
        if (skip.reason == SkipReason::detector_failure) {
            row_.skips[skip] = count;
        } else if (!skips.contains(skip)) {
            add_note("the memory and race checks did not run: " + skip.message);
        }
    }
    row_.cases = case_count;
}

void ResultCollector::add_failure(CaseKey key, Failure failure, FailureOrigin origin, bool is_in_shard) {
    const BaselineEntry* const entry = find_known_entry(failure);
    FailureGroup& group = groups_[{entry, entry == nullptr ? failure.fault.signature : FailureSignature{}, origin}];
    // These are long, and the case that represents a large group gets them again when it is confirmed.
    if (group.total_count >= 64) {
        std::string().swap(failure.fault.log);
        std::string().swap(failure.fault.picture);
    }
    if (group.stored.emplace(key, std::move(failure)).second) {
        ++group.total_count;
        group.shard_count += is_in_shard;
    }
    if (group.stored.size() > max_stored_failures) {
        group.stored.erase(std::prev(group.stored.end()));
    }
}

void ResultCollector::skip_build_failures(const std::function<std::optional<Skip>(const Fault&)>& find_skip) {
    for (auto& [key, group] : groups_) {
        std::optional<Skip> last_skip;
        Index skipped_count = 0;
        group.total_count -= static_cast<Index>(std::erase_if(group.stored, [&](const FailureGroup::Entry& entry) {
            const Fault& fault = entry.second.fault;
            const std::optional<Skip> skip = fault.signature.kind == Kind::build ? find_skip(fault) : std::nullopt;
            last_skip = skip ? skip : last_skip;
            skipped_count += skip && is_in_shard(entry.first);
            return skip.has_value();
        }));
        skipped_count = group.stored.empty() ? group.shard_count : skipped_count;
        if (last_skip && skipped_count > 0) {
            row_.skips[*last_skip] += skipped_count;
            group.shard_count -= skipped_count;
        }
    }
    std::erase_if(groups_, [](const auto& entry) { return entry.second.stored.empty(); });
}

const BaselineEntry* ResultCollector::find_known_entry(const Failure& failure) const {
    // A baseline describes kernels and drivers, so it covers no failure of a reference.
    return failure.device == nullptr
               ? nullptr
               : baseline_.find_matching_entry(contract_, failure.c, failure.fault, failure.device->get_search_text(),
                                               failure.device->has_detectors);
}

const FailureGroup::Entry& ResultCollector::find_smallest_failure(const FailureGroup& group) const {
    return *std::ranges::min_element(group.stored, {}, [&](const FailureGroup::Entry& entry) {
        const Failure& failure = entry.second;
        const bool has_source_line = failure.device != nullptr && failure.device->has_detectors &&
                                     is_detector_kind(failure.fault.signature.kind);
        return std::pair(contract_.problem(failure.c).estimate_work(), !has_source_line);
    });
}

bool ResultCollector::is_conclusive(CaseKey key) const {
    const auto flags = inconclusive_cases_.find(key.batch);
    return flags == inconclusive_cases_.end() || key.index >= std::ssize(flags->second) || !flags->second[key.index];
}

bool ResultCollector::has_passed(CaseKey key) const {
    return is_conclusive(key) && std::ranges::all_of(groups_, [key](const auto& group) {
               return group.second.covers_key(key) && !group.second.stored.contains(key);
           });
}

Finding& ResultCollector::add_finding(const Failure& failure, Index case_count) {
    Finding& finding = row_.findings.emplace_back(builder_.make_finding(contract_, failure));
    finding.cases = case_count;
    if (const BaselineEntry* const entry = find_known_entry(failure)) {
        finding.known = true;
        finding.reason = entry->reason;
    }
    return finding;
}

Row ResultCollector::make_row(Index variants_offered) const {
    Row row = row_;
    row.variants_offered = variants_offered;
    row.notes.assign(notes_.upper_bound(""), notes_.end());
    coverage_.write_to_row(row);
    return row;
}

}  // namespace clvet
