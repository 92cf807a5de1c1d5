#include "harness/manifest/contract.hpp"

#include <ranges>
#include <set>

#include "harness/manifest/arguments.hpp"
#include "harness/manifest/inputs.hpp"
#include "harness/manifest/operator_call.hpp"
#include "harness/manifest/tensor_layout.hpp"
#include "harness/manifest/variant_sampler.hpp"

namespace clvet::manifest {
namespace {

double multiply_extents(const Formulas& extents, const Case& c) {
    double count = 1;
    for (const Formula& extent : extents) {
        count *= std::max(extent(c), 0.0);
    }
    return count;
}

double count_operator_terms(const OperatorShapes& shapes) {
    return static_cast<double>(count_elements(shapes.output)) * static_cast<double>(shapes.term_count);
}

std::string format_option_value(const Formula& formula, const Case& variant, const std::vector<FieldInfo>& fields) {
    const Node& tree = formula.expression.get_tree();
    if (tree.op == Node::Op::variable) {
        return fields[tree.index].show(variant.values.at(tree.index));
    }
    return std::to_string(formula.evaluate_integer(variant));
}

/// The ranged parameters on which offsets, strides and sizes depend, and no shape.
std::vector<int> list_layout_slots(const Manifest& description, const std::vector<const Array*>& tensors) {
    std::set<int> layout_slots;
    std::set<int> shape_slots;
    const auto collect_slots = [&](const Formulas& formulas, std::set<int>& slots) {
        for (const Formula& formula : formulas) {
            std::ranges::copy(description.list_parameters(formula), std::inserter(slots, slots.end()));
        }
    };
    for (const Array* const tensor : tensors) {
        collect_slots(tensor->shape, shape_slots);
        collect_slots(tensor->storage.strides, layout_slots);
        for (const std::optional<Formula>& formula : {tensor->storage.offset, tensor->storage.size}) {
            collect_slots(formula ? Formulas{*formula} : Formulas{}, layout_slots);
        }
    }
    for (const ReferenceStep& step : description.steps) {
        collect_slots(step.over, shape_slots);
    }
    std::erase_if(layout_slots,
                  [&](int slot) { return shape_slots.contains(slot) || !description.fields[slot].values.empty(); });
    return {layout_slots.begin(), layout_slots.end()};
}

/// The elements that `evaluate_reference` holds with their bounds.
double count_tracked_elements(const Manifest& description, const Case& c) {
    const auto count_array = [&](int array) {
        return array < 0 ? 0 : static_cast<double>(count_elements(description.arrays[array].get_shape(c)));
    };
    double count = 0;
    for (const ReferenceStep& step : description.steps) {
        count += description.arrays[step.output].is_read_later || !step.scatter.empty() ? count_array(step.output) : 0;
        // An operator holds its operands, its outputs and a temporary of their size.
        count += step.used_operator != nullptr ? 2 * count_array(step.output) : 0;
        std::ranges::for_each(step.operands, [&](int operand) { count += 2 * count_array(operand); });
    }
    return count;
}

}  // namespace

ManifestContract::ManifestContract(std::shared_ptr<const Manifest> description, std::shared_ptr<const Source> source)
    : ContractFor(description->name, std::move(source)), description_(std::move(description)) {
    for (std::size_t slot = 1; slot < description_->fields.size(); ++slot) {
        const FieldInfo& info = description_->fields[slot];
        Field field{};
        if (info.derived) {
            field = info.groups ? feature(info.name) : quantity(info.name);
        } else if (info.values.empty()) {
            field = parameter(info.name, info.low, info.high);
        } else {
            field = info.labels.empty() ? choice_of(info.name, info.values) : choice(info.name, info.labels);
        }
        if (info.option) {
            option(field);
        } else if (!info.values.empty()) {
            drawn_slots_.push_back(field.slot);
        }
        if (info.fallback) {
            defaulting(field, *info.fallback);
        }
    }
    std::ranges::transform(description_->ranged, std::back_inserter(drawn_slots_), &RangeParameter::slot);
    for (const RangeParameter& ranged : description_->ranged) {
        for (const std::optional<Formula>& step_size : {ranged.tile, ranged.multiple}) {
            const auto is_derived = [&](int slot) { return fields()[slot].derived; };
            needs_derived_.at(ranged.slot) |= step_size && std::ranges::any_of(step_size->list_slots(), is_derived);
        }
    }
    for (const Array& array : description_->arrays) {
        tensors_.push_back(&array);
    }
    for (const ArgumentSpec& spec : description_->arguments) {
        if (spec.memory) {
            tensors_.push_back(&*spec.memory);
        }
    }
    layout_slots_ = list_layout_slots(*description_, tensors_);
    if (description_->count_combinations() > max_enumerated_variants) {
        const bool domains_differ = std::ranges::any_of(description_->constraints, [](const Constraint& constraint) {
            return constraint.host_only && constraint.parameters.empty();
        });
        sampled_variants_.fill(sample_variants(*description_, *this, Domain::host));
        if (domains_differ) {
            sampled_variants_.at(std::to_underlying(Domain::full)) =
                sample_variants(*description_, *this, Domain::full);
        }
    }
}

std::vector<Case> ManifestContract::variants(Domain domain) const {
    return description_->count_combinations() > max_enumerated_variants
               ? sampled_variants_.at(std::to_underlying(domain))
               : Contract::variants(domain);
}

bool ManifestContract::offers(const Case& variant, Domain domain) const {
    Case c = variant;
    derive(c);
    const auto excludes_variant = [&](const Constraint& constraint) {
        return constraint.parameters.empty() && (domain == Domain::host || !constraint.host_only) &&
               constraint.holds(c) == 0;
    };
    return std::ranges::contains(description_->precisions, precision_of(variant)) &&
           std::ranges::none_of(description_->constraints, excludes_variant);
}

void ManifestContract::derive(Case& c) const {
    for (const auto& [slot, formula] : description_->derived) {
        const double value = formula(c);
        c.values.at(slot) = std::isfinite(value) ? static_cast<Index>(std::clamp(value, -0x1p62, 0x1p62)) : 0;
    }
}

const Constraint* ManifestContract::find_failing_constraint(const Case& c, Domain domain) const {
    const auto found = std::ranges::find_if(description_->constraints, [&](const Constraint& constraint) {
        return (domain == Domain::host || !constraint.host_only) && constraint.holds(c) == 0;
    });
    return found == description_->constraints.end() ? nullptr : &*found;
}

bool ManifestContract::has_empty_tensor(const Case& c) const {
    return std::ranges::any_of(tensors_, [&](const Array* tensor) {
        return !tensor->is_absent(c) &&
               std::ranges::any_of(tensor->shape, [&](const Formula& extent) { return !(extent(c) >= 1); });
    });
}

double ManifestContract::count_padding(const Case& c) const {
    double count = 0;
    for (const Array* const tensor : tensors_) {
        if (!tensor->storage.tag.empty() && !tensor->is_absent(c)) {
            count += static_cast<double>(compute_layout(*tensor, c).size) / tensor->storage.block_bytes -
                     multiply_extents(tensor->shape, c);
        }
    }
    return count;
}

double ManifestContract::count_terms(const ReferenceStep& step, const Case& c) const {
    if (!is_step_needed(*description_, step, c)) {
        return 0;
    }
    if (step.used_operator != nullptr) {
        return count_operator_terms(make_operator_call(*description_, step, c).shapes);
    }
    const Formulas& shape = description_->arrays[step.output].shape;
    double count = multiply_extents(shape, c) * multiply_extents(step.over, c);
    for (const auto& [axis, index] : step.scatter) {
        count /= shape[axis](c);
    }
    return count;
}

double ManifestContract::estimate_work(const Case& c) const {
    double total = 0;
    for (const Array* const tensor : tensors_) {
        total += tensor->is_absent(c) ? 0 : multiply_extents(tensor->shape, c);
    }
    for (const ReferenceStep& step : description_->steps) {
        total += total <= max_work ? count_terms(step, c) : 0;
    }
    return total;
}

std::optional<ManifestContract::ConstraintViolation> ManifestContract::find_size_violation(const Case& c) const {
    const auto is_empty = [&](const Formula& extent) { return extent.evaluate_integer(c) < 1; };
    for (const Array* const tensor : tensors_) {
        if (tensor->is_absent(c)) {
            continue;
        }
        if (std::ranges::any_of(tensor->shape, is_empty)) {
            return ConstraintViolation{tensor->place, "it has no elements"};
        }
        const Shape shape = tensor->get_shape(c);
        if (count_elements(shape) > max_elements ||
            (!tensor->storage.tag.empty() && compute_layout(*tensor, c).size > max_elements)) {
            return ConstraintViolation{tensor->place, "it passes the limit of 2^27 elements"};
        }
        if (tensor->is_distinct && std::floor(tensor->range[1](c)) - std::ceil(tensor->range[0](c)) + 1 <
                                       static_cast<double>(shape[shape.rank() - 1])) {
            return ConstraintViolation{tensor->place, "its range has too few values for them to be distinct"};
        }
    }
    for (const ArgumentSpec& spec : description_->arguments) {
        if (spec.kind == ArgumentSpec::Kind::local && (!spec.when || (*spec.when)(c) != 0) &&
            is_empty(spec.values.front())) {
            return ConstraintViolation{spec.values.front().place, "it has no elements"};
        }
        if (const auto tensors = find_aliased_tensors(*description_, spec, c);
            tensors && !can_share_buffer(*tensors->first, *tensors->second, c)) {
            return ConstraintViolation{tensors->first->place, "its offset or strides differ from those of its alias"};
        }
    }
    if (std::ranges::any_of(description_->global, is_empty) || multiply_extents(description_->global, c) > 0x1p31) {
        return ConstraintViolation{description_->global.front().place, "it has no work-items, or more than 2^31"};
    }
    const auto is_zero = [&](const Formula& extent) { return extent.evaluate_integer(c) == 0; };
    if (std::ranges::any_of(description_->local, is_empty) && !std::ranges::all_of(description_->local, is_zero)) {
        return ConstraintViolation{description_->local.front().place, "its sizes are neither all positive nor all 0"};
    }
    if (estimate_work(c) > max_work) {
        return ConstraintViolation{description_->steps.back().place, "the reference passes the limit of 2^28 terms"};
    }
    return std::nullopt;
}

std::optional<ManifestContract::ConstraintViolation> ManifestContract::find_violation(const Case& c,
                                                                                      Domain domain) const {
    for (const RangeParameter& ranged : description_->ranged) {
        const Index value = c.values.at(ranged.slot);
        const FieldInfo& field = fields()[ranged.slot];
        if (ranged.multiple &&
            (value % evaluate_step_size(ranged.multiple, c) != 0 || value < field.low || value > field.high)) {
            return ConstraintViolation{ranged.multiple->place, "the range holds no such multiple"};
        }
    }
    if (const Constraint* const constraint = find_failing_constraint(c, domain)) {
        return ConstraintViolation{constraint->holds.place, "this constraint fails"};
    }
    for (const auto& [slot, formula] : description_->derived) {
        std::ignore = formula.evaluate_integer(c);
    }
    return find_size_violation(c);
}

bool ManifestContract::admits(const Case& c, Domain domain) const { return !find_violation(c, domain); }

Problem ManifestContract::problem(const Case& c) const {
    const Manifest& description = *description_;
    Problem problem{.inputs = {},
                    .outputs = {},
                    .accumulator = description.accumulator.type(c),
                    .code_bits = description.code_bits};
    double terms = 0;
    const StepShapes step_shapes = infer_step_shapes(description, c);
    for (const auto& [step, shapes] : std::views::zip(description.steps, step_shapes)) {
        terms += shapes ? count_operator_terms(*shapes) : count_terms(step, c);
        problem.is_nonlinear = problem.is_nonlinear || (step.is_nonlinear && !description.copies);
    }
    Index result_count = 0;
    for (const Array& array : description.arrays) {
        if (array.result >= 0 && !array.is_absent(c)) {
            Output& output = problem.outputs.emplace_back(array.name, array.get_shape(c), array.element.type(c));
            std::ranges::for_each(array.axes, [&](const std::string& axis) { output.axes.push_back(axis); });
            result_count += count_elements(output.shape);
        }
    }
    for (const auto& [step, shapes] : std::views::zip(description.steps, step_shapes)) {
        const int result = description.get_result_index(description.arrays[step.output], c);
        if (result >= 0 && shapes && !step.then && step.used_operator->outputs[0].kind == OutputKind::ranked_indices &&
            !description.arrays[step.operands[0]].written) {
            problem.outputs[result].ranking = {description.arrays[step.operands[0]].input, shapes->indexed_axis};
        }
    }
    problem.terms = description.copies
                        ? 0
                        : std::max<Index>(ceil_div(static_cast<Index>(terms), std::max<Index>(result_count, 1)), 1);
    problem.inputs = describe_inputs(description, c, step_shapes, problem.terms);
    problem.keeps_signed_zeros = description.keeps_signed_zeros;
    problem.has_packed_factors = !description.copies && std::ranges::any_of(description.arrays, [](const Array& array) {
        return array.uses_all_bits && array.input >= 0;
    });
    problem.is_finite_only = description.is_finite_only;
    problem.tracked_elements = count_tracked_elements(description, c);

    // The fill `large` sends values that no range promises, unless every input has one.
    const auto has_range = [](const Array& array) {
        return array.input >= 0 && !array.shape.empty() && !array.range.empty();
    };
    const auto lacks_range = [](const Input& input) { return is_floating(input.type) && !input.range; };
    const bool sums_in_half =
        description.accumulator.binding == ElementType::Binding::fixed && problem.accumulator == Type::f16;
    problem.forbids_overflow = !sums_in_half && std::ranges::any_of(description.arrays, has_range) &&
                               (c.data.fill != Fill::large || std::ranges::none_of(problem.inputs, lacks_range));
    return problem;
}

Program ManifestContract::program(const Case& variant) const {
    Case c = variant;
    derive(c);
    std::string options;
    for (const OptionText& option : description_->options) {
        if (option.when && (*option.when)(c) == 0) {
            continue;
        }
        options += options.empty() ? "" : " ";
        for (const auto& [text, braced] : option.parts) {
            options += text;
            if (const auto* element = std::get_if<ElementType>(&braced)) {
                options += get_traits(element->type(variant)).name;
            } else if (const auto* formula = std::get_if<Formula>(&braced)) {
                options += format_option_value(*formula, c, fields());
            }
        }
    }
    return {description_->entry_point, options, description_->preamble};
}

void ManifestContract::prepare(const Case& c, Operands& operands) const {
    for (const ArgumentSpec& spec : description_->arguments) {
        if (const auto tensors = find_aliased_tensors(*description_, spec, c);
            tensors && !tensors->first->written && !tensors->second->written) {
            operands.at(tensors->first->input) = operands.at(tensors->second->input);
        }
    }
    for (const Array& array : description_->arrays) {
        if (array.encoded >= 0) {
            encode_operand(array, c, operands);
        }
    }
}

Launch ManifestContract::launch(const Case& c) const {
    Launch launch{
        .arguments = make_arguments(*description_, c), .global = evaluate_shape(description_->global, c), .local = {}};
    if (!description_->local.empty() && description_->local.front()(c) != 0) {
        launch.local = evaluate_shape(description_->local, c);
    }
    return launch;
}

}  // namespace clvet::manifest
