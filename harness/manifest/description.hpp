#pragma once

// What a manifest says, once it is read. docs/manifest.md explains each key.

#include "harness/contract/expression.hpp"
#include "harness/contract/operator.hpp"
#include "harness/support/error.hpp"

namespace clvet::manifest {

constexpr Index max_elements = Index{1} << 27U;  ///< Of one buffer.
constexpr double max_work = 0x1p28;              ///< Terms in all the sums of one case.
constexpr double max_enumerated_variants = 4096;
constexpr int max_indices = 2 * max_rank;

/// An expression, and its source location.
struct Formula {
    Expression expression;
    std::string place;  ///< "file:line: key".

    double operator()(const Case& c) const { return expression(c); }
    /// Throws InputError unless the value is a whole number.
    [[nodiscard]] Index evaluate_integer(const Case& c) const;
    /// The slots of the variables that it names.
    [[nodiscard]] std::vector<int> list_slots() const;
    [[nodiscard]] InputError make_error(std::string_view cause) const { return InputError("{}: {}", place, cause); }
};
using Formulas = std::vector<Formula>;

/// Of rank 1 at least. Throws InputError.
Shape evaluate_shape(const Formulas& extents, const Case& c);
/// A parameter's `tile` or `multiple`; 1 if it has none. Throws InputError.
Index evaluate_step_size(const std::optional<Formula>& formula, const Case& c);
std::string format_shape(const Shape& shape);

/// A parameter with a range.
struct RangeParameter {
    int slot;
    std::optional<Formula> tile{};
    std::optional<Formula> multiple{};
};

struct Constraint {
    Formula holds;
    bool host_only = false;
    std::vector<int> parameters{};  ///< The slots on which it depends, less those of options.
    std::vector<int> options{};
};

/// An OpenCL C type.
struct ElementType {
    enum class Binding : std::uint8_t { fixed, storage, compute };

    Type fixed = Type::i32;
    Binding binding = Binding::fixed;
    int lanes = 1;

    [[nodiscard]] bool is_integer() const { return binding == Binding::fixed && !is_floating(fixed); }
    [[nodiscard]] Type type(const Case& c) const;
};

/// One axis of a layout tag, outermost first.
struct TagAxis {
    int axis;
    Index block = 0;  ///< Not 0 for the inner part of a blocked axis.
};

/// Where a tensor's elements lie.
struct TensorStorage {
    std::vector<TagAxis> tag;
    Formulas strides;
    std::optional<Formula> offset, size, image_width, image_height;
    bool has_byte_strides = false;
    bool has_byte_offset = false;
    bool is_image_buffer = false;
    std::optional<ElementType> pixel;
    Index block_bytes = 1;  ///< Of a tensor of blocks, whose stored elements are bytes.
    Padding padding = Padding::poison;
    bool writable_padding = false;
    int bits = 8;  ///< Fewer pack neighbours on the last axis into a byte.
    bool high_first = false;

    [[nodiscard]] bool is_image() const { return image_width || is_image_buffer; }
};

/// What the reference does with the elements of an array. Each includes those in front of it.
enum class Usage : std::uint8_t { moved, compared, computed, subscript };

/// An argument or a field that holds data, or a result that one step of the reference leaves for another.
struct Array {
    std::string name;
    std::string place;
    Formulas shape{};  ///< Empty for a scalar.
    ElementType element{};
    TensorStorage storage{};
    Formulas range{};
    std::vector<std::string> axes{};
    std::optional<Role> role{};
    int masked_axes = 0;  ///< Its last axes run over the terms of a sum.
    bool is_argument = false;
    bool written = false;
    bool old_content_read = false;
    int input = -1;
    int result = -1;
    /// Of packed values or codes, the operand with the stored bytes. For codes, the next has their stored values.
    int encoded = -1;
    std::optional<Formula> value{};  ///< Of a floating-point scalar that the manifest gives a value.
    Formulas absence{};              ///< The kernel gets no such tensor in a case that meets one of these.
    std::vector<double> special_values{};
    bool is_distinct = false;
    bool uses_all_bits = false;  ///< An integer that holds packed values.
    bool is_read_later = false;  ///< By a step after the one that writes it.
    bool holds_reals = false;    ///< Its values are floating-point, or computed from such.
    Usage usage = Usage::moved;

    [[nodiscard]] bool is_absent(const Case& c) const {
        return std::ranges::any_of(absence, [&](const Formula& condition) { return condition(c) != 0; });
    }
    /// One element if it is absent. Throws InputError.
    [[nodiscard]] Shape get_shape(const Case& c) const { return is_absent(c) ? Shape{1} : evaluate_shape(shape, c); }
};

/// One argument of the kernel.
struct ArgumentSpec {
    enum class Kind : std::uint8_t { constant, scalar, tensor, local, sampler, structure, blocks, scratch };

    std::string name;
    Kind kind = Kind::constant;
    ElementType element{};
    std::string declared{};
    Formulas values{};  ///< A constant's lanes, or the elements of local memory.
    int array = -1;
    std::optional<Formula> when{};  ///< The kernel has it only in the variants that meet this.
    std::optional<Formula> null{};
    int placeholder = -1;  ///< The argument whose buffer is passed in place of null.
    /// The parameter that says with which of `aliases` it shares a buffer, from 1. 0 stands for none.
    int alias_slot = 0;
    std::vector<int> aliases{};
    SamplerSettings sampler{};
    std::vector<ArgumentSpec> members{};  ///< Of a structure or a block.
    Index member_offset = 0;              ///< In bytes.
    Index byte_count = 0;                 ///< Of a structure.
    Index alignment = 1;
    std::optional<Array> memory{};  ///< The shape and storage of blocks or scratch, which the reference cannot name.
};

/// Computes one array.
struct ReferenceStep {
    int output = 0;
    std::vector<int> further_outputs{};  ///< Of an operator; -1 where one is omitted.
    int indices = 0;                     ///< That name the output's axes. Those of `over` follow them.
    Formulas over{};
    const MathFunction* extreme = nullptr;  ///< Min or max, in place of a sum.
    std::optional<Formula> term{}, then{}, where{};
    std::vector<std::pair<int, Formula>> scatter{};  ///< An axis of the output, and the index that each term goes to.
    int total = 0;                                   ///< The position of `v` among the arrays that `then` names.
    double ulps = 0;                                 ///< 0 for the specification's limits.
    bool ulps_on_result = false;                     ///< It calls no function to which they could apply.
    bool is_nonlinear = false;                       ///< It divides, or calls an inexact function.
    bool is_nonnegative = false;
    bool reads_reals = false;  ///< It depends on a floating-point input.

    const Operator* used_operator = nullptr;
    std::vector<int> operands{};  ///< -1 where one is omitted.
    Formulas settings{};
    std::vector<std::pair<std::string_view, Formula>> constants{};  ///< Of omitted operands.
    std::string place{};

    /// Visits each node of the term, `then` and `scatter`.
    template <class Visit>
    void for_each_node(const Visit& visit) const {
        for (const std::optional<Formula>* formula : {&term, &then}) {
            if (*formula) {
                (*formula)->expression.get_tree().for_each(visit);
            }
        }
        for (const auto& [axis, index] : scatter) {
            index.expression.get_tree().for_each(visit);
        }
    }
};

/// A piece of the build options.
struct OptionText {
    std::optional<Formula> when{};
    /// Text, then the content of the braces after it.
    std::vector<std::pair<std::string, std::variant<std::monostate, ElementType, Formula>>> parts{};
};

struct Manifest {
    std::string name;
    std::string entry_point;
    Source source;
    std::string preamble;
    std::vector<Precision> precisions;
    ElementType accumulator;

    std::vector<FieldInfo> fields;
    std::vector<RangeParameter> ranged;
    std::vector<std::pair<int, Formula>> derived;  ///< Each after those that it names.
    Definitions definitions;                       ///< The values of scalar arguments.
    std::vector<Constraint> constraints;
    std::vector<OptionText> options;
    Formulas global, local;

    std::vector<ArgumentSpec> arguments;
    std::vector<Array> arrays;
    std::vector<ReferenceStep> steps;
    bool copies = false;  ///< The reference only moves elements.
    bool keeps_signed_zeros = false;
    bool is_finite_only = false;  ///< By its build options.
    int code_bits = 0;

    /// Null for an argument that is no buffer or image.
    [[nodiscard]] const Array* find_memory(const ArgumentSpec& argument) const;
    /// The slots of the parameters on which a formula depends, also through derived values.
    [[nodiscard]] std::vector<int> list_parameters(const Formula& formula) const;
    /// The index of an array among the outputs of a case; -1 if it is none.
    [[nodiscard]] int get_result_index(const Array& array, const Case& c) const;
    /// The combinations of the options' values in one precision, valid or not.
    [[nodiscard]] double count_combinations() const;
};

}  // namespace clvet::manifest
