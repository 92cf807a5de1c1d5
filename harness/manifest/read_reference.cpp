#include <ranges>

#include "harness/manifest/analysis.hpp"
#include "harness/manifest/reading.hpp"
#include "harness/support/regex.hpp"

namespace clvet::manifest {
namespace {

using Op = Node::Op;

constexpr std::size_t max_steps = 32;

std::string trim_whitespace(const std::string& text) {
    const auto first = text.find_first_not_of(" \t\r\n");
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

/// Whether a step has a node that satisfies `predicate`.
template <class Predicate>
bool has_node(const ReferenceStep& step, const Predicate& predicate) {
    bool found = false;
    step.for_each_node([&](const Node& node) { found = found || predicate(node); });
    return found;
}

bool is_inexact_call(const Node& node) { return node.op == Op::call && !node.function->is_exact(); }

class StepReader {
public:
    StepReader(const TomlTable& table, Manifest& description) : table_(table), description_(description) {
        for (const Array& array : description.arrays) {
            symbols_.tensors.push_back({array.name, static_cast<int>(array.shape.size())});
        }
    }

    ReferenceStep read() && {
        std::vector<std::string> keys{"output", "shape", "then", "where", "ulps", "use"};
        if (table_.has_key("use")) {
            find_operator(keys);
        } else {
            keys.insert(keys.end(), {"over", "term", "reduce", "scatter"});
        }
        table_.require_known_keys(keys);
        const std::string output = read_output_indices();
        const std::vector<std::string> axes = symbols_.indices;
        step_.place = table_.format_location(step_.used_operator != nullptr ? "use" : "term");
        step_.used_operator != nullptr ? read_operator_keys() : read_term();

        symbols_.indices = axes;
        step_.where = read_formula(table_, "where", description_, {.indices = axes, .tensors = {}});
        step_.total = static_cast<int>(symbols_.tensors.size());
        symbols_.tensors.push_back({"v", 0});
        step_.then = read_formula(table_, "then", description_, symbols_);
        if (step_.then) {
            mark_reads(step_.then->expression.get_tree(), Role::addend);
        }
        read_ulps();
        analyse_step();
        step_.output = add_output("output", output, axes);
        for (const Operator::OutputSpec& further : list_further_outputs()) {
            step_.further_outputs.push_back(
                table_.has_key(further.name) ? add_output(further.name, table_.get_string(further.name), axes) : -1);
        }
        return std::move(step_);
    }

private:
    [[nodiscard]] int find_array(const std::string& name) const {
        // A scalar's value comes first, and any other array of its name hides it.
        const auto reversed = std::views::reverse(description_.arrays);
        return static_cast<int>(reversed.end() - std::ranges::find(reversed, name, &Array::name)) - 1;
    }

    [[nodiscard]] std::span<const Operator::OutputSpec> list_further_outputs() const {
        return step_.used_operator == nullptr ? std::span<const Operator::OutputSpec>()
                                              : std::span(step_.used_operator->outputs).subspan(1);
    }

    [[nodiscard]] std::string suggest_array(const std::string& name) const {
        std::vector<std::string> names;
        std::ranges::transform(description_.arrays, std::back_inserter(names), &Array::name);
        return suggest_name(name, names);
    }

    void add_index(const std::string& name, const std::string& place) {
        require_new_name(name, place, description_);
        if (std::ranges::contains(symbols_.indices, name)) {
            throw InputError("{}: the index '{}' is given twice", place, name);
        }
        symbols_.indices.push_back(name);
        for (SymbolTable::Tensor& hidden_value : symbols_.tensors) {
            hidden_value.name = hidden_value.name == name ? "" : hidden_value.name;
        }
    }

    /// Returns the name in "c(m, n)".
    std::string read_output_indices() {
        static const Regex form(R"(\s*(\w+)\s*(?:\(((?:[^(),]+,){0,5}[^(),]+)\)\s*)?)");
        static const Regex index_name("[^,]+");
        const std::string text = table_.get_string("output");
        const auto groups = text.size() > 1000 ? std::nullopt : form.match(text);
        if (!groups) {
            throw table_.make_error("output", "must be a tensor with a name for each index, such as \"c(m, n)\"");
        }
        for (const Regex::Groups& index : index_name.find_all(groups->at(2))) {
            add_index(trim_whitespace(index[0]), table_.format_location("output"));
        }
        step_.indices = static_cast<int>(symbols_.indices.size());
        return groups->at(1);
    }

    /// The extent of the first axis that the term subscripts with this index alone.
    [[nodiscard]] Formula infer_extent(int index, std::string_view key, std::string_view remedy) const {
        const Formula* found = nullptr;
        const auto visit_node = [&](const Node& node) {
            for (std::size_t axis = 0; node.op == Op::element && axis < node.operands.size(); ++axis) {
                const Node& subscript = node.operands[axis];
                if (found == nullptr && subscript.op == Op::variable && subscript.index == max_fields + index) {
                    found = &description_.arrays[node.index].shape[axis];
                }
            }
        };
        step_.for_each_node(visit_node);
        if (found == nullptr) {
            throw table_.make_error(
                key, format_text("no tensor gives the extent of '{}'; {}", symbols_.indices[index], remedy));
        }
        return *found;
    }

    void read_term() {
        const auto over = table_.get_items("over");
        if (over.size() > max_rank) {
            throw table_.make_error("over", format_text("must have at most {} indices", max_rank));
        }
        for (const auto& item : over) {
            add_index(trim_whitespace(item.text.substr(0, item.text.find('<'))), item.place);
        }
        step_.term = read_formula(table_, "term", description_, symbols_);
        if (!step_.term) {
            throw table_.make_error("term", "this key is missing");
        }
        read_scatter();
        for (int index = step_.indices; const auto& item : over) {
            const auto less = item.text.find('<');
            step_.over.push_back(
                less == std::string::npos
                    ? infer_extent(index, "over", "write it as \"k < K\"")
                    : parse_formula({trim_whitespace(item.text.substr(less + 1)), item.place}, description_));
            ++index;
        }
        const std::vector<std::string> reductions{"sum", "min", "max"};
        if (const std::size_t reduce = table_.get_choice_index("reduce", reductions); reduce > 0) {
            step_.extreme = find_math_function(reductions[reduce]);
        }
        mark_reads(step_.term->expression.get_tree(), Role::signal);
        mark_masked(step_.term->expression.get_tree());
    }

    void read_scatter() {
        const TomlTable scatter = table_.get_table("scatter");
        const std::vector<std::string> axes(symbols_.indices.begin(), symbols_.indices.begin() + step_.indices);
        scatter.require_known_keys(axes);
        SymbolTable symbols = symbols_;
        for (int axis = 0; axis < step_.indices; ++axis) {
            // A placeholder keeps the slots of the other indices.
            symbols.indices[axis] = scatter.has_key(axes[axis]) ? format_text("_scattered{}", axis) : axes[axis];
        }
        for (int axis = 0; axis < step_.indices; ++axis) {
            if (const auto index = read_formula(scatter, axes[axis], description_, symbols)) {
                step_.scatter.emplace_back(axis, *index);
                mark_reads(index->expression.get_tree(), Role::signal);
            }
        }
    }

    void find_operator(std::vector<std::string>& keys) {
        std::vector<std::string> names;
        for (const Operator& entry : list_operators()) {
            names.emplace_back(entry.name);
        }
        step_.used_operator = &list_operators()[table_.get_choice_index("use", names)];
        for (const Operator::OperandSpec& operand : step_.used_operator->operands) {
            keys.emplace_back(operand.name);
        }
        for (const Operator::SettingSpec& setting : step_.used_operator->settings) {
            keys.emplace_back(setting.name);
        }
        for (const Operator::OutputSpec& further : list_further_outputs()) {
            keys.emplace_back(further.name);
        }
    }

    int read_operand(const Operator::OperandSpec& operand) {
        const auto items = table_.get_items(operand.name);
        if (operand.is_optional && operand.rank == 0 && items.size() == 1 && find_array(items[0].text) < 0 &&
            (!is_identifier(items[0].text) ||
             std::ranges::contains(description_.fields, items[0].text, &FieldInfo::name))) {
            step_.constants.emplace_back(operand.name, parse_formula(items[0], description_));
            return -1;
        }
        const std::string name = table_.get_string(operand.name);
        const int position = find_array(name);
        if (position < 0) {
            throw table_.make_error(operand.name, format_text("unknown tensor '{}'{}", name, suggest_array(name)));
        }
        Array& array = description_.arrays[position];
        if (operand.rank > 0 && std::ssize(array.shape) != operand.rank) {
            throw table_.make_error(operand.name, format_text("'{}' must have {} axes", name, operand.rank));
        }
        if (operand.role == Role::code) {
            if (get_traits(array.element.fixed).bytes != 1 || array.written || !array.range.empty() || array.role ||
                description_.code_bits > 0) {
                throw table_.make_error(operand.name,
                                        "must be the one argument of codes: char or uchar, with no range");
            }
            description_.code_bits = array.storage.bits;
        }
        mark_read(array, operand.role);
        array.masked_axes = operand.masked_axis_count > 0 ? operand.masked_axis_count : array.masked_axes;
        return position;
    }

    void read_operator_keys() {
        for (const Operator::OperandSpec& operand : step_.used_operator->operands) {
            step_.operands.push_back(operand.is_optional && !table_.has_key(operand.name) ? -1 : read_operand(operand));
        }
        for (const auto& [key, count, default_value, min_value] : step_.used_operator->settings) {
            Formulas values = read_formulas(table_, key, description_, count, count);
            values.resize(count,
                          parse_formula({std::to_string(default_value), table_.format_location(key)}, description_));
            step_.settings.insert(step_.settings.end(), values.begin(), values.end());
        }
    }

    static void mark_read(Array& array, Role role) {
        array.is_read_later = array.written;
        array.old_content_read = array.old_content_read || !array.written;
        array.role = array.role.value_or(role);
    }

    /// The first factor of a product keeps the role, and the others are weights, as is each factor of `v`.
    void mark_reads(const Node& node, Role role) {
        if (node.op == Op::element && node.index < std::ssize(description_.arrays)) {
            mark_read(description_.arrays[node.index], role);
        }
        const auto is_scalar = [](const Node& factor) { return factor.op == Op::element && factor.operands.empty(); };
        const bool product = node.op == Op::multiply && node.operands[0].reads_data && node.operands[1].reads_data;
        const auto is_total = [&](const Node& factor) { return is_scalar(factor) && factor.index == step_.total; };
        const bool second_leads = product && is_scalar(node.operands[0]) && !(step_.then && is_total(node.operands[0]));
        for (std::size_t position = 0; position < node.operands.size(); ++position) {
            mark_reads(node.operands[position], product && (position == 1) != second_leads ? Role::weight : role);
        }
    }

    /// Finds a factor whose last subscripts are the indices of the sum.
    bool mark_masked(const Node& node) {
        if (node.op == Op::multiply) {
            return mark_masked(node.operands[0]) || mark_masked(node.operands[1]);
        }
        const int axes = static_cast<int>(step_.over.size());
        if (node.op != Op::element || axes == 0 || std::ssize(node.operands) < axes || step_.extreme != nullptr ||
            !step_.scatter.empty()) {
            return false;
        }
        for (int axis = 0; axis < axes; ++axis) {
            const Node& subscript = node.operands.end()[axis - axes];
            if (subscript.op != Op::variable || subscript.index != max_fields + step_.indices + axis) {
                return false;
            }
        }
        description_.arrays[node.index].masked_axes = axes;
        return true;
    }

    void read_ulps() {
        const bool has_call =
            (step_.used_operator != nullptr && step_.used_operator->is_nonlinear) ||
            has_node(step_, [](const Node& node) { return is_inexact_call(node) && node.reads_data; });
        step_.ulps = table_.has_key("ulps") ? table_.get_number("ulps") : 0;
        if (table_.has_key("ulps") &&
            (std::isnan(step_.ulps) || step_.ulps < (has_call ? 0.5 : 0) || step_.ulps > 65536)) {
            throw table_.make_error("ulps", "must be from 0.5 to 65536");
        }
        step_.ulps_on_result = !has_call && step_.ulps > 0;
    }

    void analyse_step() {
        const auto holds_reals = [&](int index) {
            return index >= 0 && index < step_.total && description_.arrays[index].holds_reals;
        };
        step_.reads_reals = std::ranges::any_of(step_.operands, holds_reals) || has_node(step_, [&](const Node& node) {
                                return node.op == Op::element && holds_reals(node.index);
                            });
        step_.is_nonlinear =
            has_node(step_, [](const Node& node) { return node.op == Op::divide || is_inexact_call(node); });
        if (step_.used_operator != nullptr) {
            step_.is_nonlinear |= step_.used_operator->is_nonlinear;
            // Only the reference with bounds finds the ties among computed values.
            step_.reads_reals |= step_.used_operator->outputs[0].kind == OutputKind::ranked_indices &&
                                 description_.arrays[step_.operands[0]].written;
        }
        const std::optional<Formula>& last = step_.then ? step_.then : step_.term;
        step_.is_nonnegative = last && is_nonnegative(description_, step_, last->expression.get_tree());
    }

    void add_intermediate(const std::string& name) {
        require_new_name(name, table_.format_location("output"), description_);
        Array array{.name = name,
                    .place = table_.format_location("output"),
                    .shape = read_formulas(table_, "shape", description_)};
        if (step_.used_operator != nullptr && array.shape.empty()) {
            // Most operators keep the shape of their input.
            array.shape = description_.arrays[step_.operands[0]].shape;
        }
        for (int index = static_cast<int>(array.shape.size()); !table_.has_key("shape") && index < step_.indices;
             ++index) {
            array.shape.push_back(infer_extent(index, "output", "name an argument, or give a 'shape'"));
        }
        description_.arrays.push_back(std::move(array));
    }

    int add_output(std::string_view key, const std::string& name, const std::vector<std::string>& axes) {
        if (find_array(name) < 0 || description_.arrays[find_array(name)].value) {
            add_intermediate(name);
        } else if (table_.has_key("shape") && step_.used_operator == nullptr) {
            throw table_.make_error("shape", format_text("'{}' has its shape already", name));
        }
        Array& array = description_.arrays[find_array(name)];
        if (array.written) {
            throw table_.make_error(key, format_text("an earlier step computes '{}'", name));
        }
        if (array.is_argument && (array.shape.empty() || array.storage.bits != 8)) {
            throw table_.make_error(key, format_text("'{}' is a scalar or packed, and cannot be an output", name));
        }
        if (!axes.empty() && axes.size() != array.shape.size()) {
            throw table_.make_error(key,
                                    format_text("'{}' has {} axes, not {}", name, array.shape.size(), axes.size()));
        }
        array.written = true;
        array.holds_reals |= step_.reads_reals;
        array.axes = axes;
        return find_array(name);
    }

    const TomlTable& table_;
    Manifest& description_;
    SymbolTable symbols_;
    ReferenceStep step_;
};

void require_valid_aliases(const Manifest& description) {
    for (const ArgumentSpec& spec : description.arguments) {
        for (const int alias : spec.aliases) {
            const Array& first = description.arrays[spec.array];
            const Array& second = description.arrays[description.arguments[alias].array];
            if (first.written ? second.written || first.old_content_read : second.written && second.old_content_read) {
                throw InputError(
                    "{}: may_alias needs one of the two to be only read, and the other only read or only written",
                    first.place);
            }
        }
    }
}

/// Gives each argument its index among a problem's inputs and outputs.
void assign_array_indices(Manifest& description) {
    int inputs = 0;
    int results = 0;
    for (Array& array : description.arrays) {
        array.input = array.is_argument && (!array.written || array.old_content_read) ? inputs++ : -1;
        array.result = array.is_argument && array.written ? results++ : -1;
        if (array.is_argument && array.written && array.storage.padding != Padding::poison) {
            throw InputError("{}: an output's padding is untouched, or else 'writable'", array.place);
        }
        if (array.storage.writable_padding && !array.written) {
            throw InputError("{}: only an output's padding can be 'writable'", array.place);
        }
    }
    for (Array& array : description.arrays) {
        if (array.input >= 0 && (array.role == Role::code || array.storage.bits < 8)) {
            array.encoded = std::exchange(inputs, inputs + (array.role == Role::code ? 2 : 1));
        }
    }
}

}  // namespace

void read_reference(const TomlTable& top, Manifest& description) {
    if (!top.has_key("reference")) {
        throw top.make_error("reference", "this table is missing");
    }
    const std::vector<TomlTable> tables =
        top.is_table("reference") ? std::vector{top.get_table("reference")} : top.get_tables("reference");
    if (tables.size() > max_steps) {
        throw top.make_error("reference", format_text("must have at most {} steps", max_steps));
    }
    std::vector<std::string> names;
    for (Array& array : description.arrays) {
        names.push_back(array.name);
        array.holds_reals = !array.element.is_integer();
    }
    for (const TomlTable& table : tables) {
        description.steps.push_back(StepReader(table, description).read());
    }
    if (const Array& last = description.arrays[description.steps.back().output]; !last.is_argument) {
        throw tables.back().make_error(
            "output", format_text("the last step must compute an argument, and '{}' is not one{}", last.name,
                                  suggest_name(last.name, names)));
    }
    analyse_usage(description);
    require_valid_aliases(description);
    assign_array_indices(description);
}

}  // namespace clvet::manifest
