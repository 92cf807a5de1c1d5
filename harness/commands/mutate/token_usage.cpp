#include "harness/commands/mutate/token_usage.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <ranges>

#include "harness/commands/mutate/libclang.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"
#include "harness/support/process.hpp"

namespace clvet {
namespace {

/// The definitions of one build, and the references between them.
class ReferenceGraph {
public:
    ReferenceGraph(const Source& source, std::span<const Token> tokens, const Program& program)
        : text_(source.text), tokens_(tokens), outline_(parse_outline(source, program)), is_skipped_(tokens.size()) {
        for (const auto [begin, end] : outline_.skipped_ranges) {
            std::fill(is_skipped_.begin() + find_token(begin), is_skipped_.begin() + find_token(end), true);
        }
        // Function bodies were not parsed, so a declaration extends to the start of the next.
        std::vector<Index> starts{std::ssize(tokens)};
        for (const auto& definition : outline_.definitions) {
            if (!definition.is_macro) {
                starts.push_back(find_token(definition.begin));
            }
        }
        std::ranges::sort(starts);
        for (const auto& [name, begin, is_macro] : outline_.definitions) {
            const Index first = find_token(begin);
            if (first < std::ssize(tokens)) {
                const Index end = is_macro ? find_directive_end(first) : *std::ranges::upper_bound(starts, first);
                add_definition(name, {first, end, is_macro});
            }
        }
        // The kernel may reach a definition through a macro of the preamble or of the options.
        for (const std::string_view host_text :
             {std::string_view(program.preamble), std::string_view(program.options)}) {
            for (const Token& token : tokenize_source(host_text)) {
                host_references_.push_back(token.get_text(host_text));
            }
        }
    }

    [[nodiscard]] std::vector<TokenUsage> compute_usage(std::string_view entry_point) const {
        std::vector<TokenUsage> usage(tokens_.size());
        auto unvisited = definitions_;
        std::vector<std::string_view> names = host_references_;
        for (names.push_back(entry_point); !names.empty();) {
            const auto node = unvisited.extract(names.back());
            if (!node) {
                names.pop_back();
                continue;
            }
            const auto [first, end, is_macro] = node.mapped();
            for (Index index = first; index < end; ++index) {
                if (tokens_[index].context != (is_macro ? Token::Context::macro_body : Token::Context::code)) {
                    continue;
                }
                usage[index] = is_skipped_[index] ? TokenUsage::skipped : TokenUsage::compiled;
                if (!is_skipped_[index] && tokens_[index].kind == Token::Kind::identifier) {
                    names.push_back(tokens_[index].get_text(text_));
                }
            }
        }
        return usage;
    }

private:
    struct DefinitionRange {
        Index first;
        Index end;
        bool is_macro;
    };

    [[nodiscard]] Index find_token(std::uint32_t offset) const {
        return std::ranges::lower_bound(tokens_, offset, {}, &Token::begin) - tokens_.begin();
    }

    [[nodiscard]] Index find_directive_end(Index first) const {
        const auto is_outside = [&](const Token& token) {
            return token.directive_number != tokens_[first].directive_number;
        };
        return std::ranges::find_if(tokens_.subspan(first), is_outside) - tokens_.begin();
    }

    void add_definition(std::string_view name, DefinitionRange range) {
        definitions_.emplace(name, range);
        // A name made by token pasting, as in TEMPLATE(name, type), is referenced by its longest part.
        std::string_view longest_part;
        for (Index index = range.first; !range.is_macro && index < range.end; ++index) {
            const std::string_view spelling = tokens_[index].get_text(text_);
            if (spelling == "{") {
                break;
            }
            longest_part = name.contains(spelling) && spelling.size() > longest_part.size() ? spelling : longest_part;
        }
        if (!longest_part.empty() && longest_part != name) {
            definitions_.emplace(longest_part, range);
        }
    }

    std::string_view text_;
    std::span<const Token> tokens_;
    SourceOutline outline_;
    std::vector<bool> is_skipped_;
    std::multimap<std::string_view, DefinitionRange> definitions_;
    std::vector<std::string_view> host_references_;
};

std::string receive_usage(Process& child) {
    auto bytes = child.get_channel().receive();
    if (is_interrupted()) {
        throw InputError("the run was interrupted");
    }
    if (!bytes) {
        const std::string exit_reason = child.end();
        const std::string message = child.read_stderr_tail();
        throw InputError("{}", message.empty() ? "libclang was terminated by " + exit_reason : message);
    }
    return std::move(*bytes);
}

}  // namespace

std::vector<std::vector<TokenUsage>> compute_token_usage(const Source& source, std::span<const Token> tokens,
                                                         std::span<const Program> programs, int jobs) {
    // Programs that differ only in their entry point share one parse.
    std::map<std::pair<std::string_view, std::string_view>, std::vector<std::size_t>> builds;
    for (std::size_t index = 0; index < programs.size(); ++index) {
        builds[{programs[index].options, programs[index].preamble}].push_back(index);
    }
    constexpr std::size_t min_builds_per_process = 64;
    std::vector<std::vector<std::vector<std::size_t>>> partitions(
        std::min<std::size_t>(jobs, builds.size() / min_builds_per_process + 1));
    for (std::size_t count = 0; auto& [key, indices] : builds) {
        partitions[count++ % partitions.size()].push_back(std::move(indices));
    }

    std::list<Process> children;
    for (const auto& partition : partitions) {
        children.emplace_back([&](const Channel& parent) {
            std::string bytes;
            for (const auto& indices : partition) {
                const ReferenceGraph graph(source, tokens, programs[indices.front()]);
                for (const std::size_t index : indices) {
                    std::ranges::transform(graph.compute_usage(programs[index].entry_point), std::back_inserter(bytes),
                                           [](TokenUsage usage) { return static_cast<char>(usage); });
                }
            }
            parent.send(bytes);
        });
    }
    std::vector<std::vector<TokenUsage>> usage(programs.size());
    for (auto partition = partitions.begin(); Process& child : children) {
        const std::string bytes = receive_usage(child);
        for (const auto* row = reinterpret_cast<const TokenUsage*>(bytes.data());
             const std::size_t index : *partition++ | std::views::join) {
            usage[index].assign(row, row + tokens.size());
            row += tokens.size();
        }
    }
    return usage;
}

}  // namespace clvet
