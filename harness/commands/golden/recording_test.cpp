#include "harness/commands/golden/recording.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "harness/commands/golden/difference.hpp"
#include "harness/contract/case_line.hpp"
#include "harness/run/baseline.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"
#include "properties/families.hpp"

namespace clvet::testing {
namespace {

namespace fs = std::filesystem;

const Contracts& get_built_in_contracts() {
    static const Contracts all = make_built_in_catalog(list_built_in_families()).contracts;
    return all;
}

std::vector<GoldenFile> read_recordings(const fs::path& path) {
    return read_golden_files(path, get_built_in_contracts(), get_built_in_contracts());
}

GoldenFile record_case(const std::string& line) {
    const auto contract = *std::ranges::find(get_built_in_contracts(), parse_kernel_name(line), &Contract::name);
    GoldenFile recording{.file = {}, .contract = {contract, contract->get_kernel()}};
    recording.add(parse_case(*contract, line));
    return recording;
}

GoldenFile record_small_case(const std::string& fill) {
    return record_case(
        "depthwise_conv2d_s1_c4h1w4 precision=fp32 act=none n=1 c=2 h=2 w=3 kh=2 kw=2 sh=1 sw=1 dh=1 dw=1 pt=0 pb=0 "
        "pl=0 pr=0 lx=0 ly=0 data=" +
        fill + ".1:5");
}

std::string corrupt_bytes(std::string bytes) {
    const auto draw_offset = [&] { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size())); };
    const std::size_t offset = draw_offset();
    const auto length = *rc::gen::element<std::size_t>(1, 2, 4, 40);
    switch (*rc::gen::element(0, 1, 2, 3, 4)) {
        case 0:
            return bytes.substr(0, offset);
        case 1:
            return bytes.erase(offset, length);
        case 2:
            return bytes.replace(offset, length, length, *rc::gen::element('\0', '\xFF'));
        case 3:
            return bytes.replace(offset, length, bytes.substr(draw_offset(), length));
        default:
            bytes[offset] =
                static_cast<char>(static_cast<unsigned char>(bytes[offset]) ^ *rc::gen::element(1U, 4U, 128U));
            return bytes;
    }
}

TEST(GoldenReader, CorruptionIsRejectedOrChangesNothing) {
    const TemporaryDirectory directory;
    GoldenFile recording = record_small_case("bounded");
    recording.device = "a device";
    recording.source_hash = "a hash";
    recording.cases[0].outputs[0].observed = Reals(recording.cases[0].outputs[0].expected.value_or(Reals{}).shape, 1);
    const std::string whole = recording.encode();
    int rejected_count = 0;
    EXPECT_TRUE(rc::check([&] {
        for (int trial = 0; trial < 10; ++trial) {
            const std::string file = directory.write("damaged.npz", corrupt_bytes(whole));
            try {
                const bool unchanged = read_recordings(file).at(0).encode() == whole;
                RC_ASSERT(unchanged);
            } catch (const InputError& error) {
                RC_ASSERT(std::string(error.what()).starts_with(file + ": "));
                ++rejected_count;
            }
        }
    }));
    EXPECT_GT(rejected_count, 500);
}

TEST(GoldenBounds, GrowOnlyOnADeviceThatFlushes) {
    const GoldenFile recording = record_small_case("small");
    const StoredCase& stored = recording.cases[0];
    const std::vector<ExpectedOutput> reference = recording.reference(stored);
    const std::vector<double> default_bounds = recording.compute_expectations(stored, reference, {})[0].bound;
    EXPECT_EQ(default_bounds, stored.outputs[0].bound.value_or(Reals{}).values);
    Arithmetic flushing;
    flushing.rounding[std::to_underlying(Type::f32)].subnormals = false;
    EXPECT_THAT(default_bounds, ::testing::Each(::testing::Lt(get_traits(Type::f32).smallest_normal / 1000)));
    EXPECT_THAT(recording.compute_expectations(stored, reference, flushing)[0].bound,
                ::testing::Each(::testing::Ge(get_traits(Type::f32).smallest_normal)));
}

TEST(GoldenBounds, AnInfiniteStoredBoundOpensAndAcceptsNoWrongValue) {
    const TemporaryDirectory directory;
    GoldenFile recording = record_small_case("bounded");
    StoredOutput& output = recording.cases[0].outputs[0];
    output.bound = Reals(output.expected.value_or(Reals{}).shape, HUGE_VAL);
    const GoldenFile opened = read_recordings(directory.write("infinite.npz", recording.encode())).at(0);
    const ExpectedOutput expected =
        opened.compute_expectations(opened.cases[0], opened.reference(opened.cases[0]), {})[0];
    EXPECT_TRUE(expected.accepts(0, expected.value[0]));
    EXPECT_FALSE(expected.accepts(0, 12345));
    EXPECT_FALSE(expected.accepts(0, NAN));
}

TEST(GoldenUlps, CountTheTypesOwnSteps) {
    EXPECT_EQ(count_ulps(Type::f16, 1, 2), 1024);
    EXPECT_EQ(count_ulps(Type::f32, 1 + 0x1p-23, 1 - 0x1p-24), 2);
    EXPECT_EQ(count_ulps(Type::f64, -1, -1 - 0x1p-52), 1);
    EXPECT_EQ(count_ulps(Type::f16, -0x1p-24, 0x1p-24), 2);
    EXPECT_EQ(count_ulps(Type::f32, -0.0, 0.0), 0);
    EXPECT_EQ(count_ulps(Type::f32, untouched, 0), HUGE_VAL);
}

TEST(GoldenUlps, TheSignOfZeroIsADifference) {
    Difference difference;
    difference.add({"y", {2}, Type::f32, {"row"}}, Reals({2}, {untouched, 0.0}), Reals({2}, {untouched, -0.0}));
    EXPECT_EQ(difference.show(), "1 element, in the sign of zero: y[row 1] was 0, is -0");
}

}  // namespace
}  // namespace clvet::testing
