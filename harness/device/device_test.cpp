// Tests that need no OpenCL driver.
#include "harness/device/device.hpp"

#include <gmock/gmock.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "harness/device/build_log.hpp"
#include "harness/device/launch_recorder.hpp"
#include "harness/device/oclgrind_log.hpp"
#include "harness/device/signature.hpp"
#include "harness/device/simulator_client.hpp"
#include "harness/device/workarounds.hpp"
#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

DeviceCapabilities make_small_device() {
    return {.extensions = "",
            .sub_group_sizes = {},
            .has_images = true,
            .max_work_group_size = 64,
            .max_work_item_sizes = {64, 64, 4},
            .local_memory_size = 1024,
            .max_allocation_size = 4096,
            .max_constant_buffer_size = 64,
            .max_constant_arguments = 1,
            .max_image2d_size = {8, 4},
            .max_image1d_size = 16,
            .image_types = {{Argument::Kind::image2d, {}}, {Argument::Kind::image1d, {}}},
            .arithmetic = {}};
}

Argument make_buffer(Index element_count, Type type = Type::f32) {
    return input("x", 0, type, Layout::dense({element_count}));
}

std::string get_skip_message(const std::optional<Skip>& skip) {
    EXPECT_TRUE(!skip || is_device_limit(skip->reason));
    return skip ? skip->message : "";
}

TEST(DeviceLimits, SkipsOnlyLaunchesThatExceedALimit) {
    const auto check_launch = [](const Argument& argument, const Shape& local = {}) {
        return get_skip_message(make_small_device().find_exceeded_limit({{argument}, {1}, local}));
    };
    EXPECT_EQ(check_launch(make_buffer(1024), {4, 4, 4}), "");
    EXPECT_THAT(check_launch(make_buffer(1025)), HasSubstr("buffer is too large"));
    EXPECT_THAT(check_launch(make_buffer(1), {13, 5}), HasSubstr("work-group is too large"));
    EXPECT_THAT(check_launch(make_buffer(1), {1, 1, 5}), HasSubstr("work-group is too large"));
    EXPECT_EQ(check_launch(make_buffer(128).as_image2d(8)), "");
    EXPECT_THAT(check_launch(make_buffer(160).as_image2d(8)), HasSubstr("image is too large"));
    EXPECT_EQ(check_launch(make_buffer(64).as_image1d()), "");
    EXPECT_THAT(check_launch(make_buffer(68).as_image1d()), HasSubstr("image is too large"));
    EXPECT_THAT(check_launch(make_buffer(4, Type::f16).as_image2d(1)), HasSubstr("no 2-D images of half"));
}

TEST(DeviceLimits, IncludeThoseOfTheBuiltKernel) {
    const auto check_launch = [](const std::vector<Argument>& arguments, AddressSpace space, Index local_size = 1) {
        const KernelProperties kernel{std::vector<KernelParameter>(arguments.size(), {"", "", space}), 32, 512};
        return get_skip_message(make_small_device().find_exceeded_limit({arguments, {1}, {local_size}}, kernel));
    };
    EXPECT_EQ(check_launch({make_buffer(16)}, AddressSpace::constant, 32), "");
    EXPECT_EQ(check_launch({make_buffer(17), make_buffer(17)}, AddressSpace::other), "");
    EXPECT_THAT(check_launch({make_buffer(17)}, AddressSpace::constant), HasSubstr("constant buffer x is larger"));
    EXPECT_THAT(check_launch({make_buffer(1), make_buffer(1)}, AddressSpace::constant), HasSubstr("1 constant arg"));
    EXPECT_THAT(check_launch({}, AddressSpace::other, 33), HasSubstr("too large for this kernel"));
    EXPECT_EQ(check_launch({local_memory("tile", Type::f32, 128)}, AddressSpace::local), "");
    EXPECT_THAT(check_launch({local_memory("tile", Type::f32, 129)}, AddressSpace::local), HasSubstr("local memory"));
}

TEST(Signature, AcceptsRenamedParametersButNotReorderedOrRetypedOnes) {
    const Launch launch{{make_buffer(4), integer("n", 1)}, {1}, {}};
    const auto compare_with = [&](const std::vector<KernelParameter>& parameters) {
        return find_signature_mismatch(parameters, launch);
    };
    EXPECT_EQ(compare_with({{"source", "const float4*"}, {"count", "unsigned int"}}), "");
    EXPECT_EQ(compare_with({{"x", "REAL*"}, {"n", "index_t"}}), "");
    EXPECT_EQ(compare_with({{}, {}}), "");
    EXPECT_EQ(compare_with({{}}), "it has 1 arguments, but the contract passes 2");
    EXPECT_EQ(compare_with({{"x", "float*"}, {"n", "long"}}),
              "argument 1 is 'long n', but the contract passes 'int n'");
    EXPECT_THAT(compare_with({{"n", "float*"}, {"x", "int"}}), HasSubstr("argument 0"));
    EXPECT_THAT(compare_with({{"x", "REAL"}, {"n", "int"}}), HasSubstr("argument 0"));
    EXPECT_THAT(compare_with({{"x", "float*", AddressSpace::local}, {"n", "int"}}), HasSubstr("'local float* x'"));
}

CaseResult parse_log_with_one_buffer(std::string_view log) {
    const ArgumentRecord buffer{.name = "y", .kind = ArgumentRecord::Kind::buffer, .type = Type::f32, .size = 24};
    return parse_oclgrind_log(
        log, [&](bool is_local, std::uint64_t number) { return !is_local && number == 2 ? &buffer : nullptr; });
}

TEST(OclgrindLog, NamesTheArgumentElementWorkItemAndLine) {
    const auto parse_access = [](const std::string& headline) {
        return parse_log_with_one_buffer("\n" + headline +
                                         "\n\tKernel: k\n\tEntity: Global(3,0,0) Local(0,0,0) Group(3,0,0)\n"
                                         "\tAt line 7 (column 2) of input.cl:\n\t\n")
            .faults.at(0)
            .message;
    };
    EXPECT_EQ(parse_access("Invalid read of size 16 at global memory address 0x2000000000010"),
              "work-item (3,0,0) at line 7 reads element 6 of y, which has 6");
    EXPECT_THAT(parse_access("Invalid write of size 4 at global memory address 0x1fffffffffffc"),
                HasSubstr("writes element -1 of y"));
    EXPECT_THAT(parse_access("Read-write data race at local memory address 0x1000000000008"),
                HasSubstr("read-write race on byte 8 of a local variable"));
    EXPECT_TRUE(parse_log_with_one_buffer("1 warning generated.\n").has_passed());
}

TEST(OclgrindLog, AFatalErrorIsADetectorFailure) {
    try {
        parse_log_with_one_buffer("\nOCLGRIND FATAL ERROR (a.cpp:1)\nUndefined external function: f\nWhen creating\n");
        FAIL();
    } catch (const CaseAborted& aborted) {
        EXPECT_EQ(aborted.result.skip, (Skip{SkipReason::detector_failure,
                                             "Oclgrind cannot run the kernel: Undefined external function: f"}));
    }
}

CaseResult convert_record(const simulator::Record& record) {
    LaunchRecord launch;
    launch.program = std::make_shared<const ProgramRecord>(record_program({"a.cl", ""}, {}));
    launch.arguments = {{.name = "y", .kind = ArgumentRecord::Kind::buffer, .type = Type::f16, .size = 12}};
    CaseResult result;
    add_simulator_record(record, launch, result);
    return result;
}

TEST(SimulatorRecords, BecomeFaultsNotesAndSkips) {
    using simulator::RecordKind;
    simulator::Record record;
    record.kind = RecordKind::out_of_bounds;
    record.argument_index = 0;
    record.variable_name = "renamed";
    record.byte_offset = 12;
    record.object_size = 12;
    record.site = {true, simulator::AccessType::read, {3, 0, 0}, {}, {}, "a.cl", 7};
    record.other_site = {true, simulator::AccessType::write, {4, 1, 0}, {}, {}, "a.h", 2};
    record.detail = "cause";
    EXPECT_EQ(convert_record(record).faults.at(0).signature, (FailureSignature{Kind::out_of_bounds, "y"}));
    EXPECT_EQ(convert_record(record).faults.at(0).message,
              "work-item (3,0,0) at line 7 reads element 6 of y, which has 6");

    record.kind = RecordKind::race;
    record.argument_index = -1;
    record.variable_name = "tile";
    record.element_index = 3;
    record.memory_space = simulator::MemorySpace::local;
    EXPECT_EQ(convert_record(record).faults.at(0).message,
              "read-write race on element 3 of tile (byte 12 of a local variable), between work-item (3,0,0) at line 7 "
              "and work-item (4,1,0) at line 2 of a.h");

    record.severity = simulator::Severity::note;
    EXPECT_TRUE(convert_record(record).has_passed());
    EXPECT_THAT(convert_record(record).note, HasSubstr("tile at line 7"));
    record.severity = simulator::Severity::failure;
    EXPECT_EQ(convert_record(record).skip,
              (Skip{SkipReason::detector_failure, "the simulator cannot run the kernel: cause"}));
}

TEST(BuildLog, GivesTheLineOfAnErrorInTheKernelsOwnFileOnly) {
    const ProgramRecord program = record_program({"directory/a.cl", "text"}, {"k", "", "#define A\n#define B"});
    const Fault fault =
        parse_build_log("warning: a.cl:1:1: w\nerror: a.cl:12:3 <Spelling=t.cl:1:1>: e\n", program, false);
    EXPECT_EQ(fault.message, "error: a.cl:12:3: e");
    EXPECT_EQ(fault.source_line, 12);
    EXPECT_EQ(parse_build_log("data.cl:12:3: error: e\n", program, false).source_line, 0);
    EXPECT_EQ(parse_build_log("input.cl:5:3: error: e\n", program, true).source_line, 2);
    EXPECT_EQ(parse_build_log("input.cl:2:3: error: e\n", program, true).source_line, 0);
}

TEST(BuildLog, OnlyAnErrorAboutAMissingFeatureIsASkip) {
    const auto is_skip = [](const char* message, bool has_fp16 = false) {
        DeviceCapabilities device = make_small_device();
        device.has_native_half = has_fp16;
        return find_missing_feature({{Kind::build, ""}, message, message}, device).has_value();
    };
    EXPECT_TRUE(is_skip("error: declaring variable of type '__private half' is not allowed"));
    EXPECT_TRUE(is_skip("error: use of undeclared identifier 'half4'"));
    EXPECT_FALSE(is_skip("error: use of undeclared identifier 'half4'", true));
    EXPECT_FALSE(is_skip("error: use of undeclared identifier 'half_size'"));
    EXPECT_TRUE(is_skip("error: implicit declaration of function 'sub_group_reduce_add' is invalid in OpenCL"));
    EXPECT_TRUE(is_skip("error: use of undeclared identifier 'work_group_reduce_add'"));
    EXPECT_TRUE(is_skip("Cannot find symbol _Z21work_group_reduce_addf in kernel library"));
    EXPECT_FALSE(is_skip("error: use of undeclared identifier 'work_group_size'"));
    EXPECT_FALSE(is_skip("error: half.cl:1:1: expected ';'"));
}

TEST(LaunchRecord, HoldsTheWholeLaunchAndSurvivesSerialisation) {
    const Launch launch{{integer2("size", 3, -1), make_buffer(2), local_memory("tile", Type::f32, 5),
                         output("y", 0, Type::f32, Layout::dense({24})).as_image2d(2)},
                        {5, 1},
                        {4, 2}};
    LaunchRecord original;
    original.program = std::make_shared<const ProgramRecord>(record_program({"a\"b.cl", "text"}, {"k", "-DA", "top"}));
    record_launch(launch, {Reals({2}, {1.5, -2})}, {}, {16, 32, 64}, original);
    std::stringstream bytes;
    cereal::BinaryOutputArchive{bytes}(original);
    LaunchRecord record;
    cereal::BinaryInputArchive{bytes}(record);

    EXPECT_EQ(record.program->text, "top\n#line 1 \"a_b.cl\"\ntext");
    EXPECT_THAT(record.global_size, ElementsAre(8, 2));
    EXPECT_THAT(record.local_size, ElementsAre(4, 2));
    EXPECT_EQ(record.arguments.at(0).scalar_bytes, std::string("\3\0\0\0\xff\xff\xff\xff", 8));
    EXPECT_EQ(record.arguments.at(2).size, 20);
    EXPECT_EQ(record.arguments.at(3).height, 3);
    EXPECT_TRUE(record.arguments.at(3).is_output);
    std::vector<Region> regions;
    get_argument_regions(record, regions);
    EXPECT_EQ(regions.at(1).bytes.size(), 16 + 64 + 32);
    EXPECT_THAT(std::span(regions[1].elements<float>() - 1, 4),
                ElementsAre(::testing::IsNan(), 1.5, -2, ::testing::IsNan()));
}

TEST(CompileCache, AFullOrUnwritableDirectoryIsAnError) {
    const testing::TemporaryDirectory directory;
    require_usable_cache(directory.path() / "cache", 1);
    EXPECT_TRUE(std::filesystem::is_empty(directory.path() / "cache"));
    EXPECT_THAT([&] { require_usable_cache(directory.path(), UINTMAX_MAX); },
                ThrowsMessage<InputError>(HasSubstr("No space left")));
    EXPECT_THAT([&] { require_usable_cache(directory.write("file", "")); },
                ThrowsMessage<InputError>(HasSubstr("compile cache")));
}

}  // namespace
}  // namespace clvet
