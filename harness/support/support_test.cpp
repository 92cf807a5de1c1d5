#include <gmock/gmock.h>

#include <filesystem>

#include "harness/support/cpu_count.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/regex.hpp"
#include "harness/support/text.hpp"
#include "harness/support/toml_file.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {
namespace fs = std::filesystem;

TEST(CpuQuota, UsesTheSmallestQuotaOfTheCgroupV2Ancestors) {
    const TemporaryDirectory root;
    EXPECT_EQ(read_cpu_quota(root.path()), std::nullopt);
    root.write("proc/self/cgroup", "0::/pod/container\n");
    root.write("sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
    EXPECT_EQ(read_cpu_quota(root.path()), std::nullopt);
    root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    EXPECT_EQ(read_cpu_quota(root.path()), 3);
    root.write("sys/fs/cgroup/cpu.max", "10000 100000\n");
    EXPECT_EQ(read_cpu_quota(root.path()), 1);
}

TEST(CpuQuota, ReadsACgroupV1ThatIsMountedAsTheRoot) {
    const TemporaryDirectory root;
    root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1234\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    EXPECT_EQ(read_cpu_quota(root.path()), std::nullopt);
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    EXPECT_EQ(read_cpu_quota(root.path()), 4);
}

TEST(SanitizeText, ReplacesC0AndC1ControlsAndKeepsOtherUnicode) {
    EXPECT_EQ(sanitize_text("a\x1b[2J\x7f\tb\r\n"), "a?[2J?\tb\n");
    EXPECT_EQ(sanitize_text("\xC2\x9BJ \x9BJ \xE0\x82\x9BJ"), "?J ?J \xE0??J");
    EXPECT_EQ(sanitize_text("é ś ° — 😀 caf\xE9"), "é ś ° — 😀 caf\xE9");
}

TEST(Regex, MatchesWholeTextsAndSearchesParts) {
    const Regex pattern(R"((\d+)?([a-z]))");
    EXPECT_EQ(pattern.match("a"), (Regex::Groups{"a", "", "a"}));
    EXPECT_EQ(pattern.match("4a "), std::nullopt);
    EXPECT_TRUE(pattern.search("4a "));
    EXPECT_FALSE(pattern.search("A"));
    EXPECT_TRUE(Regex("a", Regex::ignore_case).search("A"));
    EXPECT_EQ(pattern.find_all("4a-b"), (std::vector<Regex::Groups>{{"4a", "4", "a"}, {"b", "", "b"}}));
    EXPECT_EQ(pattern.replace_all("4a-b", "$2$1"), "a4-b");
}

TEST(QuoteTomlString, ParsesBackToTheSameText) {
    const std::string text = "a \"b\" \\ 'é'\n\x1b";
    EXPECT_EQ(toml::parse("key = " + quote_toml_string(text))["key"].value<std::string>(), text);
}

TEST(WriteFile, KeepsTheModeAndFollowsSymbolicLinks) {
    const TemporaryDirectory directory;
    const fs::path target = directory.path() / "target";
    const fs::path link = directory.path() / "link";
    fs::create_symlink("target", link);
    EXPECT_EQ(identify_file(link), identify_file(target));
    write_file(link, "first");
    const auto mode = fs::perms::owner_all | fs::perms::group_write;
    fs::permissions(target, mode);
    write_file(link, "second");
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(read_text(target, 100), "second");
    EXPECT_EQ(fs::status(target).permissions(), mode);
    EXPECT_THROW(require_writable(directory.path()), InputError);
    EXPECT_THROW(write_file("/dev/full", "text"), InputError);
}

}  // namespace
}  // namespace clvet::testing
