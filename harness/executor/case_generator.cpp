#include "harness/executor/case_generator.hpp"

#include <rapidcheck/Random.h>

#include "harness/executor/limit_cases.hpp"
#include "harness/oracle/edge_values.hpp"
#include "harness/support/files.hpp"
#include "harness/support/split_mix.hpp"

namespace clvet {
namespace {

constexpr int max_draws = 2000;
constexpr int max_unmasking_draws = 12;
constexpr int max_unmasking_steps = 32;
constexpr double max_tiny_work = 4e4;

/// By name, so that a contract's cases do not depend on which others run.
std::uint64_t hash_variant(const Contract& contract, const Case& variant) {
    std::uint64_t hash = hash_bytes(contract.name());
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        if (contract.fields()[slot].option) {
            hash = SplitMix64{hash, static_cast<std::uint64_t>(variant.values[slot])}.next();
        }
    }
    return hash;
}

/// Exact fills find most for their cost. The order gives a variant with few cases some of each.
Data draw_data(const Contract& contract, Index index, SplitMix64& bits) {
    using enum Fill;
    constexpr std::array cycle{exact, bounded, wide, exact, exact, large,   exact, wide, bounded, exact,
                               small, exact,   wide, exact, exact, bounded, exact, wide, exact,   exact};
    const Fill fill = contract.get_kernel() == nullptr ? bounded : cycle.at(index % cycle.size());
    return {fill, static_cast<std::uint32_t>(bits.between(0, 99999))};
}

/// Gives some cases a fill of edge values, if the problem has an input that it changes.
void choose_edge_fill(const Contract& contract, Index index, Case& c) {
    const Index phase = index % 20;
    const bool is_special = phase % 5 == 3 && phase != 8;
    if (is_special || phase == 4 || phase == 11 || phase == 16) {
        Case changed = c;
        changed.data.fill = is_special ? Fill::special : Fill::extreme;
        c = has_edge_values(contract.problem(changed), changed.data.fill) ? changed : c;
    }
}

int get_draw_size(Scale scale, Index index) {
    if (scale == Scale::usual) {
        return index % 3 == 0 ? Draw::nominal_size / 2 : Draw::nominal_size;
    }
    return scale == Scale::model ? Draw::model_size : Draw::tiny_size;
}

/// The case with one parameter changed, if that is a case of the same variant.
std::optional<Case> replace_value(const Contract& contract, const Case& c, std::size_t slot, Index value,
                                  Domain domain) {
    Case changed = c;
    changed.values[slot] = value;
    const bool valid = contract.complete(changed, domain) && contract.variant_of(changed) == contract.variant_of(c);
    return valid ? std::optional(changed) : std::nullopt;
}

/// Some code runs only when most parameters are at their simplest at once, which independent draws rarely give.
void simplify_parameters(const Contract& contract, Case& c, Domain domain, Draw& draw) {
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        const FieldInfo& field = contract.fields()[slot];
        if (field.derived || field.option || c.values[slot] == field.simplest || draw.one_in(3)) {
            continue;
        }
        c = replace_value(contract, c, slot, field.simplest, domain).value_or(c);
    }
}

/// Code with a known defect may be correct only at the defect's boundary, which independent draws rarely reach.
void move_to_mask_boundary(const CaseGenerator& generator, const Contract& contract, Case& c, Draw& draw) {
    for (int step = 0; step < max_unmasking_steps; ++step) {
        const auto slot = static_cast<std::size_t>(draw.between(0, std::ssize(contract.fields()) - 1));
        const FieldInfo& field = contract.fields()[slot];
        if (field.derived || field.option) {
            continue;
        }
        const Index value = draw.between(field.low, std::min(field.high, 2 * c.values[slot] + 8));
        const auto neighbour = replace_value(contract, c, slot, value, generator.domain);
        if (neighbour && !generator.is_masked(contract, *neighbour)) {
            c = *neighbour;
            return;
        }
    }
}

/// Completes a drawn shape: its fill and sub-group size, and at the scale `limit` its growth.
void choose_data(const CaseGenerator& generator, const Contract& contract, const Batch& batch, Index index,
                 SplitMix64& bits, Draw& draw, Case& c) {
    c.data = draw_data(contract, batch.scale == Scale::limit ? 0 : index, bits);
    if (batch.scale == Scale::limit) {
        c = grow_to_limit(contract, c, index, {generator.domain, generator.max_elements, batch.needs_detectors});
    } else if (generator.draws_edge_fills && batch.scale != Scale::model && contract.get_kernel() != nullptr) {
        choose_edge_fill(contract, index, c);
    }
    if (const auto sizes = generator.sub_group_sizes.find(&contract); sizes != generator.sub_group_sizes.end()) {
        c.data.sub_group_size = draw.one_of(sizes->second);
    }
}

}  // namespace

std::optional<Case> CaseGenerator::draw_case(const Contract& contract, const Batch& batch, Index index) const {
    const Case& variant = batch.variant;
    const Scale scale = batch.scale;
    index += batch.first;
    const std::uint64_t variant_hash = hash_variant(contract, variant);
    // The device with detectors gets other cases than the main device.
    const auto stream = static_cast<std::uint64_t>(index) * 4 +
                        (batch.needs_detectors && scale == Scale::usual ? 3 : std::to_underlying(scale));
    SplitMix64 bits{seed, variant_hash, stream};
    int size = get_draw_size(scale, index);
    int remaining_draws = is_masked && bits.between(0, 15) > 0 ? max_unmasking_draws : 0;
    const bool targets_boundary = remaining_draws > 0 && scale != Scale::model && bits.between(0, 1) == 0;
    int oversized_count = 0;
    std::optional<Case> found;
    for (std::uint64_t attempt = 0; attempt < max_draws; ++attempt) {
        rc::Random random({seed, variant_hash, stream, attempt});
        Draw draw(random, size, domain);
        Case c = variant;
        contract.generate(c, draw);
        if (!contract.complete(c, domain) || contract.variant_of(c) != variant) {
            // Some variants have no shape among the models, or none so small.
            size = attempt % 200 == 199 ? Draw::nominal_size : size;
            continue;
        }
        if (scale == Scale::usual && draw.one_in(6)) {
            simplify_parameters(contract, c, domain, draw);
        }
        if (targets_boundary && is_masked(contract, c)) {
            move_to_mask_boundary(*this, contract, c, draw);
        }
        const Problem problem = contract.problem(c);
        if (problem.get_max_tensor_size() > max_elements ||
            (scale == Scale::tiny && problem.estimate_work() > max_tiny_work && oversized_count < 64)) {
            size = ++oversized_count % 4 == 0 ? std::min(size, 2 * Draw::nominal_size) / 2 : size;
            continue;
        }
        choose_data(*this, contract, batch, index, bits, draw, c);
        found = c;
        if (remaining_draws-- <= 0 || !is_masked(contract, c)) {
            break;
        }
    }
    return found;
}

void CaseGenerator::set_sub_group_sizes(const Contracts& contracts, const std::vector<int>& sizes) {
    for (const auto& contract : contracts) {
        const auto has_sub_group_prelude = [&] {
            const std::vector<Case> variants = contract->variants(domain);
            return !variants.empty() && contract->program(variants.front()).preamble.contains("sub_group");
        };
        if (!sizes.empty() && (contract->source().text.contains("sub_group") || has_sub_group_prelude())) {
            sub_group_sizes[contract.get()] = sizes;
        }
    }
}

bool CaseGenerator::is_always_masked(const Contract& contract, const Case& variant) const {
    // A fixed seed keeps the choice of variants, and so the driver's cache, the same from run to run.
    const CaseGenerator fixed{.domain = domain, .is_masked = is_masked};
    for (Index index = 0; is_masked && index < 2; ++index) {
        const auto c = fixed.draw_case(contract, {variant}, index);
        if (!c || !is_masked(contract, *c)) {
            return false;
        }
    }
    return is_masked != nullptr;
}

}  // namespace clvet
