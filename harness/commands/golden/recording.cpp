#include "harness/commands/golden/recording.hpp"

#include <set>

#include "harness/commands/golden/npz.hpp"
#include "harness/contract/case_line.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

// Format 2 differs only for inputs with a range, of which format 1 holds the seeds, and for unsigned types, which
// format 1 stores as signed. A file that has neither is written as format 1.
constexpr int max_golden_format = 2;
constexpr Index max_case_count = 10000;

std::string format_array_name(std::size_t case_index, std::string_view role, std::string_view tensor) {
    return format_text("{}/{}/{}", case_index, role, tensor);
}

Reals make_scalar(double value) { return Reals(Shape{}, value); }

/// Reads one file, and checks each array against the shape and type that its case requires.
class GoldenFileReader {
public:
    explicit GoldenFileReader(fs::path file) : file_(std::move(file)), npz_(file_) {
        const ArrayHeader header = npz_.read_header("format");
        const double format = count_elements(header.shape) == 1 ? npz_.read_numbers<double>("format")[0] : 0;
        if (format > max_golden_format) {
            throw InputError("it has format {}, and this clvet reads up to {}; use a newer clvet", format,
                             max_golden_format);
        }
        if (format != 1 && format != 2) {
            throw InputError("'format' must be the number 1 or 2");
        }
        format_ = static_cast<int>(format);
        if (const Index count = count_elements(npz_.read_header("cases").shape); count < 1 || count > max_case_count) {
            throw InputError("it has {} cases, and must have from 1 to {}", count, max_case_count);
        }
        lines_ = npz_.read_strings("cases");
    }

    [[nodiscard]] std::string get_kernel_name() const { return parse_kernel_name(lines_.front()); }

    GoldenFile read_file(std::shared_ptr<const KernelContract> contract) {
        GoldenFile recording{.file = file_, .contract = std::move(contract)};
        if (npz_.has_array("device")) {
            recording.device = read_string("device");
            recording.source_hash = read_string("source_hash");
        }
        for (case_index_ = 0; case_index_ < lines_.size(); ++case_index_) {
            recording.cases.push_back(read_case(*recording.contract, !recording.device.empty()));
        }
        // A mistyped name must not drop a check silently.
        if (const auto unread = npz_.list_unread_arrays(); !unread.empty()) {
            throw InputError("the array '{}' has no meaning{}", unread.front(), suggest_name(unread.front(), absent_));
        }
        return recording;
    }

private:
    std::string read_string(const std::string& name) {
        if (count_elements(npz_.read_header(name).shape) != 1) {
            throw InputError("'{}' must be one string", name);
        }
        return npz_.read_strings(name).front();
    }

    [[nodiscard]] Case parse_case_line(const KernelContract& contract) const {
        const std::string& line = lines_[case_index_];
        try {
            if (parse_kernel_name(line) != contract.name()) {
                throw InputError("a file holds one kernel, and this one's is {}", contract.name());
            }
            // Tensors from elsewhere have no fill to name.
            return parse_case(contract, line.contains("data=") ? line : line + " data=bounded.1:0");
        } catch (const InputError& error) {
            throw InputError("case {}: {}", case_index_, error.what());
        }
    }

    StoredCase read_case(const KernelContract& contract, bool has_device) {
        StoredCase stored{.c = parse_case_line(contract), .inputs = {}, .outputs = {}};
        const Problem problem = contract.problem(stored.c);
        std::ranges::for_each(problem.inputs, [&](const Input& input) { add_element_count(input.shape); });
        std::ranges::for_each(problem.outputs, [&](const Output& output) { add_element_count(output.shape); });
        for (const Input& input : problem.inputs) {
            Operand operand = read_input(input, input.role == Role::code ? problem.code_bits : 8);
            stored.inputs.push_back(input.range && format_ == 1
                                        ? map_to_range(input, stored.inputs.size(), stored.c.data, operand)
                                        : std::move(operand));
        }
        for (const Output& output : problem.outputs) {
            stored.outputs.push_back(read_output(output, has_device));
        }
        return stored;
    }

    void add_element_count(const Shape& shape) {
        if (count_elements(shape) > max_stored_elements - elements_) {
            throw InputError("case {} takes the file over the limit of {} elements", case_index_, max_stored_elements);
        }
        elements_ += count_elements(shape);
    }

    void require_header(const std::string& name, Type type, const Shape& shape, bool allow_wider) const {
        const ArrayHeader found = npz_.read_header(name);
        ArrayHeader expected = ArrayHeader::make_for_type(type, shape);
        expected.kind = format_ == 1 && expected.kind == 'u' && found.kind == 'i' ? 'i' : expected.kind;
        const bool widened = allow_wider && found.kind == 'f' && found.width > expected.width;
        if (found.get_type_name() != expected.get_type_name() && !widened) {
            throw InputError("'{}' has the type {}, and its case needs {}", name, found.get_type_name(),
                             expected.get_type_name());
        }
        if (found.shape != shape) {
            throw InputError("'{}' has the shape {}, and its case needs {}", name, format_tuple(found.shape),
                             format_tuple(shape));
        }
    }

    template <class T, class Valid>
    Tensor<T> read_valid_numbers(const std::string& name, const Valid& valid, std::string_view rule) {
        Tensor<T> tensor = npz_.read_numbers<T>(name);
        if (const auto bad = std::ranges::find_if_not(tensor.values, valid); bad != tensor.values.end()) {
            throw InputError("'{}' holds {} at {}; {}", name, static_cast<double>(*bad),
                             format_tuple(get_coordinates(tensor.shape, bad - tensor.values.begin())), rule);
        }
        return tensor;
    }

    Operand read_input(const Input& input, int bits) {
        const std::string name = format_array_name(case_index_, "input", input.name);
        require_header(name, input.type, input.shape, false);
        if (input.type != Type::i8 || input.range) {
            return read_valid_numbers<double>(
                name, [&](double x) { return std::isfinite(x) || !input.special_values.empty(); },
                "inputs must be finite");
        }
        const double limit = power_of_two(bits - 1);
        return read_valid_numbers<std::int8_t>(
            name, [&](std::int8_t code) { return code >= -limit && code < limit; },
            format_text("{}-bit codes lie from {} to {}", bits, -limit, limit - 1));
    }

    bool has_optional_array(const std::string& name) {
        if (!npz_.has_array(name)) {
            absent_.push_back(name);
        }
        return npz_.has_array(name);
    }

    Reals read_output_values(const std::string& name, Type type) {
        Reals tensor = npz_.read_numbers<double>(name);
        for (double& value : tensor.values) {
            value = is_unsigned(type) && value < 0 ? wrap_integer(type, value) : value;
        }
        return tensor;
    }

    StoredOutput read_output(const Output& output, bool has_device) {
        StoredOutput stored;
        const std::string bound = format_array_name(case_index_, "bound", output.name);
        if (const std::string name = format_array_name(case_index_, "expected", output.name);
            has_optional_array(name) || npz_.has_array(bound)) {
            require_header(name, output.type, output.shape, true);
            stored.expected = read_output_values(name, output.type);
        }
        if (has_optional_array(bound)) {
            const bool is_scalar = npz_.read_header(bound).shape.rank() == 0;
            if (!is_scalar) {
                require_header(bound, Type::f16, output.shape, true);
            }
            Reals given =
                read_valid_numbers<double>(bound, [](double x) { return x >= 0; }, "a bound must be 0 or more");
            stored.bound = is_scalar ? Reals(output.shape, given[0]) : std::move(given);
        }
        if (const std::string name = format_array_name(case_index_, "observed", output.name); npz_.has_array(name)) {
            if (!has_device) {
                throw InputError("'{}' needs the array 'device', to say where it came from", name);
            }
            require_header(name, output.type, output.shape, false);
            stored.observed = read_output_values(name, output.type);
        }
        return stored;
    }

    fs::path file_;
    NpzReader npz_;
    std::vector<std::string> lines_;
    std::vector<std::string> absent_;  ///< The optional arrays that the file lacks.
    std::size_t case_index_ = 0;
    Index elements_ = 0;
    int format_ = 1;
};

std::set<fs::path> list_golden_paths(const fs::path& path) {
    std::error_code error;
    if (fs::is_regular_file(path, error)) {
        return {path};
    }
    std::set<fs::path> files;
    for (const fs::path& file : fs::directory_iterator(path, error)) {
        if (file.extension() == ".npz" && !file.filename().string().starts_with('.')) {
            files.insert(file);
        }
    }
    if (error) {
        throw InputError("cannot read {}: {}", path.string(), error.message());
    }
    return files;
}

std::optional<GoldenFile> read_if_selected(const fs::path& file, const Contracts& selected, const Contracts& known) {
    const std::string stem = file.stem();
    const bool named_after_kernel = std::ranges::contains(known, stem, &Contract::name);
    if (named_after_kernel && !std::ranges::contains(selected, stem, &Contract::name)) {
        return std::nullopt;
    }
    GoldenFileReader reader(file);
    const std::string kernel = reader.get_kernel_name();
    if (named_after_kernel && kernel != stem) {
        throw InputError("it is named after {}, but holds cases of {}", stem, kernel);
    }
    const auto contract = std::ranges::find(selected, kernel, &Contract::name);
    if (contract == selected.end()) {
        if (!std::ranges::contains(known, kernel, &Contract::name)) {
            throw InputError("the kernel '{}' is not built in, and no --manifest describes it{}", kernel,
                             suggest_name(kernel, list_names(known)));
        }
        return std::nullopt;
    }
    if ((*contract)->get_kernel() == nullptr) {
        throw InputError("{} is a pipeline, and golden files hold single kernels", kernel);
    }
    return reader.read_file({*contract, (*contract)->get_kernel()});
}

void encode_output(NpzWriter& npz, std::size_t case_index, const Output& output, const StoredOutput& stored) {
    if (stored.expected) {
        const auto is_representable = [&](double x) {
            return is_floating(output.type) ? std::isnan(x) || round_to(output.type, x) == x : std::trunc(x) == x;
        };
        npz.add_array(format_array_name(case_index, "expected", output.name),
                      std::ranges::all_of(stored.expected->values, is_representable) ? output.type : Type::f64,
                      *stored.expected);
    }
    if (stored.bound) {
        const std::vector<double>& bounds = stored.bound->values;
        const bool uniform = !bounds.empty() && std::ranges::count(bounds, bounds.front()) == std::ssize(bounds);
        npz.add_array(format_array_name(case_index, "bound", output.name), Type::f64,
                      uniform ? make_scalar(bounds.front()) : *stored.bound);
    }
    if (stored.observed) {
        npz.add_array(format_array_name(case_index, "observed", output.name), output.type, *stored.observed);
    }
}

}  // namespace

std::vector<ExpectedOutput> GoldenFile::reference(const StoredCase& stored, const Arithmetic& arithmetic) const {
    Operands operands = stored.inputs;
    contract->prepare(stored.c, operands);
    return compute_expected_outputs(*contract, stored.c, contract->problem(stored.c), operands, arithmetic);
}

std::vector<ExpectedOutput> GoldenFile::compute_expectations(const StoredCase& stored,
                                                             const std::vector<ExpectedOutput>& default_reference,
                                                             const Arithmetic& arithmetic) const {
    std::vector<ExpectedOutput> outputs =
        arithmetic == Arithmetic{} ? default_reference : reference(stored, arithmetic);
    for (std::size_t output = 0; output < outputs.size(); ++output) {
        const StoredOutput& recorded = stored.outputs[output];
        ExpectedOutput& expected = outputs[output];
        const ExpectedOutput& base = default_reference[output];
        if (!recorded.expected || !recorded.bound) {
            continue;
        }
        for (Index i = 0; i < expected.value.size(); ++i) {
            const double growth = expected.bound[i] - base.bound[i] + std::abs(expected.value[i] - base.value[i]);
            const bool is_preserved = std::isnan((*recorded.expected)[i]);
            const bool is_copied_nan = std::isnan(base.value[i]) && !base.is_preserved(i);
            // An infinite stored bound is no check, but the reference's own bound may be one.
            if (is_preserved ? is_copied_nan : std::isinf((*recorded.bound)[i])) {
                continue;
            }
            expected.value[i] = (*recorded.expected)[i];
            expected.bound[i] = (*recorded.bound)[i] + (growth > 0 ? growth : 0);
            if (is_preserved || std::isfinite(expected.bound[i])) {
                expected.set_state(i, is_preserved ? ElementState::preserved : ElementState::checked);
            }
        }
    }
    return outputs;
}

void GoldenFile::add(const Case& c) {
    const Problem problem = contract->problem(c);
    const InputGenerator input_generator(problem, c.data);
    for (Index round = 0; round < input_generator.get_round_count(); ++round) {
        StoredCase& stored =
            cases.emplace_back(c, draw_test_vector(*contract, c, problem, input_generator, round, {}).operands);
        stored.inputs.resize(problem.inputs.size());
        for (ExpectedOutput& expected : reference(stored)) {
            std::ranges::replace_if(expected.value.values, is_untouched, std::numeric_limits<double>::quiet_NaN());
            const Shape& shape = problem.outputs.at(stored.outputs.size()).shape;
            stored.outputs.emplace_back(Reals(shape, std::move(expected.value.values)),
                                        Reals(shape, std::move(expected.bound)));
        }
    }
}

std::string GoldenFile::encode() const {
    NpzWriter npz;
    std::vector<std::string> lines;
    int format = 1;
    for (const StoredCase& stored : cases) {
        const Problem problem = contract->problem(stored.c);
        if (std::ranges::any_of(problem.inputs, [](const Input& input) { return input.range.has_value(); }) ||
            std::ranges::any_of(problem.outputs, is_unsigned, &Output::type)) {
            format = 2;
        }
        for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
            npz.add_array(format_array_name(lines.size(), "input", problem.inputs[i].name), problem.inputs[i].type,
                          stored.inputs[i]);
        }
        for (std::size_t i = 0; i < problem.outputs.size(); ++i) {
            encode_output(npz, lines.size(), problem.outputs[i], stored.outputs[i]);
        }
        lines.push_back(format_case_line(*contract, stored.c));
    }
    if (!device.empty()) {
        npz.add_array("device", {}, std::span(&device, 1));
        npz.add_array("source_hash", {}, std::span(&source_hash, 1));
    }
    // These come last, so that an archive that is truncated is rejected.
    npz.add_array("cases", {std::ssize(lines)}, lines);
    npz.add_array("format", Type::i32, make_scalar(format));
    return npz.encode_archive();
}

std::vector<GoldenFile> read_golden_files(const fs::path& path, const Contracts& selected, const Contracts& known) {
    std::vector<GoldenFile> recordings;
    for (const fs::path& file : list_golden_paths(path)) {
        try {
            if (auto recording = read_if_selected(file, selected, known)) {
                recordings.push_back(std::move(*recording));
            }
        } catch (const InputError& error) {
            throw InputError("{}: {}", file.string(), error.what());
        }
    }
    if (recordings.empty()) {
        throw InputError("{} has no golden file for {}", path.string(),
                         selected.size() == 1 ? selected.front()->name() : "these kernels");
    }
    return recordings;
}

fs::path get_built_in_golden_directory() {
    return fs::weakly_canonical(fs::read_symlink("/proc/self/exe").parent_path() / "../share/clvet/golden");
}

}  // namespace clvet
