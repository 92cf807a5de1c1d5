#include "harness/simulator/builtins/builtin_fixture.hpp"

namespace clvet::simulator {
namespace {

using BuiltinMemory = BuiltinTest;

TEST_F(BuiltinMemory, VectorAccessesNeedOnlyTheirComponentsAndTheirAlignment) {
    prologue = "global half* halves = (global half*)memory;";
    expect_true({
        "all(vload3(1, memory + 250) == (int3)(253, 254, 255)) && vload16(1, memory + 1).sf == 32",
        "(vstore3((int3)-1, 1, memory), memory[2] == 2 && memory[5] == -1 && memory[6] == 6)",
        "(vstore_half_rtp(2048.5f, 1, halves), vload_half(1, halves) == 2050)",
        "(vstorea_half3_rtz((double3)(1, 2, 1e9), 1, halves), true)",
        "all(vload_half3(0, halves + 4) == (float3)(1, 2, HALF_MAX))",
        "all(vloada_half3(1, halves) == (float3)(1, 2, HALF_MAX))",
    });
    expect_finding("vload3(0, memory + 254)", RecordKind::out_of_bounds);
    expect_finding("vload4(0, (global int*)(halves + 1))", RecordKind::misaligned);
    expect_finding("vloada_half3(0, halves + 2)", RecordKind::misaligned);
    expect_finding("vstorea_half4((float4)0, 0, halves + 2)", RecordKind::misaligned);
}

TEST_F(BuiltinMemory, AtomicsReturnThePreviousValue) {
    prologue = "global atomic_float* real = (global atomic_float*)(memory + 8); float expected = 1;";
    expect_true({
        "atomic_min(memory + 1, -1) == 1 && atomic_min((global uint*)memory + 1, 3u) == UINT_MAX && memory[1] == 3",
        "atomic_cmpxchg(memory + 2, 0, 9) == 2 && atomic_cmpxchg(memory + 2, 2, 9) == 2 && atomic_dec(memory + 2) == 9",
        "atom_add((global long*)memory + 2, 1L << 32) == (5L << 32) + 4 && memory[5] == 6",
        "(atomic_store(real, 2.0f), !atomic_compare_exchange_strong(real, &expected, 3.0f) && expected == 2)",
        "atomic_compare_exchange_weak(real, &expected, 3.0f) && atomic_load_explicit(real, memory_order_acquire) == 3",
        "!atomic_flag_test_and_set((global atomic_flag*)memory)",
        "atomic_flag_test_and_set((global atomic_flag*)memory)",
        "get_fence(scratch) == CLK_LOCAL_MEM_FENCE && get_fence(memory) == CLK_GLOBAL_MEM_FENCE",
    });
}

TEST_F(BuiltinMemory, AsynchronousCopiesCompleteAtTheWait) {
    work_item_count = 8;
    prologue = "event_t event = async_work_group_strided_copy(scratch, memory, 20, 3, 0);";
    expect_true({"(wait_group_events(1, &event), scratch[19 - id] == 3 * (19 - id))"});
    prologue = "";
    expect_finding("async_work_group_copy(scratch, memory, 1 + id % 2, 0)", RecordKind::undefined_behaviour, "differ");
    expect_finding("async_work_group_copy(scratch, memory + 250, 7, 0)", RecordKind::out_of_bounds);
}

TEST_F(BuiltinMemory, PrintfFormatsVectorsByComponent) {
    testing::internal::CaptureStdout();
    expect_true({
        R"(printf("%2.2v4hlf|%#v3hhx|%v2hg|%+v2ld|", (float4)(1, 2, 3, 4), (uchar3)(250, 251, 0), (half2)0.5h, (long2)(-1, 1)) == 0)",
        R"(printf("%hhd %-4s%c %lu %e %%", 255, "ab", 'c', ULONG_MAX, 1.5f) == 0)",
    });
    EXPECT_EQ(testing::internal::GetCapturedStdout(),
              "1.00,2.00,3.00,4.00|0xfa,0xfb,0|0.5,0.5|-1,+1|-1 ab  c 18446744073709551615 1.500000e+00 %");
    expect_finding(R"(printf("%d"))", RecordKind::undefined_behaviour, "fewer arguments");
    expect_finding(R"(printf("%v4hld", (short4)1))", RecordKind::undefined_behaviour, "does not match");
}

}  // namespace
}  // namespace clvet::simulator
