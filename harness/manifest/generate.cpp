// How a manifest's contract draws a case.

#include "harness/manifest/arguments.hpp"
#include "harness/manifest/contract.hpp"
#include "harness/manifest/tensor_layout.hpp"

namespace clvet::manifest {
namespace {

constexpr int max_halvings = 31;
constexpr int repairs_per_draw = 100;
constexpr int draws_per_alias = 64;

/// A user's ranges are limits, and the product of them all may take hours.
double draw_work_budget(Draw& draw) {
    if (draw.tiny()) {
        return 1e4;
    }
    return draw.model() ? 0x1p23 : power_of_two(draw.one_in(16) ? 19 : 16);
}

}  // namespace

void ManifestContract::draw_parameter(Case& c, Draw& draw, int slot, int halvings) const {
    const FieldInfo& field = fields()[slot];
    if (!field.values.empty()) {
        c.values.at(slot) = draw.one_of(field.values);
        return;
    }
    const RangeParameter& ranged = *std::ranges::find(description_->ranged, slot, &RangeParameter::slot);
    if (needs_derived_.at(slot)) {
        // The choices are drawn first.
        derive(c);
    }
    const Index multiple = evaluate_step_size(ranged.multiple, c);
    const Index tile = ceil_div(evaluate_step_size(ranged.tile, c), multiple);
    const auto low = static_cast<Index>(std::ceil(static_cast<double>(field.low) / multiple));
    const auto high = static_cast<Index>(std::floor(static_cast<double>(field.high) / multiple));
    // However often the range is halved, it reaches a third tile.
    const Index halved = (high - low) / (Index{1} << static_cast<unsigned>(halvings));
    const Index limit = std::min(high, low + std::max(halved, 2 * tile));
    Index value = 0;
    if (draw.one_in(16)) {
        value = draw.one_in(2) ? low : limit;
    } else if (ranged.tile && limit >= 1) {
        value = draw.around(tile, limit);
    } else {
        value = limit - low < 8 ? draw.between(low, limit) : draw.sized(low, limit);
    }
    c.values.at(slot) = (value < low || value > limit ? draw.between(low, limit) : value) * multiple;
}

// Drawing one parameter of a failing constraint again, from a range that widens, keeps the others that hold.
bool ManifestContract::repair_constraints(Case& c, Draw& draw, int halvings) const {
    derive(c);
    const Domain domain = draw.host() ? Domain::host : Domain::full;
    for (int repair = 0; const Constraint* const constraint = find_failing_constraint(c, domain); ++repair) {
        if (constraint->parameters.empty() || repair == repairs_per_draw) {
            return false;
        }
        draw_parameter(c, draw, draw.one_of(constraint->parameters), std::max(halvings - repair, 0));
        derive(c);
    }
    return true;
}

void ManifestContract::align_aliases(Case& c, Draw& draw) const {
    const Domain domain = draw.host() ? Domain::host : Domain::full;
    for (const ArgumentSpec& spec : description_->arguments) {
        const auto tensors = find_aliased_tensors(*description_, spec, c);
        const auto is_aligned = [&](const Case& candidate) {
            return !tensors || (find_failing_constraint(candidate, domain) == nullptr &&
                                can_share_buffer(*tensors->first, *tensors->second, candidate));
        };
        Case aligned = c;
        for (int attempt = 0; attempt < draws_per_alias && !layout_slots_.empty() && !is_aligned(aligned); ++attempt) {
            std::ranges::for_each(layout_slots_, [&](int slot) { draw_parameter(aligned, draw, slot, max_halvings); });
            derive(aligned);
        }
        if (is_aligned(aligned)) {
            c = aligned;
        } else {
            c.values.at(spec.alias_slot) = 0;
        }
    }
}

void ManifestContract::generate(Case& c, Draw& draw) const {
    double budget = draw_work_budget(draw);
    // While a case is too large, halve the ranges. One shrinks more slowly at first, so that each extent is long in
    // some cases.
    const int long_slot = drawn_slots_.empty() ? 0 : draw.one_of(drawn_slots_);
    // Offsets and strides are halved apart from the shapes, so that neither leaves the other only small values.
    int layout_halvings = 0;
    for (int halvings = 0; halvings < max_halvings;) {
        for (const int slot : drawn_slots_) {
            const int shape_halvings =
                slot == long_slot ? std::clamp(2 * halvings - 16, halvings / 4, max_halvings) : halvings;
            draw_parameter(c, draw, slot,
                           std::ranges::contains(layout_slots_, slot) ? layout_halvings : shape_halvings);
        }
        if (!repair_constraints(c, draw, halvings) || has_empty_tensor(c)) {
            return;
        }
        if (estimate_work(c) > budget) {
            // Some kernels have no small case.
            budget *= 1.2;
            ++halvings;
        } else if (const double excess = layout_slots_.empty() ? 0 : count_padding(c) / budget;
                   excess > 1 && layout_halvings < max_halvings) {
            layout_halvings = std::min(layout_halvings + 1 + std::ilogb(excess), max_halvings);
        } else {
            break;
        }
    }
    align_aliases(c, draw);
}

}  // namespace clvet::manifest
