#include "harness/manifest/description.hpp"

#include <ranges>

namespace clvet::manifest {

Index Formula::evaluate_integer(const Case& c) const {
    const double value = expression(c);
    if (!std::isfinite(value) || value != std::floor(value)) {
        throw make_error(format_text("must be a whole number, and is {} in one case; div and ceil_div round", value));
    }
    // Sizes beyond every limit are rejected later, so they only have to stay large.
    return static_cast<Index>(std::clamp(value, -0x1p62, 0x1p62));
}

std::vector<int> Formula::list_slots() const {
    std::vector<int> found;
    expression.get_tree().for_each([&](const Node& node) {
        if (node.op == Node::Op::variable && !std::ranges::contains(found, node.index)) {
            found.push_back(node.index);
        }
    });
    return found;
}

Shape evaluate_shape(const Formulas& extents, const Case& c) {
    Shape shape;
    for (const Formula& extent : extents) {
        shape.push_back(extent.evaluate_integer(c));
    }
    return extents.empty() ? Shape{1} : shape;
}

Index evaluate_step_size(const std::optional<Formula>& formula, const Case& c) {
    if (!formula) {
        return 1;
    }
    const Index step = formula->evaluate_integer(c);
    if (step < 1 || step > max_elements) {
        throw formula->make_error(format_text("is {} in one case", step));
    }
    return step;
}

std::string format_shape(const Shape& shape) {
    std::string text;
    for (const Index extent : shape) {
        text += format_text("{}{}", text.empty() ? "" : ", ", extent);
    }
    return "[" + text + "]";
}

Type ElementType::type(const Case& c) const {
    if (binding == Binding::fixed) {
        return fixed;
    }
    return binding == Binding::storage ? Contract::storage_type(c) : Contract::compute_type(c);
}

const Array* Manifest::find_memory(const ArgumentSpec& argument) const {
    if (argument.memory) {
        return &*argument.memory;
    }
    return argument.kind == ArgumentSpec::Kind::tensor ? &arrays[argument.array] : nullptr;
}

std::vector<int> Manifest::list_parameters(const Formula& formula) const {
    std::vector<int> slots = formula.list_slots();
    // Each derived value follows those that it names.
    for (const auto& [slot, definition] : std::views::reverse(derived)) {
        if (std::erase(slots, slot) > 0) {
            std::ranges::copy(definition.list_slots(), std::back_inserter(slots));
        }
    }
    std::ranges::sort(slots);
    slots.erase(std::ranges::unique(slots).begin(), slots.end());
    return slots;
}

int Manifest::get_result_index(const Array& array, const Case& c) const {
    if (array.result < 0 || array.is_absent(c)) {
        return -1;
    }
    return static_cast<int>(std::ranges::count_if(arrays, [&](const Array& other) {
        return other.result >= 0 && other.result < array.result && !other.is_absent(c);
    }));
}

double Manifest::count_combinations() const {
    double count = 1;
    for (const FieldInfo& field : fields | std::views::drop(1)) {
        count *= field.option ? static_cast<double>(field.values.size()) : 1;
    }
    return count;
}

}  // namespace clvet::manifest
