#include "harness/source/fusion.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <utility>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

bool is_one_of(std::string_view spelling, std::initializer_list<std::string_view> candidates) {
    return std::ranges::contains(candidates, spelling);
}

std::vector<std::string> split_options(const Program& program) {
    std::istringstream stream(program.options);
    return {std::istream_iterator<std::string>(stream), {}};
}

/// The macro that an option such as -DX=1 defines, if a copy can define it instead. Empty for any other option.
/// The compiler's own headers read reserved and lower-case names, so those must stay on the command line.
std::string get_copy_macro(const std::string& option) {
    const bool is_private =
        option.starts_with("-D") && !option.starts_with("-DCL") && option[2] >= 'A' && option[2] <= 'Z';
    return is_private ? option.substr(2, option.find('=') - 2) : "";
}

std::string get_macro_value(const std::string& option) {
    return option.contains('=') ? option.substr(option.find('=') + 1) : "1";
}

/// Whether spaces alone separate the options, and each is a flag or an object-like macro without a declaration.
bool has_simple_options(const Program& program) {
    return program.preamble.empty() && program.options.find_first_of("\"'\\#();{}%") == std::string::npos &&
           !program.options.contains("/*") &&
           std::ranges::all_of(split_options(program), [](const std::string& option) {
               return option.starts_with("-cl-") || option == "-w" || (option.starts_with("-D") && option.size() > 2);
           });
}

template <class Predicate>
std::string filter_options(const Program& program, const Predicate& is_kept) {
    std::string kept;
    for (const std::string& option : split_options(program)) {
        kept += is_kept(option) ? option + " " : "";
    }
    return kept;
}

std::string select_shared_options(const Program& program) {
    return filter_options(program, [](const std::string& option) { return get_copy_macro(option).empty(); });
}

/// The options that define one of `names`, or a macro that the value of another option mentions, and all that are
/// shared.
std::string select_used_options(const Program& program, const std::set<std::string, std::less<>>& names) {
    std::string values;
    for (const std::string& option : split_options(program)) {
        values += get_macro_value(option) + " ";
    }
    return filter_options(program, [&](const std::string& option) {
        const std::string macro = get_copy_macro(option);
        return macro.empty() || names.contains(macro) || values.contains(macro);
    });
}

}  // namespace

VariantFuser::VariantFuser(std::string_view source) : source_(source), is_self_contained_(!source.contains("??")) {
    const std::vector<Token> tokens = tokenize_source(source);
    for (const Token& token : tokens) {
        const std::string& spelling = *spellings_.insert(token.get_spelling(source)).first;
        // Includes and token pasting introduce names that are not in the text.
        is_self_contained_ =
            is_self_contained_ && !is_one_of(spelling, {"include", "include_next", "import", "##", "%:%:"});
        // Types are not renamed, and the rest can observe the renaming or the position of a copy.
        const bool is_string = token.context != Token::Context::directive && (spelling[0] == '"' || spelling == "#");
        is_separable_ = is_separable_ && !is_string &&
                        !is_one_of(spelling, {"typedef", "struct", "union", "enum", "_Pragma", "__COUNTER__",
                                              "__FILE__", "__FILE_NAME__", "__func__", "__FUNCTION__",
                                              "__PRETTY_FUNCTION__", "%:", "<%", "<:"});
    }
    is_separable_ = is_separable_ && is_self_contained_;
    if (is_separable_) {
        scan_directives(tokens);
        scan_globals(tokens);
    }
}

void VariantFuser::scan_directives(std::span<const Token> tokens) {
    const auto first_code = std::ranges::find(tokens, Token::Context::code, &Token::context);
    const auto directives = list_directives(tokens);
    for (const auto directive : directives) {
        const auto get_spelling = [&](std::size_t index) {
            return index < directive.size() ? directive[index].get_spelling(source_) : "";
        };
        if (directive.size() > 2 && is_one_of(get_spelling(1), {"define", "undef"})) {
            macros_.insert(get_spelling(2));
        } else if (get_spelling(1) == "pragma" && get_spelling(2) != "unroll") {
            // A pragma stays in effect in later copies. That is harmless if every copy starts with the same ones.
            is_separable_ = is_separable_ && get_spelling(4) == "cl_khr_fp16" && directive.begin() < first_code;
            for (const Token& token : std::span(tokens.begin(), std::min(directive.begin(), first_code))) {
                pragma_inputs_.insert(token.get_spelling(source_));
            }
        }
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (const Token& token : tokens) {
            if (token.context == Token::Context::macro_body &&
                (is_one_of(token.get_text(source_), {";", "}"}) ||
                 statement_macros_.contains(token.get_spelling(source_)))) {
                const Token& name = directives[token.directive_number - 1][2];
                has_changed = statement_macros_.insert(name.get_spelling(source_)).second || has_changed;
            }
        }
    }
}

void VariantFuser::scan_globals(std::vector<Token> tokens) {
    NameSet directive_operands = macros_;
    for (const Token& token : tokens) {
        if (token.context == Token::Context::directive) {
            directive_operands.insert(token.get_spelling(source_));
        }
    }
    std::erase_if(tokens, [](const Token& token) { return token.context != Token::Context::code; });
    int depth = 0;
    bool has_name = false;  // Whether the current declaration has declared its name.
    Token previous;
    for (const Token& token : tokens) {
        const std::string text = token.get_spelling(source_);
        const std::string name = depth == 0 ? previous.get_spelling(source_) : "";
        if (depth == 0 && !has_name && is_one_of(text, {"(", "=", "["}) && name != "__attribute__") {
            // A macro at file scope may define anything, and a conditional could observe the renaming.
            is_separable_ =
                is_separable_ && previous.kind == Token::Kind::identifier && !directive_operands.contains(name);
            globals_.insert(name);
            has_name = true;
        } else if (depth == 0 && (text == "," || statement_macros_.contains(text) ||
                                  (!has_name && (text == "{" || (text == ";" && name != "}"))))) {
            is_separable_ = false;
        }
        depth +=
            static_cast<int>(is_one_of(text, {"(", "{", "["})) - static_cast<int>(is_one_of(text, {")", "}", "]"}));
        has_name = has_name && (depth != 0 || !is_one_of(text, {";", "}"}));
        previous = token;
    }
    is_separable_ = is_separable_ && depth == 0 && !has_name;
}

Program VariantFuser::remove_unused_macros(Program program) const {
    if (is_self_contained_ && has_simple_options(program)) {
        program.options = select_used_options(program, spellings_);
    }
    return program;
}

bool VariantFuser::are_compatible(const Program& a, const Program& b) {
    return has_simple_options(a) && has_simple_options(b) && select_shared_options(a) == select_shared_options(b);
}

std::string VariantFuser::get_copy_name(std::string_view name, std::size_t index) {
    return format_text("{}_clvet_copy{}", name, index);
}

bool VariantFuser::has_error_in_copy(const std::string& log, std::size_t index) {
    const std::string location = get_copy_name("file", index) + ":";
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        if (line.contains(location) && line.contains("error")) {
            return true;
        }
    }
    return false;
}

std::string VariantFuser::select_pragma_options(const Program& variant) const {
    return pragma_inputs_.empty() ? "" : select_used_options(variant, pragma_inputs_);
}

VariantFuser::FusedProgram VariantFuser::fuse_variants(std::span<const Program> variants) const {
    std::string copies;
    NameSet modified_names;
    for (std::size_t index = 0; index < variants.size(); ++index) {
        NameSet names = macros_;
        bool is_isolated = select_pragma_options(variants[index]) == select_pragma_options(variants.front());
        for (const std::string& option : split_options(variants[index])) {
            if (const std::string macro = get_copy_macro(option); !macro.empty()) {
                copies += format_text("#define {} {}\n", macro, get_macro_value(option));
                names.insert(macro);
                is_isolated = is_isolated && !globals_.contains(macro);
            }
        }
        for (const std::string& name : globals_) {
            copies += format_text("#define {} {}\n", name, get_copy_name(name, index));
            names.insert(name);
        }
        copies += format_text("#line 1 \"{}\"\n{}\n\n", get_copy_name("file", index),
                              is_isolated ? source_ : "#error this variant needs a separate build");
        for (const std::string& name : names) {
            copies += format_text("#undef {}\n", name);
        }
        modified_names.merge(names);
    }
    // Only the compiler knows which names it predefines. #undef would not restore such a macro, and renaming would
    // hide a conflict with such a declaration, so either one fails the fused build.
    std::string guards;
    for (const std::string& name : modified_names) {
        guards += format_text("#ifdef {0}\n#error {0} is predefined\n#endif\n", name);
        guards += globals_.contains(name) ? format_text("enum {{ {} }};\n", name) : "";
    }
    return {.text = guards + copies, .options = select_shared_options(variants.front())};
}

}  // namespace clvet
