#include "harness/simulator/testing/detector_fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

using RaceTest = DetectorTest;
using DivergenceTest = DetectorTest;

constexpr RecordKind race = RecordKind::race;

TEST_F(RaceTest, NamesBothAccesses) {
    const Record record = check_pair(race, "scratch",
                                     "if (l == 3) scratch[5] = 1;\n"
                                     "PICK(, barrier(CLK_LOCAL_MEM_FENCE));\n"
                                     "if (l == 9) output[i] = scratch[5];");
    EXPECT_EQ(record.element_index, 5);
    EXPECT_EQ(record.site.line, 3);
    EXPECT_EQ(record.site.access, AccessType::read);
    EXPECT_EQ(record.site.global_id[0], 9);
    EXPECT_EQ(record.other_site.line, 1);
    EXPECT_EQ(record.other_site.access, AccessType::write);
    EXPECT_EQ(record.other_site.global_id[0], 3);
    EXPECT_EQ(record.count, 2);
}

TEST_F(RaceTest, FindsAWriteAfterARead) {
    const Record record = check_pair(race, "scratch",
                                     "scratch[l] = l; barrier(CLK_LOCAL_MEM_FENCE);\n"
                                     "output[i] = scratch[0]; PICK(, barrier(CLK_LOCAL_MEM_FENCE));\n"
                                     "if (l == 31) scratch[0] = 5;");
    EXPECT_EQ(record.other_site.line, 2);
    EXPECT_EQ(record.other_site.access, AccessType::read);
    check_pair(race, "input", "input[i] = input[min(i + PICK(1, 0), 63)] + 1;");
}

TEST_F(RaceTest, ABarrierOrdersOnlyTheMemoryOfItsFence) {
    check_pair(
        race, "scratch",
        "scratch[l] = l; barrier(PICK(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE)); output[i] = scratch[31 - l];");
    check_pair(race, "fresh",
               "fresh[i] = l; barrier(PICK(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE)); output[i] = fresh[i ^ 1];");
    check_pair(race, "scratch",
               "scratch[l] = l; PICK(mem_fence, barrier)(CLK_LOCAL_MEM_FENCE); output[i] = scratch[0];");
    // An update in place through local memory.
    check_clean("scratch[l] = input[i]; barrier(CLK_LOCAL_MEM_FENCE); input[i ^ 1] = scratch[l];");
}

TEST_F(RaceTest, NoBarrierOrdersWorkGroups) {
    const Record record = check_pair(race, "fresh",
                                     "fresh[i] = i; barrier(CLK_GLOBAL_MEM_FENCE);\n"
                                     "output[i] = fresh[PICK(l, i) ^ 1];");
    EXPECT_EQ(record.other_site.line, 1);
    EXPECT_EQ(record.other_site.group_id[0], 0);
    check_pair(race, "input",
               "if (i == 2) output[0] = input[PICK(40, 4)]; barrier(CLK_GLOBAL_MEM_FENCE); input[i] = 0;");
    check_pair(race, "output", "if (l == 0) output[PICK(0, i)] = i;");
}

TEST_F(RaceTest, ASubGroupBarrierOrdersOnlyItsSubGroup) {
    check_pair(race, "scratch",
               "scratch[l] = l; sub_group_barrier(CLK_LOCAL_MEM_FENCE); output[i] = scratch[l & PICK(~15, ~7)];");
    check_pair(race, "scratch",
               "scratch[l] = l; PICK(sub_group_reduce_add(l), sub_group_barrier(CLK_LOCAL_MEM_FENCE)); output[i] = "
               "scratch[l ^ 1];");
    // The reduction cannot finish before the reads that feed it.
    check_clean("const int sum = sub_group_reduce_add(input[i]); if (l % 8 == 0) input[i + 1] = sum;");
}

TEST_F(RaceTest, WorksToTheByte) {
    check_pair(race, "output", "((global uchar*)output)[PICK(i / 2, i)] = i;");
    check_pair(race, "input",
               "if (i == 0) vstore4((int4)1, 0, input); if (i == 40) output[0] = ((global char*)input)[PICK(9, 16)];");
    check_pair(race, "output",
               "if (i == 0) ((global int4*)output)->xz = 1; if (i == 1) ((global int4*)output)->PICK(z, y) = 2;");
    check_clean("((global int4*)output)[i / 4][i % 4] = i;");
}

TEST_F(RaceTest, WritesOfOneValueAreANote) {
    const Outcome outcome = run_body("output[0] = 7;");
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_THAT(outcome.notes, Contains(Field(&Record::kind, race)));
    check_pair(race, "output", "output[0] = PICK(i / 63, 1);");
}

TEST_F(RaceTest, AtomicsRaceOnlyWithPlainAccesses) {
    check_pair(race, "output", "PICK(++output[0], atomic_inc(output));");
    check_pair(race, "scratch",
               "if (l == 0) scratch[0] = 0; PICK(, barrier(CLK_LOCAL_MEM_FENCE)); atomic_inc(scratch);");
    check_pair(race, "output",
               "if (i == 0) output[PICK(0, 1)] = 0; barrier(CLK_GLOBAL_MEM_FENCE); atomic_inc(output);");
    check_pair(race, "input", "atomic_inc(input); if (i == 63) output[0] = input[PICK(0, 1)];");
    EXPECT_EQ(check_clean("int old; do { old = *output; } while (atomic_cmpxchg(output, old, old + 2) != old);")[0],
              128);
}

TEST_F(RaceTest, AFenceAndAnAtomicPublishEarlierWrites) {
    check_pair(race, "fresh", R"(
        fresh[i] = i;
        PICK(, mem_fence(CLK_GLOBAL_MEM_FENCE));
        if (atomic_inc(input) == 63) output[0] = fresh[1];)");
    check_pair(race, "fresh", R"(
        global atomic_int* flag = (global atomic_int*)input;
        if (i == 0) { PICK(, fresh[0] = 1); atomic_store(flag, 1); PICK(fresh[0] = 1, ); }
        if (i > 0 && atomic_load(flag) == 1) output[i] = fresh[0];)");
}

TEST_F(RaceTest, AReadBeforeItsWriteIsNotAlsoUninitialised) {
    check_pair(race, "scratch",
               "if (l == 9) scratch[0] = 1; PICK(, barrier(CLK_LOCAL_MEM_FENCE)); if (l == 0) output[i] = scratch[0];");
}

TEST_F(RaceTest, ASubGroupCanPollForALaterOne) {
    EXPECT_EQ(check_clean(R"(
        global atomic_int* flag = (global atomic_int*)input;
        if (i == 0) { while (atomic_load(flag) == 0) {} output[0] = fresh[0]; }
        if (i == 31) { fresh[0] = 5; atomic_store(flag, 1); })")[0],
              5);
}

TEST_F(RaceTest, LockStepExecutionReplacesBarriersWithinASubGroup) {
    const std::string reduction = R"(
        scratch[l] = input[i];
        for (int stride = 16; stride > 0; stride /= 2) {
            if (l < stride) scratch[l] += scratch[l + stride];
        }
        output[i] = scratch[0];)";
    EXPECT_THAT(run_body(reduction).findings, Contains(Field(&Record::kind, race)));

    select_profile("adreno", 64);
    const Outcome outcome = run_body(reduction);
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_THAT(outcome.notes, Contains(Field(&Record::kind, race)));
    EXPECT_THAT(std::span(outcome.output).first(32), Each(496));
    EXPECT_THAT(std::span(outcome.output).last(32), Each(496 + 32 * 32));
    // One instruction that writes different values to one address has no order, even in lock-step.
    check_pair(race, "scratch", "scratch[PICK(0, l)] = l;");
    check_pair(race, "output", "if (l == 0) output[PICK(0, i)] = i;");
}

TEST_F(DivergenceTest, AllWorkItemsMustReachTheSameBarrier) {
    check_pair(RecordKind::divergence, "", "if (PICK(l, get_group_id(0)) == 1) return; barrier(CLK_LOCAL_MEM_FENCE);");
    check_pair(RecordKind::divergence, "",
               "for (int k = 0; k < PICK(l / 16, i / 32); ++k) barrier(CLK_LOCAL_MEM_FENCE);");
    const Record record = check_pair(RecordKind::divergence, "",
                                     "if (PICK(l, i) < PICK(16, 32)) barrier(CLK_LOCAL_MEM_FENCE);\n"
                                     "else barrier(CLK_LOCAL_MEM_FENCE);");
    EXPECT_EQ(record.site.line, 1);
    EXPECT_EQ(record.other_site.line, 2);
}

TEST_F(DivergenceTest, AllWorkItemsOfItsScopeMustReachACollective) {
    check_pair(RecordKind::divergence, "", "if (l < PICK(4, 8)) output[i] = sub_group_reduce_add(1);");
    check_pair(RecordKind::divergence, "", "if (i < PICK(8, 32)) output[i] = work_group_reduce_add(1);");
    const std::vector<cl_int> output = check_clean(
        "for (int k = 0; k < l / 8; ++k) output[i] += sub_group_reduce_add(1); barrier(CLK_LOCAL_MEM_FENCE);");
    EXPECT_EQ(output[31], 24);
}

TEST_F(DivergenceTest, LanesReconvergeAfterEachIteration) {
    const std::vector<cl_int> output = check_clean(R"(
        for (int k = 0; k < 3; ++k) {
            output[i] += sub_group_non_uniform_reduce_add(1);
            if (l % 2 == 0) output[i] += 100 * sub_group_non_uniform_reduce_add(1);
        })");
    EXPECT_THAT(std::span(output).first(2), ElementsAre(1224, 24));
}

}  // namespace
}  // namespace clvet::simulator
