#include "harness/host/launch_time.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>

namespace clvet {
namespace {

constexpr std::size_t candidate_count = 8;
constexpr std::array<std::size_t, 2> fixed_size{4, 4};

using CandidateTime = std::function<std::uint64_t(std::uint32_t seed, std::size_t candidate)>;

std::size_t find_winner(const CandidateTime& get_time, std::uint32_t seed) {
    std::array<std::uint64_t, candidate_count> times{};
    for (std::size_t candidate = 0; candidate < candidate_count; ++candidate) {
        times.at(candidate) = get_time(seed, candidate);
    }
    return std::ranges::min_element(times) - times.begin();
}

TEST(LaunchTime, LetsEveryKernelOptionAndLocalSizeWin) {
    const std::array<CandidateTime, 3> tuners{
        [](auto seed, auto index) { return draw_launch_time(seed, "k" + std::to_string(index), "-DA", fixed_size); },
        [](auto seed, auto index) { return draw_launch_time(seed, "k", "-DT=" + std::to_string(index), fixed_size); },
        [](auto seed, auto index) { return draw_launch_time(seed, "k", "", std::array{index, 1UZ}); }};
    for (const CandidateTime& tuner : tuners) {
        std::array<int, candidate_count> win_counts{};
        for (std::uint32_t seed = 0; seed < 100 * candidate_count; ++seed) {
            ++win_counts.at(find_winner(tuner, seed));
        }
        EXPECT_GT(std::ranges::min(win_counts), 60);
    }
}

TEST(LaunchTime, KeepsTheWinnerWhenASharedOptionChanges) {
    const auto make_tuner = [](const std::string& shape) {
        return [shape](std::uint32_t seed, std::size_t index) {
            return draw_launch_time(seed, "k", shape + " -DT=" + std::to_string(index), fixed_size);
        };
    };
    for (std::uint32_t seed = 0; seed < 100; ++seed) {
        EXPECT_EQ(find_winner(make_tuner("-DN=100"), seed), find_winner(make_tuner("-DN=3"), seed));
    }
}

}  // namespace
}  // namespace clvet
