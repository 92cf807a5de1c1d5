#include "harness/simulator/testing/detector_fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::StrEq;

using UninitialisedTest = DetectorTest;

constexpr RecordKind uninitialised = RecordKind::uninitialised;

TEST_F(UninitialisedTest, NamesTheFirstRead) {
    const Record record = check_pair(uninitialised, "scratch",
                                     "if (l < PICK(30, 32)) scratch[l] = 1; barrier(CLK_LOCAL_MEM_FENCE);\n"
                                     "output[i] = scratch[31 - l];");
    EXPECT_EQ(record.site.line, 2);
    EXPECT_EQ(record.site.global_id[0], 0);
    EXPECT_EQ(record.element_index, 31);
}

TEST_F(UninitialisedTest, CoversEveryAddressSpace) {
    check_pair(uninitialised, "fresh", "PICK(, fresh[i] = 0); output[i] = fresh[i];");
    check_pair(uninitialised, "tile", "local int tile[32]; if (i < PICK(32, 64)) tile[l] = 1; output[i] = tile[l];");
    check_pair(uninitialised, "x", "int x; if (i < PICK(63, 64)) x = 2; output[i] = x;");
    check_pair(uninitialised, "row",
               "int row[4]; for (int k = 0; k < PICK(3, 4); ++k) row[k] = k; output[i] = row[i % 4];");
    check_pair(uninitialised, "v", "int4 v; v.xy = 1; v.w = 2; output[i] = v.PICK(z, w);");
    check_pair(uninitialised, "s", "struct { int a, b; } s, t; s.a = 1; t = s; output[i] = t.PICK(b, a);");
    check_pair(uninitialised, "x", "for (int k = 0; k < 2; ++k) { int x; if (k < PICK(1, 2)) x = 1; output[i] += x; }");
    check_pair(uninitialised, "scratch", "if (l == 0) { PICK(, scratch[0] = 0); output[i] = atomic_inc(scratch); }");
}

TEST_F(UninitialisedTest, FindsValuesThatSomeContentsWouldHide) {
    check_pair(uninitialised, "x", "float x PICK(, = 0); output[i] = as_int(0.0f * x);");
    check_pair(uninitialised, "x", "float x PICK(, = 0); output[i] = fmax(x, 5.0f);");
    check_pair(uninitialised, "x", "half x PICK(, = 0); output[i] = fmin(x, -5.0h);");
    check_pair(uninitialised, "x", "int x PICK(, = 0); if (x > 100) output[i] = 1;");
    check_pair(uninitialised, "x", "int x PICK(, = 0); if (i == 0) output[x] = 1;");
    check_pair(uninitialised, "x", "uint x PICK(, = 0); for (uint k = 0; k < x; ++k) {}");
}

TEST_F(UninitialisedTest, IgnoresValuesThatChangeNoResult) {
    check_clean("fresh[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); output[i] = fresh[i];");
    check_clean("scratch[2 * l] = 1; int2 v = vload2(l, scratch); v *= v; output[i] = v.x;");
    check_clean("const int x = fresh[i]; output[i] = (i < 0 ? x : 1) + (x & 0) + 0 * x;");
    check_clean("fresh[i] = scratch[l]; output[i] = 1;");
    check_clean("typedef struct { char a; int b; } S; S s; s.a = 1; s.b = 2; if (i < 32) ((global S*)output)[i] = s;");
    check_clean("int3 v; v.x = 1; v.y = 2; v.z = 3; if (i < 16) ((global int3*)output)[i] = v;");
}

TEST_F(UninitialisedTest, NamesOnlyTheObjectThatMatters) {
    check_pair(uninitialised, "x", "const int padding = fresh[i] + scratch[l]; int x PICK(, = 0); output[i] = x;");
}

TEST_F(UninitialisedTest, FollowsResultsThroughKernelsAndCopies) {
    cl_kernel scale = build_kernel("kernel void scale(global int2* a, global int2* b) { *b = *a * 2; }");
    cl_kernel pick = build_kernel("kernel void pick(global int* a, global int* b, int index) { *b = a[index] + 1; }");
    cl_mem padded = create_buffer(2 * sizeof(cl_int));
    cl_mem scaled = create_buffer(2 * sizeof(cl_int));
    cl_mem copy = create_buffer(2 * sizeof(cl_int));
    cl_mem result = create_buffer(sizeof(cl_int));
    const cl_int value = 5;
    require_success(clEnqueueWriteBuffer(queue, padded, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
    set_arguments(scale, padded, scaled);
    launch_kernel(scale, {1});
    require_success(clEnqueueCopyBuffer(queue, scaled, copy, 0, 0, 2 * sizeof(cl_int), 0, nullptr, nullptr));

    set_arguments(pick, copy, result, cl_int{1});
    launch_kernel(pick, {1});
    read_buffer<cl_int>(result);
    EXPECT_THAT(take_records(), ElementsAre(Field(&Record::kernel_name, StrEq("scale"))));

    set_arguments(pick, copy, result, cl_int{0});
    launch_kernel(pick, {1});
    EXPECT_THAT(read_buffer<cl_int>(result), ElementsAre(11));
    EXPECT_THAT(take_records(), IsEmpty());
}

TEST_F(UninitialisedTest, RepeatingALaunchLeavesNoTrace) {
    EXPECT_EQ(check_clean("const int unused = fresh[i]; output[i] += 1; atomic_inc(input);")[7], 1);
}

}  // namespace
}  // namespace clvet::simulator
