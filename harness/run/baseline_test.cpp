#include "harness/run/baseline.hpp"

#include <gtest/gtest.h>

namespace clvet {
namespace {

bool covers_kind(Kind listed, Kind reported) {
    BaselineEntry entry;
    entry.kinds = {listed};
    entry.arguments = {"output"};
    return entry.matches_fault({{reported, "input"}, "message"}, "device", true);
}

TEST(BaselineEntry, CoversTheSimulatorsKindOnlyIfItListsASymptomOfIt) {
    EXPECT_TRUE(covers_kind(Kind::crash, Kind::misaligned));
    EXPECT_TRUE(covers_kind(Kind::wrong_value, Kind::uninitialised));
    EXPECT_TRUE(covers_kind(Kind::wrong_value, Kind::undefined_behaviour));
    EXPECT_FALSE(covers_kind(Kind::wrong_value, Kind::misaligned));
    EXPECT_FALSE(covers_kind(Kind::race, Kind::uninitialised));
    EXPECT_FALSE(covers_kind(Kind::uninitialised, Kind::wrong_value));
    EXPECT_FALSE(covers_kind(Kind::wrong_value, Kind::wrong_value));
}

}  // namespace
}  // namespace clvet
