#include "harness/manifest/arguments.hpp"

#include "harness/manifest/tensor_layout.hpp"

namespace clvet::manifest {
namespace {

class ArgumentBuilder {
public:
    ArgumentBuilder(const Manifest& description, const Case& c) : description_(description), case_(c) {}

    [[nodiscard]] Argument make_argument(const ArgumentSpec& spec) const {
        using enum ArgumentSpec::Kind;
        const Type type = spec.element.type(case_);
        if (spec.null && (*spec.null)(case_) != 0) {
            return {.name = spec.name, .kind = Argument::Kind::null, .type = type, .is_untyped = true};
        }
        switch (spec.kind) {
            case constant:
                return make_constant(spec);
            case ArgumentSpec::Kind::scalar:
                return clvet::scalar(spec.name, description_.arrays[spec.array].input, type);
            case local:
                return local_memory(spec.name, type,
                                    clamp_size(spec.values.front().evaluate_integer(case_)) *
                                        std::bit_ceil(static_cast<unsigned>(spec.element.lanes)));
            case sampler:
                return {.name = spec.name, .kind = Argument::Kind::sampler, .sampler = spec.sampler};
            case structure:
                return make_structure(spec);
            default:
                return make_memory(spec, *description_.find_memory(spec));
        }
    }

private:
    /// An array in a structure becomes a structure of its elements.
    [[nodiscard]] Argument make_constant(const ArgumentSpec& spec) const {
        const Argument vector{.name = spec.name, .type = spec.element.type(case_), .lanes = spec.element.lanes};
        const TypeTraits& traits = get_traits(vector.type);
        Argument argument = vector;
        const bool is_array = std::ssize(spec.values) > vector.lanes;
        for (Index index = 0; const Formula& formula : spec.values) {
            const bool is_integer = spec.element.is_integer();
            const double value = is_integer ? static_cast<double>(formula.evaluate_integer(case_)) : formula(case_);
            if (is_integer && (value < traits.lowest || value > traits.largest)) {
                throw formula.make_error(format_text("is {} in one case, which no {} holds", value, traits.name));
            }
            if (is_array && index % vector.lanes == 0) {
                argument.members.emplace_back(vector).layout.start = index / vector.lanes * spec.alignment;
            }
            (is_array ? argument.members.back() : argument).constant.at(index++ % vector.lanes) = value;
        }
        return argument;
    }

    [[nodiscard]] Argument make_structure(const ArgumentSpec& spec) const {
        Argument argument{.name = spec.name, .type = Type::u8, .layout = Layout::dense({spec.byte_count})};
        for (const ArgumentSpec& member : spec.members) {
            argument.members.emplace_back(make_argument(member)).layout.start = member.member_offset;
        }
        return argument;
    }

    [[nodiscard]] Argument make_view(const Array& array, const Layout& layout) const {
        const int operand = array.encoded >= 0 ? array.encoded : array.input;
        const Type type = array.element.type(case_);
        return array.written
                   ? output(array.name, description_.get_result_index(array, case_), type, layout).added_to(operand)
                   : input(array.name, operand, type, layout, array.storage.padding);
    }

    /// `blocks` is in bytes, and the result in the field's elements.
    [[nodiscard]] Layout make_field_layout(const ArgumentSpec& field, const Array& memory, Layout blocks) const {
        const Array& array = description_.arrays[field.array];
        const TypeTraits& traits = get_traits(array.element.fixed);
        const auto convert_to_elements = [&](Index& bytes) {
            if (bytes % traits.bytes != 0) {
                throw InputError("{}: in one case its offset or a stride leaves the {} '{}' misaligned", memory.place,
                                 traits.name, array.name);
            }
            bytes /= traits.bytes;
        };
        convert_to_elements(blocks.start += field.member_offset);
        blocks.size /= traits.bytes;
        for (int axis = 0; axis < blocks.axes.rank(); ++axis) {
            convert_to_elements(blocks.axes[axis].stride);
            if (blocks.axes[axis].block > 1) {
                convert_to_elements(blocks.axes[axis].lane_stride);
            }
        }
        if (std::ssize(array.shape) > blocks.axes.rank()) {
            blocks.axes.push_back({field.byte_count / traits.bytes});
        }
        return blocks;
    }

    [[nodiscard]] Argument make_memory(const ArgumentSpec& spec, const Array& array) const {
        const TensorStorage& storage = array.storage;
        const Layout layout = compute_layout(array, case_);
        if (!storage.strides.empty()) {
            require_no_overlap(array, layout);
        }
        Argument argument = make_view(array, layout);
        argument.is_scratch = spec.kind == ArgumentSpec::Kind::scratch;
        argument.is_untyped = !spec.members.empty() || storage.has_byte_strides || storage.has_byte_offset;
        if (storage.writable_padding && array.written) {
            argument.margin = Layout::dense({layout.size});
        }
        if (storage.pixel) {
            argument.pixel = {storage.pixel->type(case_), storage.pixel->lanes};
            argument = storage.image_width ? Argument(argument).as_image2d(storage.image_width->evaluate_integer(case_))
                                           : Argument(argument).as_image1d();
        }
        if (storage.image_height) {
            argument.kind = Argument::Kind::image3d;
            argument.slice_height = storage.image_height->evaluate_integer(case_);
        }
        for (const ArgumentSpec& field : spec.members) {
            argument.members
                .emplace_back(make_view(description_.arrays[field.array], make_field_layout(field, array, layout)))
                .kind = argument.kind;
        }
        return argument;
    }

    const Manifest& description_;
    const Case& case_;
};

/// Makes `follower` a view of the buffer that is staged for argument `owner_index`.
void share_buffer(std::vector<Argument>& arguments, Argument& follower, int owner_index) {
    while (arguments[owner_index].alias >= 0) {
        owner_index = arguments[owner_index].alias;
    }
    if (&arguments[owner_index] == &follower) {
        return;
    }
    const auto follower_index = static_cast<int>(&follower - arguments.data());
    follower.alias = owner_index;
    const Index byte_count =
        round_up(std::max(arguments[owner_index].bytes(), follower.bytes()),
                 std::max(get_traits(arguments[owner_index].type).bytes, get_traits(follower.type).bytes));
    for (int index = 0; Argument& argument : arguments) {
        argument.alias = argument.alias == follower_index ? owner_index : argument.alias;
        if (index++ == owner_index || argument.alias == owner_index) {
            argument.layout.size = byte_count / get_traits(argument.type).bytes;
        }
    }
}

}  // namespace

std::vector<Argument> make_arguments(const Manifest& description, const Case& c) {
    const ArgumentBuilder builder(description, c);
    std::vector<Argument> arguments;
    arguments.reserve(description.arguments.size());
    std::vector<int> positions;
    for (const ArgumentSpec& spec : description.arguments) {
        const bool is_passed = !spec.when || (*spec.when)(c) != 0;
        positions.push_back(is_passed ? static_cast<int>(arguments.size()) : -1);
        if (is_passed) {
            arguments.emplace_back(builder.make_argument(spec)).declared = spec.declared;
        }
    }
    for (std::size_t index = 0; index < positions.size(); ++index) {
        const ArgumentSpec& spec = description.arguments[index];
        int follower = positions[index];
        if (follower >= 0 && spec.placeholder >= 0 && arguments[follower].kind == Argument::Kind::null) {
            arguments[follower].kind = Argument::Kind::buffer;
            arguments[follower].type = arguments[positions[spec.placeholder]].type;
            share_buffer(arguments, arguments[follower], positions[spec.placeholder]);
        } else if (find_aliased_tensors(description, spec, c)) {
            int owner = positions[spec.aliases[c.values.at(spec.alias_slot) - 1]];
            if (arguments[owner].operand < 0) {
                std::swap(owner, follower);
            }
            share_buffer(arguments, arguments[follower], owner);
        }
    }
    return arguments;
}

std::optional<std::pair<const Array*, const Array*>> find_aliased_tensors(const Manifest& description,
                                                                          const ArgumentSpec& spec, const Case& c) {
    if (spec.aliases.empty() || c.values.at(spec.alias_slot) == 0) {
        return std::nullopt;
    }
    const ArgumentSpec& other = description.arguments[spec.aliases.at(c.values.at(spec.alias_slot) - 1)];
    return std::pair(&description.arrays[spec.array], &description.arrays[other.array]);
}

}  // namespace clvet::manifest
