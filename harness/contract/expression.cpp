#include "harness/contract/expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <locale>
#include <map>
#include <numbers>
#include <ranges>
#include <sstream>
#include <tao/pegtl.hpp>
#include <tao/pegtl/contrib/limit_depth.hpp>

#include "harness/support/error.hpp"

namespace clvet {
namespace {

using Op = Node::Op;

constexpr int variadic = MathFunction::variadic;

constexpr std::array<std::pair<std::string_view, double>, 3> builtin_constants{
    {{"_pi", std::numbers::pi}, {"_e", std::numbers::e}, {"_inf", HUGE_VAL}}};

/// Resolves names, and builds the tree on a stack of operands.
class TreeBuilder {
public:
    TreeBuilder(const std::vector<FieldInfo>& fields, const SymbolTable& symbols, const Definitions& definitions)
        : definitions_(definitions) {
        for (const MathFunction& function : list_math_functions()) {
            if (std::isalpha(function.name.front()) != 0) {
                define_symbol(std::string(function.name), {.op = Op::call, .function = &function},
                              function.argument_count);
            }
        }
        define_symbol("sum", {.op = Op::add}, variadic);
        define_symbol("avg", {.op = Op::add}, variadic);
        for (const auto& [name, value] : builtin_constants) {
            define_symbol(std::string(name), {.constant = value}, 0);
        }
        for (int slot = 0; const FieldInfo& field : fields) {
            define_symbol(field.name, {.op = Op::variable, .index = slot++}, 0);
        }
        for (int slot = max_fields; const std::string& index : symbols.indices) {
            define_symbol(index, {.op = Op::variable, .index = slot++}, 0);
        }
        for (int index = 0; const auto& [name, rank] : symbols.tensors) {
            if (!name.empty()) {
                define_symbol(name, {.op = Op::element, .index = index, .reads_data = true}, rank);
            }
            ++index;
        }
        for (const FieldInfo& field : fields) {
            for (double value = 0; const std::string& label : field.labels) {
                if (!values_.contains(label)) {
                    define_symbol(label, {.constant = value}, 0);
                }
                ++value;
            }
        }
    }

    void push_number(const std::string& text) {
        std::istringstream stream(text);
        stream.imbue(std::locale::classic());
        double& value = operands_.emplace_back().constant;
        if (std::uint64_t bits = 0; text.starts_with("0x")) {
            stream >> std::hex >> bits;
            value = static_cast<double>(bits);
        } else {
            stream >> value;
        }
        if (!stream) {
            throw InputError("the number {} is out of range", text);
        }
    }

    void push_variable(const std::string& name) {
        if (!values_.contains(name)) {
            const auto definition = std::ranges::find(definitions_, name, &Definitions::value_type::first);
            if (definition != definitions_.end()) {
                push_operation(definition->second, 0);
                return;
            }
            throw callables_.contains(name) ? InputError("'{0}' needs brackets, as in {0}(i)", name)
                                            : make_unknown_name_error(name);
        }
        operands_.push_back(values_.at(name).node);
    }

    void begin_call(const std::string& name) {
        if (!callables_.contains(name)) {
            throw values_.contains(name) ? InputError("'{}' takes no brackets", name) : make_unknown_name_error(name);
        }
        open_calls_.emplace_back(name, std::ssize(operands_));
    }

    void end_call() {
        const auto [name, first_operand] = open_calls_.back();
        open_calls_.pop_back();
        const auto& [node, arity] = callables_.at(name);
        const Index argument_count = std::ssize(operands_) - first_operand;
        if (arity == variadic ? argument_count == 0 : argument_count != arity) {
            throw InputError("'{}' takes {} in its brackets, not {}", name,
                             arity == variadic ? "at least 1" : std::to_string(arity), argument_count);
        }
        if (arity != variadic) {
            push_operation(node, arity);
            return;
        }
        for (Index count = 1; count < argument_count; ++count) {
            push_operation(node, 2);
        }
        if (name == "avg") {
            operands_.push_back({.constant = static_cast<double>(argument_count)});
            push_operation({.op = Op::divide}, 2);
        }
    }

    /// Applies the binary operator that `text` starts with.
    void push_binary_operation(std::string_view text) {
        constexpr std::array arithmetic_ops{Op::add, Op::subtract, Op::multiply, Op::divide};
        if (const auto index = std::string_view("+-*/").find(text.front()); index != std::string_view::npos) {
            push_operation({.op = arithmetic_ops.at(index)}, 2);
        } else if (text.front() == '^' && operands_.back().op == Op::constant && operands_.back().constant == 2) {
            operands_.pop_back();
            push_operation({.op = Op::square}, 1);
        } else {
            const MathFunction* const two_character = find_math_function(text.substr(0, 2));
            push_operation(
                {.op = Op::call,
                 .function = two_character != nullptr ? two_character : find_math_function(text.substr(0, 1))},
                2);
        }
    }

    void push_operation(Node node, int operand_count) {
        const auto first = operands_.end() - operand_count;
        node.operands.insert(node.operands.end(), std::move_iterator(first), std::move_iterator(operands_.end()));
        operands_.erase(first, operands_.end());
        node.size = 1;
        for (const Node& operand : node.operands) {
            node.size += operand.size;
            node.depth = std::max(node.depth, operand.depth + 1);
            node.reads_data = node.reads_data || operand.reads_data;
        }
        if (node.depth > Expression::max_depth) {
            throw InputError("the expression is more than {} operations deep", Expression::max_depth);
        }
        pushed_size_ += operand_count == 0 ? node.size : 1;
        if (pushed_size_ > Expression::max_size) {
            throw InputError("with the values that it names, the expression has more than {} operations",
                             Expression::max_size);
        }
        operands_.push_back(std::move(node));
    }

    Node take_root() { return std::move(operands_.back()); }

private:
    struct Symbol {
        Node node;
        int arity = 0;
    };

    void define_symbol(const std::string& name, Node node, int arity) {
        // A label such as "4" would be read as a number.
        namespace peg = tao::pegtl;
        if (!peg::parse<peg::seq<peg::identifier, peg::eof>>(peg::memory_input(name, ""))) {
            throw InputError("an expression cannot refer to '{}', which is not an identifier", name);
        }
        names_.push_back(name);
        (arity == 0 ? values_ : callables_)[name] = {std::move(node), arity};
    }

    [[nodiscard]] InputError make_unknown_name_error(const std::string& name) const {
        return InputError("unknown name '{}'{}", name, suggest_name(name, names_));
    }

    const Definitions& definitions_;
    int pushed_size_ = 0;
    std::map<std::string, Symbol> values_;
    std::map<std::string, Symbol> callables_;  ///< Functions, and tensors that take subscripts.
    std::vector<std::string> names_;
    std::vector<Node> operands_;
    std::vector<std::pair<std::string, Index>> open_calls_;  ///< The name, and the index of the first operand.
};

InputError make_syntax_error(std::string_view remaining_text, std::string_view expected) {
    if (remaining_text.empty()) {
        return InputError("expected {} at the end of the expression", expected);
    }
    switch (remaining_text.front()) {
        case '%':
            return InputError("write a remainder as mod(a, b)");
        case '=':
            if (!remaining_text.starts_with("==")) {
                return InputError("write '==' to compare, not '='");
            }
            break;
        case ',':
            if (expected == "an operator") {
                return InputError("join conditions with '&&', not ','");
            }
            break;
        default:
            break;
    }
    // The excerpt must not end within a UTF-8 sequence.
    std::size_t length = 40;
    while (length < remaining_text.size() && (static_cast<unsigned char>(remaining_text[length]) & 0xC0U) == 0x80U) {
        ++length;
    }
    return InputError("expected {} before '{}'", expected, remaining_text.substr(0, length));
}

// No rule fails after an action within it has run, so the operand stack never needs to be rolled back.
namespace expression_grammar {

using namespace tao::pegtl;

struct Whitespace : star<ranges<'\1', '\r', ' '>> {};
template <class Rule>
using Lexeme = seq<Rule, Whitespace>;
template <char... Characters>
using Punctuator = Lexeme<string<Characters...>>;

template <const std::string_view& Expected>
struct SyntaxError : success {};
template <class Rule, const std::string_view& Expected>
using Required = sor<Rule, SyntaxError<Expected>>;
constexpr std::string_view operand_description = "an operand";
constexpr std::string_view operator_description = "an operator";
constexpr std::string_view bracket_description = "an operator or ')'";
constexpr std::string_view colon_description = "an operator or ':'";
template <class Rule>
using Operand = Required<Rule, operand_description>;
using ClosingBracket = Required<Punctuator<')'>, bracket_description>;

template <class Operator, class RightOperand>
struct BinaryTail : seq<Operator, Whitespace, Operand<RightOperand>> {};
template <class Operator, class Term>
using LeftAssociative = seq<Term, star<BinaryTail<Operator, Term>>>;

struct Conditional;
struct SignedPower;
struct Mantissa : sor<seq<plus<digit>, opt<one<'.'>, star<digit>>>, seq<one<'.'>, plus<digit>>> {};
struct Decimal : seq<Mantissa, opt<one<'e', 'E'>, opt<one<'+', '-'>>, plus<digit>>> {};
struct Number : sor<seq<string<'0', 'x'>, plus<xdigit>>, Decimal> {};
struct Variable : identifier {};
struct Callee : seq<identifier, at<Whitespace, one<'('>>> {};
struct Arguments : sor<at<one<')'>>, list<Operand<Conditional>, Punctuator<','>>> {};
struct Call : seq<Lexeme<Callee>, Punctuator<'('>, Arguments, ClosingBracket> {};
struct Group : seq<Punctuator<'('>, Operand<Conditional>, ClosingBracket> {};
struct Power : seq<sor<Lexeme<Number>, Call, Lexeme<Variable>, Group>, opt<BinaryTail<one<'^'>, SignedPower>>> {};
struct Negation : seq<Punctuator<'-'>, Operand<Power>> {};
struct Complement : seq<Punctuator<'~'>, Operand<Power>> {};
struct SignedPower : sor<Negation, Complement, seq<Punctuator<'+'>, Operand<Power>>, Power> {};
struct Product : LeftAssociative<one<'*', '/'>, SignedPower> {};
struct Sum : LeftAssociative<one<'+', '-'>, Product> {};
struct Shift : LeftAssociative<sor<two<'<'>, two<'>'>>, Sum> {};
struct BitAnd : LeftAssociative<seq<one<'&'>, not_at<one<'&'>>>, Shift> {};
struct BitOr : LeftAssociative<seq<one<'|'>, not_at<one<'|'>>>, BitAnd> {};
// Unlike in C, all six comparisons have the same precedence, which is below that of the bit operators.
struct Comparison : LeftAssociative<sor<seq<one<'<', '>', '=', '!'>, one<'='>>, one<'<', '>'>>, BitOr> {};
struct Conjunction : LeftAssociative<two<'&'>, Comparison> {};
struct Disjunction : LeftAssociative<two<'|'>, Conjunction> {};
struct Branches
    : seq<Punctuator<'?'>, Operand<Conditional>, Required<Punctuator<':'>, colon_description>, Operand<Conditional>> {};
struct Conditional : seq<Disjunction, opt<Branches>> {};
struct Root : seq<Whitespace, Operand<Conditional>, Required<eof, operator_description>> {};

template <class Rule>
struct Action : nothing<Rule> {};

// Every recursion passes through one of these two rules, and one level of the tree takes at most three of them.
template <>
struct Action<Conditional> : limit_depth<5UZ * Expression::max_depth> {};
template <>
struct Action<SignedPower> : Action<Conditional> {};

/// Passes the matched text to a member function of the builder.
template <auto Method>
struct TextAction {
    static void apply(const auto& match, TreeBuilder& builder) { (builder.*Method)(match.string()); }
};
template <>
struct Action<Number> : TextAction<&TreeBuilder::push_number> {};
template <>
struct Action<Variable> : TextAction<&TreeBuilder::push_variable> {};
template <>
struct Action<Callee> : TextAction<&TreeBuilder::begin_call> {};
template <class Operator, class RightOperand>
struct Action<BinaryTail<Operator, RightOperand>> : TextAction<&TreeBuilder::push_binary_operation> {};
template <>
struct Action<Call> {
    static void apply0(TreeBuilder& builder) { builder.end_call(); }
};
template <>
struct Action<Negation> {
    static void apply0(TreeBuilder& builder) { builder.push_operation({.op = Op::negate}, 1); }
};
template <>
struct Action<Complement> {
    static void apply0(TreeBuilder& builder) {
        builder.push_operation({.constant = -1}, 0);
        builder.push_operation({.op = Op::call, .function = find_math_function("bit_xor")}, 2);
    }
};
template <>
struct Action<Branches> {
    static void apply0(TreeBuilder& builder) { builder.push_operation({.op = Op::choose}, 3); }
};
template <const std::string_view& Expected>
struct Action<SyntaxError<Expected>> {
    static void apply(const auto& match, TreeBuilder& /*builder*/) {
        throw make_syntax_error({match.begin(), match.input().end()}, Expected);
    }
};

}  // namespace expression_grammar
}  // namespace

Expression::Expression(const std::string& text, const std::vector<FieldInfo>& fields, const SymbolTable& symbols,
                       const Definitions& definitions) {
    TreeBuilder builder(fields, symbols, definitions);
    try {
        tao::pegtl::parse<expression_grammar::Root, expression_grammar::Action>(tao::pegtl::memory_input(text, ""),
                                                                                builder);
    } catch (const tao::pegtl::parse_error&) {
        throw InputError("the expression is nested more than {} levels deep", max_depth);
    }
    tree_ = std::make_shared<const Node>(builder.take_root());
}

double Expression::operator()(const Case& c) const {
    return tree_->compute_value(c.values.data(), [](const Node&) { return 0.0; });
}

bool Expression::is_reserved_name(std::string_view name) {
    return find_math_function(name) != nullptr || name == "sum" || name == "avg" ||
           std::ranges::contains(builtin_constants | std::views::keys, name);
}

}  // namespace clvet
