#include <gmock/gmock.h>

#include <regex>
#include <sstream>

#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

/// The page's `bash` blocks as one script. Its `sh` blocks need a checkout of another project, or much time.
std::string extract_commands(const std::string& page) {
    constexpr std::string_view expects_finding = "# exits with 1";
    std::string script;
    std::istringstream lines(read_project_file(page));
    bool is_in_block = false;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("```")) {
            is_in_block = line == "```bash";
        } else if (is_in_block) {
            script += (line.ends_with(expects_finding) ? replace_first(line, expects_finding, "&& exit 9 || [ $? = 1 ]")
                                                       : line) +
                      "\n";
        }
    }
    return script;
}

class Manual : public ::testing::TestWithParam<std::string> {};

TEST_P(Manual, ItsCommandsWork) {
    const std::string script = extract_commands(GetParam() + ".md");
    ASSERT_THAT(script, ::testing::HasSubstr("clvet "));
    const TemporaryDirectory directory;
    const ProcessResult result = run_shell(format_text(
        "cd {} && cp -r {}/examples {}/kernels . && PATH={}:$PATH bash -exc {}",
        quote_shell_word(directory.path().string()), quote_shell_word(CLVET_SOURCE_DIR),
        quote_shell_word(CLVET_SOURCE_DIR),
        quote_shell_word(std::filesystem::path(CLVET_PROGRAM).parent_path().string()), quote_shell_word(script)));
    EXPECT_EQ(result.status, 0) << result.out << result.err;
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual,
                         ::testing::Values("README", "docs/ci", "docs/conformance", "docs/golden", "docs/new-kernel",
                                           "docs/mutation"),
                         [](const auto& test) { return std::regex_replace(test.param, std::regex("\\W"), "_"); });

TEST(CommandLineReference, NamesEveryOption) {
    const std::string page = read_project_file("docs/command-line.md");
    const std::regex option("\n  (--[a-z-]+)");
    for (const std::string command : {"run", "exec", "replay", "conform", "report", "mutate", "init", "golden record",
                                      "golden check", "golden diff"}) {
        const std::string help = run_shell(format_text("{} {} --help", quote_shell_word(CLVET_PROGRAM), command)).out;
        EXPECT_THAT(help, ::testing::HasSubstr("clvet " + command + " "));
        for (std::sregex_token_iterator name(help.begin(), help.end(), option, 1), end; name != end; ++name) {
            EXPECT_TRUE(page.contains("`" + name->str())) << command << " " << *name;
        }
    }
}

}  // namespace
}  // namespace clvet::testing
