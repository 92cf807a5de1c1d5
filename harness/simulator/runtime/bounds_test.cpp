#include "harness/simulator/testing/detector_fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

using BoundsTest = DetectorTest;
using AlignmentTest = DetectorTest;
using UndefinedBehaviourTest = DetectorTest;

constexpr RecordKind out_of_bounds = RecordKind::out_of_bounds;

TEST_F(BoundsTest, NamesTheArgumentIndexWorkItemAndLine) {
    const Record record = check_pair(out_of_bounds, "input", "\n\noutput[i] = input[i + PICK(2, 0)];");
    EXPECT_EQ(record.argument_index, 0);
    EXPECT_EQ(record.element_index, 64);
    EXPECT_EQ(record.byte_offset, 256);
    EXPECT_EQ(record.site.access, AccessType::read);
    EXPECT_THAT(record.site.global_id, ElementsAre(62, 0, 0));
    EXPECT_THAT(record.site.local_id, ElementsAre(30, 0, 0));
    EXPECT_THAT(record.site.group_id, ElementsAre(1, 0, 0));
    EXPECT_STREQ(record.site.file, "");
    EXPECT_EQ(record.site.line, 3);
    EXPECT_EQ(record.count, 2);
}

TEST_F(BoundsTest, CoversEveryAddressSpace) {
    EXPECT_EQ(check_pair(out_of_bounds, "output", "output[i - PICK(1, 0)] = 1;").element_index, -1);
    check_pair(out_of_bounds, "scratch", "scratch[l + PICK(33, 32)] = 1;");
    check_pair(out_of_bounds, "tile", "local int tile[PICK(31, 32)]; tile[l] = 1;");
    check_pair(out_of_bounds, "table", "constant int table[] = {1, 2, 3}; output[i] = table[i % PICK(4, 3)];");
    check_pair(out_of_bounds, "row", "int row[3] = {1, 2, 3}; output[i] = row[i % PICK(4, 3)];");
    check_pair(out_of_bounds, "row",
               "int row[3]; for (int k = 0; k < PICK(4, 3); ++k) row[k] = k; output[i] = row[1];");
    check_pair(out_of_bounds, "row", "int row[3] = {0}; int* p = row; p[PICK(3, 2)] = 1;");
    check_pair(out_of_bounds, "v", "int4 v = 1; output[i] = v[i % PICK(5, 4)];");
}

TEST_F(BoundsTest, IncludesDeadLoads) {
    check_pair(out_of_bounds, "input", "int unused = input[i + PICK(1, 0)];");
    check_pair(out_of_bounds, "input", "int4 v = vload4(0, input + PICK(61, 60)); output[i] = v.x;");
    check_pair(out_of_bounds, "input", "vload4(0, input + PICK(61, 60));");
}

TEST_F(BoundsTest, FollowsPointersWhereverTheyGo) {
    check_pair(out_of_bounds, "output", "global int* p = i < 32 ? input : output; p[i + PICK(1, 0)] = 1;");
    check_pair(out_of_bounds, "output", "*(global int*)((size_t)output + 4 * i + PICK(4, 0)) = 1;");
    check_pair(out_of_bounds, "b", "int a[4] = {0}, b[2] = {0}; int* p[2] = {a, b}; p[i % 2][PICK(2, 1)] = 1;");
    check_pair(out_of_bounds, "", "global int* p = PICK(0, input); output[i] = p[i];");
    check_pair(out_of_bounds, "output", "output[i + (PICK(1L << 46, 0))] = 1;");
    check_pair(out_of_bounds, "output", "atomic_inc(output + PICK(64, 63));");
    check_pair(out_of_bounds, "input", "typedef struct { int v[5]; } S; S s = ((global S*)input)[PICK(12, 11)];");
}

TEST_F(BoundsTest, AllowsPointersThatAreNotDereferenced) {
    EXPECT_EQ(check_clean("global int* p = input - 1000; output[i] = p[1000 + i] + (i < 63 ? input[i + 1] : 0);")[5],
              11);
    check_clean("output[i] = vload3(0, input + 61).z;");
}

TEST_F(BoundsTest, TheBytesInBoundsOfAnAccessBehaveNormally) {
    const Outcome outcome = run_body(R"(
        if (i == 0) {
            vstore4(vload4(0, input + 62), 0, output);
            vstore4(vload4(0, input - 1) + 10, 1, output);
            vstore4((int4)(1, 2, 3, 4), 0, output + 62);
        })");
    EXPECT_THAT(std::span(outcome.output).first(8), ElementsAre(62, 63, -1, -1, 9, 10, 11, 12));
    EXPECT_THAT(std::span(outcome.output).last(2), ElementsAre(1, 2));
    EXPECT_THAT(outcome.findings, ElementsAre(Field(&Record::byte_offset, 256), Field(&Record::byte_offset, -4),
                                              Field(&Record::byte_offset, 256)));
}

TEST_F(BoundsTest, AComponentNeedsItsWholeVectorInBounds) {
    check_pair(out_of_bounds, "tile", "local int tile[PICK(6, 8)]; if (l == 0) ((local int4*)tile)[1].x = 1;");
    cl_kernel kernel = build_kernel("kernel void test(global int2* a, global int2* b) { b[1].x = a[1].x; }");
    cl_mem output = create_buffer(std::vector<cl_int>(3));
    set_arguments(kernel, create_buffer(std::vector<cl_int>{1, 2, 3}), output);
    launch_kernel(kernel, {1});
    EXPECT_THAT(take_records(), ElementsAre(Field(&Record::byte_offset, 12), Field(&Record::byte_offset, 12)));
    EXPECT_THAT(read_buffer<cl_int>(output), ElementsAre(0, 0, 3));
}

TEST_F(BoundsTest, ASubBufferCannotReachItsNeighbour) {
    cl_kernel kernel = build_kernel("kernel void test(global int* a, global int* b) { a[64] = 1; b[1] = a == b; }");
    cl_mem parent = create_buffer(std::vector<cl_int>(128, 7));
    set_arguments(kernel, create_sub_buffer(parent, 0, 256), create_sub_buffer(parent, 256, 256));
    launch_kernel(kernel, {1});
    EXPECT_THAT(take_records(), ElementsAre(Field(&Record::kind, out_of_bounds)));
    const std::vector<cl_int> values = read_buffer<cl_int>(parent);
    EXPECT_THAT(std::span(values).subspan(64, 2), ElementsAre(7, 0));
}

TEST_F(BoundsTest, OneBufferPassedTwiceGivesEqualPointers) {
    cl_kernel kernel = build_kernel("kernel void test(global int* a, global int* b) { b[0] = a == b; }");
    cl_mem buffer = create_buffer(sizeof(cl_int));
    set_arguments(kernel, buffer, buffer);
    launch_kernel(kernel, {1});
    EXPECT_THAT(read_buffer<cl_int>(buffer), ElementsAre(1));
    EXPECT_THAT(take_records(), IsEmpty());
}

TEST_F(AlignmentTest, AVectorPointerNeedsTheAlignmentOfItsType) {
    check_pair(RecordKind::misaligned, "input",
               "output[i] = (PICK(*(global int4*)(input + 2), vload4(0, input + 2))).y;");
    check_pair(RecordKind::misaligned, "input", "output[i] = ((global int4*)(input + PICK(2, 4)))->y;");
    check_pair(RecordKind::misaligned, "output", "if (i == 0) *(global half4*)(output + PICK(1, 2)) = 1;");
    check_pair(RecordKind::misaligned, "input", "output[i] = *(global int*)((global char*)input + PICK(2, 4));");
    check_pair(RecordKind::misaligned, "row", "int row[8] = {0}; int4 v = *(int4*)(row + PICK(1, 4));");
}

TEST_F(AlignmentTest, ACastOfAnArrayElementOrMemberCountsToo) {
    check_pair(RecordKind::misaligned, "tile", "local int tile[256]; *(local int4*)&tile[l * PICK(5, 4)] = 1;");
    check_pair(RecordKind::misaligned, "tile", "local int tile[256]; ((local int4*)&tile[l * PICK(5, 4)])[1].y = 1;");
    check_pair(RecordKind::misaligned, "input",
               "typedef struct { int v[8]; } S; output[i] = ((global int4*)&((global S*)input)->v[PICK(1, 4)])->x;");
}

TEST_F(AlignmentTest, AProgramMayDeclareALesserAlignment) {
    check_clean("typedef int4 __attribute__((aligned(4))) V; output[i] = ((global V*)(input + 1))->x;");
    check_clean(
        "typedef struct __attribute__((packed)) { char c; int4 v[2]; } S; output[i] = ((global S*)input)[1].v[1].x;");
    check_clean("typedef struct __attribute__((packed)) { char c; int4 v; } S; output[i] = ((global S*)input)[1].v.x;");
}

TEST_F(AlignmentTest, ALocalArgumentHasOnlyTheAlignmentOfItsElements) {
    check_pair(RecordKind::misaligned, "scratch", "PICK(((local int2*)scratch)[l] = 1, vstore2((int2)1, l, scratch));");
}

TEST_F(UndefinedBehaviourTest, BuffersAreUsedAsTheirFlagsSay) {
    cl_kernel kernel = build_kernel("kernel void test(global int2* a, global int2* b) { b[0].x = a[0].y; }");
    cl_mem read_only = create_buffer(std::vector<cl_int>(2), CL_MEM_READ_ONLY);
    cl_mem write_only = create_buffer(std::vector<cl_int>(2), CL_MEM_WRITE_ONLY);
    set_arguments(kernel, read_only, write_only);
    launch_kernel(kernel, {1});
    EXPECT_THAT(take_records(), IsEmpty());
    set_arguments(kernel, write_only, read_only);
    launch_kernel(kernel, {1});
    const auto is_undefined = Field(&Record::kind, RecordKind::undefined_behaviour);
    EXPECT_THAT(take_records(), ElementsAre(is_undefined, is_undefined));
}

TEST_F(UndefinedBehaviourTest, BuiltInFunctionsReportTheCallersLine) {
    EXPECT_EQ(check_pair(RecordKind::undefined_behaviour, "", "\noutput[i] = mul24(i << PICK(18, 17), 1);").site.line,
              2);
    check_pair(RecordKind::undefined_behaviour, "", "if (l % 8 < 4) output[i] = sub_group_shuffle(i, PICK(4, 3));");
}

TEST_F(UndefinedBehaviourTest, UnspecifiedValuesAreNoFaults) {
    check_clean(
        "output[i] = 7 / input[0] + 7u % (uint)input[0] + (INT_MIN + input[0]) / -input[1] + (int)(1e30f * i);");
}

}  // namespace
}  // namespace clvet::simulator
