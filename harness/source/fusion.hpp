#pragma once

#include <set>
#include <span>

#include "harness/contract/launch.hpp"
#include "harness/support/c_lexer.hpp"

namespace clvet {

/// Reduces the number of builds of one source. Most of a build's time goes to the compiler's own headers and
/// libraries, so several variants cost little more than one if they are compiled as one program, each as a copy of the
/// source with its own macros and global names. A copy must behave exactly as its variant does when built separately.
/// Where that is not certain, `can_fuse` is false or the fused program fails to build.
class VariantFuser {
public:
    /// `source` must outlive this object.
    explicit VariantFuser(std::string_view source);

    /// The program without the macros that the source can never expand. Variants that are then equal share a build.
    [[nodiscard]] Program remove_unused_macros(Program program) const;

    /// Whether copies of the source can be isolated from each other within one program.
    [[nodiscard]] bool can_fuse(const std::string& entry_point) const {
        return is_separable_ && globals_.contains(entry_point);
    }
    /// Whether two variants differ only in macros that each copy can define for itself.
    static bool are_compatible(const Program& a, const Program& b);

    struct FusedProgram {
        std::string text;
        std::string options;
    };
    [[nodiscard]] FusedProgram fuse_variants(std::span<const Program> variants) const;
    /// The name of the global `name` in copy `index`.
    static std::string get_copy_name(std::string_view name, std::size_t index);
    /// Whether a build log has an error in copy `index`.
    static bool has_error_in_copy(const std::string& log, std::size_t index);

private:
    using NameSet = std::set<std::string, std::less<>>;

    void scan_directives(std::span<const Token> tokens);
    void scan_globals(std::vector<Token> tokens);
    /// The options of `variant` that can decide whether an extension pragma is compiled.
    [[nodiscard]] std::string select_pragma_options(const Program& variant) const;

    std::string_view source_;
    NameSet spellings_;         ///< Of all tokens.
    NameSet globals_;           ///< Functions and constants.
    NameSet macros_;            ///< Those that the source defines or undefines.
    NameSet statement_macros_;  ///< Those whose expansion may contain a whole declaration.
    NameSet pragma_inputs_;     ///< The spellings that precede the last extension pragma.
    bool is_self_contained_;    ///< Every name that the preprocessor can encounter is in `spellings_`.
    bool is_separable_ = true;
};

}  // namespace clvet
