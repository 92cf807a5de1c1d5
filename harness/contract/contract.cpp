#include "harness/contract/contract.hpp"

#include <numeric>

#include "harness/support/error.hpp"

namespace clvet {
namespace {

std::vector<Index> list_values_up_to(Index last) {
    std::vector<Index> values(last + 1);
    std::ranges::iota(values, 0);
    return values;
}

}  // namespace

Contract::Contract(std::string name, std::shared_ptr<const Source> source)
    : name_(std::move(name)), source_(std::move(source)) {
    option(choice("precision", {precision_names.begin(), precision_names.end()}));
}

Field Contract::field_named(std::string_view name) const {
    const auto found = std::ranges::find(fields_, name, &FieldInfo::name);
    if (found == fields_.end()) {
        throw std::logic_error(format_text("{} has no field '{}'", name_, name));
    }
    return {static_cast<int>(found - fields_.begin())};
}

Type Contract::storage_type(const Case& c) {
    return std::array{Type::f32, Type::f16, Type::f16, Type::f64}.at(c[precision]);
}

Type Contract::compute_type(const Case& c) { return precision_of(c) == Precision::mixed ? Type::f32 : storage_type(c); }

std::string Contract::advice() const {
    return written_for().empty() ? "" : format_text("; clvet's contract is that of {}", written_for());
}

bool Contract::complete(Case& c, Domain domain) const {
    for (std::size_t slot = 0; slot < fields_.size(); ++slot) {
        const FieldInfo& field = fields_[slot];
        const Index value = c.values[slot];
        const bool is_valid = field.values.empty() ? value >= field.low && value <= field.high
                                                   : std::ranges::contains(field.values, value);
        if (!field.derived && !is_valid) {
            return false;
        }
    }
    derive(c);
    return offers(c, domain) && admits(c, domain);
}

Case Contract::variant_of(const Case& c) const {
    Case variant;
    for (std::size_t slot = 0; slot < fields_.size(); ++slot) {
        variant.values[slot] = fields_[slot].option ? c.values[slot] : 0;
    }
    return variant;
}

std::vector<Case> Contract::variants(Domain domain) const {
    std::vector<Case> offered;
    Case variant;
    const auto enumerate_from = [&](const auto& self, std::size_t slot) -> void {
        if (slot == fields_.size()) {
            if (offers(variant, domain)) {
                offered.push_back(variant);
            }
        } else if (!fields_[slot].option) {
            self(self, slot + 1);
        } else {
            for (const Index value : fields_[slot].values) {
                variant.values[slot] = value;
                self(self, slot + 1);
            }
        }
    };
    enumerate_from(enumerate_from, 0);
    return offered;
}

Field Contract::add_field(FieldInfo info) {
    if (fields_.size() == max_fields) {
        throw InputError("{} has more than {} parameters and features", name_, max_fields);
    }
    fields_.push_back(std::move(info));
    return {static_cast<int>(fields_.size()) - 1};
}

Field Contract::parameter(std::string name, Index low, Index high) {
    return add_field({.name = std::move(name), .low = low, .high = high, .simplest = std::clamp<Index>(0, low, high)});
}

Field Contract::choice(std::string name, std::vector<std::string> labels) {
    const Field field = choice_of(std::move(name), list_values_up_to(std::ssize(labels) - 1));
    fields_.back().labels = std::move(labels);
    return field;
}

Field Contract::choice_of(std::string name, std::vector<Index> values) {
    const auto [low, high] = std::ranges::minmax(values);
    const Index simplest = values.front();
    return add_field({.name = std::move(name),
                      .low = low,
                      .high = high,
                      .simplest = simplest,
                      .values = std::move(values),
                      .groups = true});
}

Field Contract::feature(std::string name, Index high) {
    return add_field({.name = std::move(name), .high = high, .derived = true, .groups = true});
}

Field Contract::quantity(std::string name) { return add_field({.name = std::move(name), .derived = true}); }

Field Contract::option(Field field) {
    FieldInfo& info = fields_[field.slot];
    info.option = true;
    if (info.derived) {
        info.values = list_values_up_to(info.high);
    }
    return field;
}

Field Contract::defaulting(Field field, Index fallback) {
    fields_[field.slot].fallback = fallback;
    return field;
}

}  // namespace clvet
