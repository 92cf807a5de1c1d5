#include "harness/run/shrink.hpp"

#include "harness/run/reduction.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

constexpr std::chrono::seconds shrink_time_limit{30};

class Shrinker {
public:
    Shrinker(Executor& executor, Target target, Failure failure, CaseFilter is_allowed, int max_steps)
        : executor_(executor),
          target_(std::move(target)),
          contract_(*target_.contract),
          generator_(executor.get_context().generator),
          failure_(std::move(failure)),
          is_allowed_(std::move(is_allowed)),
          remaining_steps_(max_steps) {}

    Task<Failure> shrink_case() {
        // If each step is costly, the largest one comes first.
        if (remaining_steps_ < std::numeric_limits<int>::max() || is_fatal_kind(failure_.fault.signature.kind)) {
            const Case simplest = find_simplest_case(contract_, failure_.c, generator_.domain);
            co_await try_candidates(std::vector(simplest == failure_.c ? 0 : 1, simplest));
        }
        for (bool has_changed = true; has_changed;) {
            has_changed = co_await try_candidates(list_simpler_data());
            // Options come last, since each new variant costs a build, and they are slow to try on a large case.
            for (const bool is_option : {false, true}) {
                for (std::size_t slot = 0; slot < contract_.fields().size(); ++slot) {
                    if (contract_.fields()[slot].option == is_option) {
                        const bool is_reduced = co_await try_candidates(
                            add_other_seeds(reduce_parameter(contract_, failure_.c, slot, generator_.domain)));
                        has_changed = has_changed || is_reduced;
                    }
                }
            }
            if (!has_changed) {
                has_changed = co_await try_candidates(
                    add_other_seeds(reduce_parameter_groups(contract_, failure_.c, generator_.domain)));
            }
        }
        failure_.is_minimal = is_exhaustive_ && remaining_time_ > Clock::duration{} && !is_interrupted();
        co_return failure_;
    }

private:
    [[nodiscard]] std::vector<Case> list_simpler_data() const {
        std::vector<Case> cases;
        if (failure_.c.data.sub_group_size != 0 && is_candidate(failure_.c)) {
            cases.emplace_back(failure_.c).data.sub_group_size = 0;
        }
        for (const Fill fill :
             {contract_.get_pipeline() != nullptr ? Fill::bounded : Fill::exact, failure_.c.data.fill}) {
            for (std::uint32_t seed = 0; seed < 8; ++seed) {
                Case c = failure_.c;
                c.data.fill = fill;
                c.data.seed = seed;
                if (c.data < failure_.c.data && !std::ranges::contains(cases, c) && is_candidate(c)) {
                    cases.push_back(c);
                }
            }
        }
        return cases;
    }

    [[nodiscard]] bool is_candidate(const Case& c) const {
        return is_allowed_(c) && contract_.problem(c).get_max_tensor_size() <= generator_.max_elements;
    }

    /// A small case may pass only because of its data, as when its one wrong output is clamped.
    [[nodiscard]] std::vector<Case> add_other_seeds(std::vector<Case> shapes) const {
        std::erase_if(shapes, [&](const Case& c) { return !is_candidate(c); });
        if (failure_.fault.signature.kind != Kind::wrong_value) {
            return shapes;
        }
        // A failure that seed 0 does not show may need rare values. A pipeline's data is seldom zero or equal.
        const Index usual_run_count = contract_.get_pipeline() != nullptr ? 2 : 64;
        const Index max_run_count = failure_.c.data.seed == 0 ? usual_run_count : 1024;
        std::vector<Case> cases;
        for (Case c : shapes) {
            cases.push_back(c);
            const Index run_count = Executor::count_cheap_runs(target_, c, max_run_count);
            for (c.data.seed = 0; std::cmp_less(c.data.seed + 1, run_count); ++c.data.seed) {
                cases.push_back(c);
            }
        }
        return cases;
    }

    /// Moves to the first candidate that fails with the same signature, and returns whether there is one.
    Task<bool> try_candidates(std::vector<Case> candidates) {
        if (candidates.size() == 1 && !is_candidate(candidates.front())) {
            co_return false;
        }
        if (remaining_steps_ == 0) {
            is_exhaustive_ = is_exhaustive_ && candidates.empty();
            co_return false;
        }
        BatchControl control{.stop_signature = failure_.fault.signature, .time_limit = remaining_time_};
        const BatchResult results = co_await executor_.run_cases(target_, std::move(candidates), std::move(control));
        remaining_time_ -= results.elapsed;
        if (results.records.empty()) {
            co_return false;
        }
        const CaseRecord& last = results.records.back();
        is_exhaustive_ =
            is_exhaustive_ && (!last.result.skip || last.result.skip->reason != SkipReason::device_disabled);
        const Fault* const fault = last.result.find_fault(failure_.fault.signature);
        if (fault != nullptr) {
            failure_.c = last.c;
            failure_.fault = *fault;
            remaining_steps_ -= remaining_steps_ < std::numeric_limits<int>::max();
        }
        co_return fault != nullptr;
    }

    Executor& executor_;
    Target target_;
    const Contract& contract_;
    const CaseGenerator& generator_;
    Failure failure_;
    CaseFilter is_allowed_;
    int remaining_steps_;
    bool is_exhaustive_ = true;  ///< Every candidate has run.
    Clock::duration remaining_time_ = shrink_time_limit;
};

}  // namespace

Task<Failure> shrink_failure(Executor& executor, Target target, Failure failure, CaseFilter is_allowed, int max_steps) {
    Shrinker shrinker(executor, std::move(target), std::move(failure), std::move(is_allowed), max_steps);
    co_return co_await shrinker.shrink_case();
}

}  // namespace clvet
