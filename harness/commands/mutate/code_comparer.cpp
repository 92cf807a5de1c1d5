#include "harness/commands/mutate/code_comparer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>

#include "harness/commands/mutate/libclang.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/process.hpp"

namespace clvet {
namespace {

/// Replaces the process by Clang, which writes to `parent`. Returns only on failure.
void exec_clang(const std::string& text, const Program& program, const Channel& parent) {
    std::vector<std::string> arguments = make_clang_arguments(program);
    // By C99's rules, the output would lack an `inline` function that is not inlined, and so any change to it.
    arguments.insert(arguments.begin(), {"clang-22", "-fgnu89-inline", "-O2", "-S", "-emit-llvm", "-o", "-"});
    arguments.emplace_back("-");
    std::vector<char*> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });
    const int input = memfd_create("source", 0);
    if (pwrite(input, text.data(), text.size(), 0) == std::ssize(text)) {
        dup2(input, STDIN_FILENO);
        dup2(parent.get_descriptor(), STDOUT_FILENO);
        execvp(argv.front(), argv.data());
    }
}

/// One run of Clang, which starts at once.
class Compilation {
public:
    Compilation(const std::string& text, const Program& program)
        : clang_([&](const Channel& parent) { exec_clang(program.preamble + "\n" + text, program, parent); }) {}

    /// Empty if Clang rejects the text or is not installed.
    [[nodiscard]] std::optional<std::uint64_t> wait_for_hash() const {
        std::string code;
        std::array<char, 65536> buffer{};
        for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(
                                     read(clang_.get_channel().get_descriptor(), buffer.data(), buffer.size()))) > 0;) {
            code.append(buffer.data(), count);
        }
        return code.empty() ? std::nullopt : std::optional(hash_bytes(code));
    }

private:
    Process clang_;
};

}  // namespace

CodeComparer::CodeComparer() {
    if (!Compilation("", {}).wait_for_hash()) {
        throw InputError("mutate needs the program clang-22 on the PATH (apt-get install clang-22)");
    }
}

bool CodeComparer::has_same_code(const Source& original, const std::string& mutant_text,
                                 std::span<const Program> programs) {
    const auto make_key = [&](const Program& program) {
        return std::tuple(&original, program.options, program.preamble);
    };
    std::deque<Compilation> compilations;
    for (const Program& program : programs) {
        if (!original_hashes_.contains(make_key(program))) {
            compilations.emplace_back(original.text, program);
        }
        compilations.emplace_back(mutant_text, program);
    }
    auto next = compilations.begin();
    return std::ranges::all_of(programs, [&](const Program& program) {
        const auto [entry, is_new] = original_hashes_.try_emplace(make_key(program));
        if (is_new) {
            entry->second = next++->wait_for_hash();
        }
        return entry->second && entry->second == next++->wait_for_hash();
    });
}

}  // namespace clvet
