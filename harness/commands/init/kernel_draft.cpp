#include "harness/commands/init/kernel_draft.hpp"

#include <map>

#include "harness/manifest/reading.hpp"
#include "harness/support/regex.hpp"

namespace clvet::manifest {
namespace {

std::string avoid_reserved_name(const std::string& name) {
    const bool is_reserved = Expression::is_reserved_name(name) || name == "v" || name == "data" || name == "precision";
    return is_reserved ? name + "_" : name;
}

bool is_integer_scalar(const ArgumentDeclaration& argument) {
    return !argument.is_memory && parse_element_type(argument.type).is_integer();
}

bool is_tensor(const ArgumentDeclaration& argument) { return argument.is_memory && !argument.is_local; }

std::string format_list(const std::vector<std::string>& expressions) {
    std::vector<std::string> quoted;
    std::ranges::transform(expressions, std::back_inserter(quoted), quote_toml_string);
    return "[" + join_strings(quoted, ", ") + "]";
}

/// The scalar arguments that describe one tensor. Axis 0 is the innermost.
struct TensorScalars {
    std::map<int, std::string> extents;
    std::map<int, std::string> byte_strides;
    std::string offset;
    bool has_byte_offset = false;

    [[nodiscard]] int get_rank() const {
        return 1 + std::max(extents.empty() ? 0 : extents.rbegin()->first,
                            byte_strides.empty() ? 0 : byte_strides.rbegin()->first);
    }
};

class KernelDrafter {
public:
    explicit KernelDrafter(const KernelDeclaration& kernel) : kernel_(kernel) {
        for (const ArgumentDeclaration& argument : kernel.arguments) {
            if (is_tensor(argument)) {
                tensors_.push_back(&argument);
                // A conventional name is better evidence than the position.
                const bool has_named_output =
                    output_ != nullptr && (output_->name.starts_with("dst") || output_->name.starts_with("out"));
                output_ = argument.is_read_only || has_named_output ? output_ : &argument;
            }
        }
        if (output_ == nullptr) {
            throw InputError("{} has no buffer or image that it can write", kernel.name);
        }
        std::ranges::for_each(kernel.arguments,
                              [&](const ArgumentDeclaration& argument) { classify_scalar(argument); });
        // The first parameter stands for every size that is not known, which an offset never is.
        const auto size =
            std::ranges::find_if(parameters_, [](const auto& entry) { return !entry.first.contains("off"); });
        default_extent_ = size == parameters_.end() ? "count" : size->first;
        add_parameter(default_extent_, 100);
        std::ranges::for_each(tensors_, [&](const ArgumentDeclaration* tensor) { complete_tensor(*tensor); });
    }

    [[nodiscard]] std::string format_kernel(std::string_view table_prefix) const {
        std::string text = format_text("kernel = {}\nprecisions = [\"{}\"]\n{}constraints = []\n\narguments = [\n",
                                       quote_toml_string(kernel_.name), infer_precision(), format_launch());
        for (const ArgumentDeclaration& argument : kernel_.arguments) {
            const bool is_guess =
                argument.type == "real" && argument.members.empty() && argument.declared_type != "sampler_t";
            text += format_text("  {},{}\n", format_argument(argument),
                                is_guess ? "  # " + argument.declared_type + " in the source" : "");
        }
        text += format_text(
            "]\n\n# Add tile = 4 where the kernel works in tiles. Move what follows from others to "
            "[{0}derived].\n[{0}parameters]\n",
            table_prefix);
        for (const auto& [name, range] : parameters_) {
            text += format_text("{} = {{ {} }}\n", name, range);
        }
        return text + format_reference(table_prefix);
    }

private:
    void add_parameter(const std::string& name, int maximum, std::string_view other_keys = "min = 1") {
        if (!std::ranges::contains(parameters_, name, &std::pair<std::string, std::string>::first)) {
            parameters_.emplace_back(name, format_text("{}, max = {}", other_keys, maximum));
        }
    }

    static std::string get_parameter_name(const ArgumentDeclaration& argument, int lane) {
        const int lanes = parse_element_type(argument.type).lanes;
        if (lanes == 1) {
            return avoid_reserved_name(argument.name);
        }
        return lanes <= 4 ? format_text("{}_{}", argument.name, "xyzw"[lane])
                          : format_text("{}_{}", argument.name, lane);
    }

    /// In ggml's convention, nb12 is the stride of axis 2 of source 1, nb2 that of the output, and q_nb2 that of q.
    [[nodiscard]] const ArgumentDeclaration* find_described_tensor(const std::string& prefix,
                                                                   const std::string& number) const {
        if (prefix.empty() && number.empty()) {
            return output_;
        }
        const auto named = std::ranges::find_if(tensors_, [&](const ArgumentDeclaration* tensor) {
            return (tensor->name + "_").starts_with(prefix.empty() ? "src" + number : prefix);
        });
        if (named != tensors_.end() || !prefix.empty()) {
            return named == tensors_.end() ? nullptr : *named;
        }
        const std::size_t position = std::stoul(number);
        return position < tensors_.size() && tensors_[position] != output_ ? tensors_[position] : nullptr;
    }

    void classify_scalar(const ArgumentDeclaration& argument) {
        static const Regex ggml_name(R"((\w+_)?n([eb])(\d?)([0-3]))");
        std::ranges::for_each(argument.members, [&](const ArgumentDeclaration& member) { classify_scalar(member); });
        const ArgumentDeclaration* const previous = std::exchange(previous_, &argument);
        if (!is_integer_scalar(argument)) {
            return;
        }
        const Regex::Groups groups = ggml_name.match(argument.name).value_or(Regex::Groups());
        const ArgumentDeclaration* const tensor =
            groups.empty() ? nullptr : find_described_tensor(groups[1], groups[3]);
        if (tensor != nullptr && groups[2] == "b") {
            scalars_[tensor].byte_strides[std::stoi(groups[4])] = argument.name;
        } else if (tensor != nullptr) {
            scalars_[tensor].extents[std::stoi(groups[4])] = argument.name;
            add_parameter(argument.name, groups[4] == "0" ? 100 : 4);
        } else if (previous != nullptr && is_tensor(*previous) && argument.name.contains("offset") &&
                   previous->declared_type.ends_with('*')) {
            scalars_[previous].offset = argument.name;
            scalars_[previous].has_byte_offset = argument.type == "ulong";
            add_parameter(argument.name, 256, argument.type == "ulong" ? "min = 0, multiple = 64" : "min = 0");
        } else {
            for (int lane = 0; lane < parse_element_type(argument.type).lanes; ++lane) {
                add_parameter(get_parameter_name(argument, lane), 100);
            }
        }
    }

    /// Byte addressing hides the type of the elements.
    [[nodiscard]] std::string get_element_type(const ArgumentDeclaration& tensor) const {
        const TensorScalars& scalars = scalars_.at(&tensor);
        return tensor.type.ends_with("char") && (scalars.has_byte_offset || !scalars.byte_strides.empty())
                   ? "real"
                   : tensor.type;
    }

    /// Gives every axis an extent, and every stride the value for dense rows.
    void complete_tensor(const ArgumentDeclaration& tensor) {
        TensorScalars& scalars = scalars_[&tensor];
        const std::map<int, std::string>& first_extents = scalars_[tensors_.front()].extents;
        if (&tensor == output_ && scalars.extents.empty() && scalars.byte_strides.empty()) {
            scalars.extents = first_extents;
        }
        const std::string type = get_element_type(tensor);
        const int real_bytes =
            std::array{4, 2, 2, 8}.at(std::ranges::find(precision_names, infer_precision()) - precision_names.begin());
        std::string stride =
            std::to_string(type == "real" ? real_bytes : get_traits(parse_element_type(type).fixed).bytes);
        const bool has_strides = !scalars.byte_strides.empty();
        for (int axis = 0, rank = scalars.get_rank(); axis < rank; ++axis) {
            if (!scalars.extents.contains(axis)) {
                const std::string own_name = axis == 0 ? default_extent_ : format_text("extent{}", axis);
                add_parameter(scalars.extents[axis] = first_extents.contains(axis) ? first_extents.at(axis) : own_name,
                              4);
            }
            if (has_strides) {
                if (const auto [entry, is_new] = scalars.byte_strides.try_emplace(axis, stride); !is_new) {
                    stride_values_[entry->second] = stride;
                }
                stride += " * " + scalars.extents[axis];
            }
        }
    }

    [[nodiscard]] std::string_view infer_precision() const {
        const auto has_type = [&](std::string_view type) {
            return std::ranges::contains(kernel_.arguments, type, &ArgumentDeclaration::type);
        };
        if (has_type("double")) {
            return "fp64";
        }
        return has_type("half") && !has_type("float") ? "fp16" : "fp32";
    }

    [[nodiscard]] std::string format_launch() const {
        const std::array<std::size_t, 3>& required = kernel_.required_local_size;
        std::vector<std::string> global{quote_toml_string(default_extent_)};
        if (required[0] == 0) {
            return format_text("global = [{}]\n# local = [16]\n", global.front());
        }
        std::vector<std::string> local{std::to_string(required[0])};
        for (std::size_t axis = 1; axis < 3 && required.at(axis) * required[2] > 1; ++axis) {
            global.push_back(local.emplace_back(std::to_string(required.at(axis))));
        }
        return format_text("global = [{}]\nlocal = [{}]\n", join_strings(global, ", "), join_strings(local, ", "));
    }

    [[nodiscard]] std::string format_tensor_keys(const ArgumentDeclaration& tensor) const {
        const auto format_axes = [](const std::map<int, std::string>& by_axis) {
            std::vector<std::string> outermost_first;
            std::ranges::transform(by_axis.rbegin(), by_axis.rend(), std::back_inserter(outermost_first),
                                   [](const auto& entry) { return entry.second; });
            return format_list(outermost_first);
        };
        const TensorScalars& scalars = scalars_.at(&tensor);
        std::string text =
            format_text(", type = \"{}\", shape = {}", get_element_type(tensor), format_axes(scalars.extents));
        text += scalars.byte_strides.empty() ? "" : ", byte_strides = " + format_axes(scalars.byte_strides);
        text += scalars.offset.empty()
                    ? ""
                    : format_text(", {}offset = \"{}\"", scalars.has_byte_offset ? "byte_" : "", scalars.offset);
        if (tensor.declared_type.contains("image")) {
            text += tensor.declared_type.contains("1d") ? ", image_buffer = true" : ", image_width = 1";
            text += tensor.declared_type.contains("3d") ? ", image_height = 1" : "";
        }
        return text;
    }

    [[nodiscard]] std::string format_keys(const ArgumentDeclaration& argument) const {
        if (is_tensor(argument)) {
            return format_tensor_keys(argument);
        }
        if (argument.declared_type == "sampler_t") {
            return R"(, type = "sampler_t", addressing = "clamp")";
        }
        std::vector<std::string> values;
        if (argument.is_structure) {
            std::ranges::transform(argument.members, std::back_inserter(values),
                                   [&](const ArgumentDeclaration& member) { return format_argument(member); });
            return format_text(", members = [{}]", join_strings(values, ", "));
        }
        const std::string text =
            argument.type == "int" && !argument.is_memory ? "" : format_text(", type = \"{}\"", argument.type);
        if (argument.is_local) {
            return text + ", local = 16";
        }
        if (const auto stride = stride_values_.find(argument.name); stride != stride_values_.end()) {
            return format_text("{}, value = \"{}\"", text, stride->second);
        }
        const int lanes = parse_element_type(argument.type).lanes;
        for (int lane = 0; lanes > 1 && lane < lanes; ++lane) {
            values.push_back(is_integer_scalar(argument) ? get_parameter_name(argument, lane) : "1");
        }
        return values.empty() ? text : format_text("{}, value = {}", text, format_list(values));
    }

    [[nodiscard]] std::string format_argument(const ArgumentDeclaration& argument) const {
        return format_text("{{ name = \"{}\"{} }}", avoid_reserved_name(argument.name), format_keys(argument));
    }

    [[nodiscard]] std::string format_element(const ArgumentDeclaration& tensor) const {
        std::vector<std::string> indices;
        for (int axis = scalars_.at(&tensor).get_rank() - 1; axis >= 0; --axis) {
            std::string& index =
                indices.emplace_back(scalars_.at(output_).get_rank() == 1 ? "i" : format_text("i{}", axis));
            while (std::ranges::contains(kernel_.arguments, index, &ArgumentDeclaration::name)) {
                index += "i";
            }
        }
        return format_text("{}({})", avoid_reserved_name(tensor.name), join_strings(indices, ", "));
    }

    [[nodiscard]] std::string format_reference(std::string_view table_prefix) const {
        return format_text(
            "\n[{}reference]\noutput = \"{}\"\n# over = [\"k\"]  # indices to sum over\n"
            "term = \"\"  # such as \"2 * {}\"\n# then = \"max(v, 0)\"  # v is the sum\n",
            table_prefix, format_element(*output_), format_element(*tensors_.front()));
    }

    const KernelDeclaration& kernel_;
    std::vector<const ArgumentDeclaration*> tensors_;
    const ArgumentDeclaration* output_ = nullptr;
    const ArgumentDeclaration* previous_ = nullptr;
    std::map<const ArgumentDeclaration*, TensorScalars> scalars_;
    std::map<std::string, std::string> stride_values_;
    std::vector<std::pair<std::string, std::string>> parameters_;  ///< Each name, and the keys of its range.
    std::string default_extent_;
};

}  // namespace

std::string draft_kernel(const KernelDeclaration& kernel, std::string_view table_prefix) {
    return KernelDrafter(kernel).format_kernel(table_prefix);
}

}  // namespace clvet::manifest
