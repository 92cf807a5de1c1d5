#include "harness/simulator/builtins/builtin_fixture.hpp"

namespace clvet::simulator {
namespace {

using BuiltinArithmetic = BuiltinTest;

TEST_F(BuiltinArithmetic, MathFunctionsMeetTheEdgeCasesOfTheSpecification) {
    prologue = "float integral; int4 exponents; int integer;";
    expect_true({
        "SAME(sinpi(3.0f), 0.0f) && SAME(sinpi(-3.0), -0.0) && sinpi(1.5h) == -1 && isnan(sinpi(INFINITY))",
        "SAME(cospi(-2.5f), 0.0f) && cospi(0x1p60) == 1",
        "SAME(tanpi(1.0f), -0.0f) && SAME(tanpi(-2.0f), -0.0f) && tanpi(0.5f) == INFINITY && tanpi(1.5f) == -INFINITY",
        "atan2pi(HUGE_VAL, -HUGE_VAL) == 0.75 && atanpi(-INFINITY) == -0.5f && SAME(acospi(1.0f), 0.0f)",
        "isnan(powr(0.0f, 0.0f)) && isnan(powr(1.0f, INFINITY)) && isnan(powr(-1.0f, 2.0f)) && powr(-0.0, -3.0) > 0",
        "rootn(-27.0, 3) == -3 && isnan(rootn(-1.0f, 2)) && rootn(-0.0f, -3) == -INFINITY && isnan(rootn(2.0f, 0))",
        "pown(NAN, 0) == 1 && pown(-1.0f, INT_MAX) == -1",
        "fract(-0x1p-30f, &integral) == 0x1.fffffep-1f && integral == -1",
        "SAME(fract(-INFINITY, &integral), -0.0f) && SAME(modf(-2.0f, &integral), -0.0f) && integral == -2",
        "all(frexp((float4)(12, 0x1p-140f, INFINITY, 0), &exponents) == (float4)(0.75f, 0.5f, INFINITY, 0))",
        "all(exponents == (int4)(4, -139, 0, 0))",
        "remquo(-2003.0f, 2.0f, &integer) == 1 && integer == -(1002 % 128)",
        "lgamma_r(-0.5f, &integer) > 1 && integer == -1",
        "lgamma_r(-2.0f, &integer) == INFINITY && integer == 0",
        "ilogb(0.0f) == FP_ILOGB0 && ilogb(NAN) == FP_ILOGBNAN && ilogb(0x1p-24h) == -24",
        "nextafter(0.0h, -1.0h) == -0x1p-24h && nextafter(-1.0f, 0.0f) == -0x1.fffffep-1f",
        "fmax(NAN, 1.0f) == 1 && fmin(1.0f, NAN) == 1 && isnan(fdim(NAN, 1.0f)) && maxmag(-2.0f, 1.0f) == -2",
        "all(ldexp((half3)(1, 3, 1), (int3)(16, -25, -14)) == (half3)(INFINITY, 0x1p-23h, HALF_MIN))",
    });
}

TEST_F(BuiltinArithmetic, HalfFunctionsRoundAsIntelsRuntimeDoes) {
    prologue = "const half above_one = 1 + memory[1] * HALF_EPSILON, below_one = 1 - HALF_EPSILON;";
    expect_true({
        "mad(above_one, below_one, -1.0h) == 0",
        "fma(above_one, below_one, -1.0h) == -0x1p-20h",
        // Rounding to float first would give a tie, and so 1026.
        "fma(2.0h * above_one, 0.25h * below_one, 1025.0h) == 1025",
        "dot((half4)(2048, 1, -2048, 1), (half4)1) == 2",
    });
}

TEST_F(BuiltinArithmetic, GeometricFunctionsNeitherOverflowNorUnderflow) {
    expect_true({
        "length((float2)(0x3p100f, 0x4p100f)) == 0x5p100f && length((double2)(0x3p-1070, 0x4p-1070)) == 0x5p-1070",
        "distance((half2)(300, 0), (half2)(0, 400)) == 500",
        "all(normalize((double3)(0, -DBL_MAX, 0)) == (double3)(0, -1, 0))",
        "all(normalize((float2)(5, -INFINITY)) == (float2)(0, -1)) && all(normalize((float4)0) == 0)",
        "all(cross((float4)(1, 0, 0, 7), (float4)(0, 1, 0, 7)) == (float4)(0, 0, 1, 0))",
    });
}

TEST_F(BuiltinArithmetic, ConversionsRoundAndSaturate) {
    expect_true({
        "all(convert_int4_rte((float4)(0.5f, 1.5f, -2.5f, 2.6f)) == (int4)(0, 2, -2, 3))",
        "all(convert_int4_sat((float4)(NAN, 0x1p31f, -INFINITY, -1.9f)) == (int4)(0, INT_MAX, INT_MIN, -1))",
        "convert_ulong_sat(0x1p64) == ULONG_MAX && convert_uchar_sat_rtp(-0.5h) == 0 && convert_int_rtn(-0.1) == -1",
        "all(convert_char3_sat((ulong3)(ULONG_MAX, 127, 0)) == (char3)(127, 127, 0)) && convert_uint_sat(-1) == 0",
        "convert_float_rtz(ULONG_MAX) == 0x1.fffffep63f && convert_float_rtp(0x1000001) == 0x1000002",
        "convert_float_rtn(-0x1000001) == -0x1000002 && convert_double_rtp(LONG_MIN + 1) == -0x1.fffffffffffffp62",
        "all(convert_half2_rtn((int2)(70000, -70000)) == (half2)(HALF_MAX, -INFINITY))",
        "convert_half_rtp(DBL_MIN) == 0x1p-24h && SAME(convert_half_rtp(-FLT_MIN), -0.0h)",
        "convert_half(2049 + 0x1p-40) == 2050 && convert_half(2049.0) == 2048 && isnan(convert_half_rtz(NAN))",
    });
}

TEST_F(BuiltinArithmetic, IntegerFunctionsHandleTheLimitsOfTheirTypes) {
    expect_true({
        "abs((char)CHAR_MIN) == 128 && abs_diff(INT_MIN, INT_MAX) == UINT_MAX",
        "hadd(INT_MAX, INT_MAX - 1) == INT_MAX - 1 && rhadd(ULONG_MAX, ULONG_MAX - 1) == ULONG_MAX",
        "add_sat((char)100, (char)100) == 127 && sub_sat((ushort)1, (ushort)2) == 0",
        "mul_hi(LONG_MIN, 2L) == -1 && mad_sat(ULONG_MAX, ULONG_MAX, ULONG_MAX) == ULONG_MAX",
        "clz((short)0) == 16 && ctz((uchar)0) == 8 && popcount((char)-1) == 8 && rotate((uchar)0x81, (uchar)9) == 3",
        "all(upsample((char2)(-1, 1), (uchar2)(0, 255)) == (short2)(-256, 511))",
        "dot_4x8packed_su_int(0x80FFu, 0xFF02u) == -128 * 255 - 2",
        "dot_acc_sat((uchar4)255, (uchar4)255, UINT_MAX - 1) == UINT_MAX",
    });
}

TEST_F(BuiltinArithmetic, SelectionsTestScalarsForZeroAndVectorsForTheirSigns) {
    expect_true({
        "select(1.0h, 2.0h, (short)1) == 2 && all(select((int2)1, (int2)2, (uint2)(1, 0x80000000)) == (int2)(1, 2))",
        "isnan(NAN) == 1 && all(isnan((half2)(NAN, 0)) == (short2)(-1, 0)) && !any((int2)1) && !isnormal(0x1p-130f)",
        "all(shuffle2((int2)(0, 1), (int2)(2, 3), (uint4)(3, 4, 6, 1)) == (int4)(3, 0, 2, 1))",
    });
}

TEST_F(BuiltinArithmetic, OperandsBeyond24BitsAreUndefinedBehaviour) {
    expect_true({"mul24(-0x800000, memory[1]) == -0x800000 && mad24(0xFFFFFFu, 1u, 1u << 30) == 0x40FFFFFF"});
    expect_finding("mul24(0x800000, memory[1])", RecordKind::undefined_behaviour, "mul24 with 8388608");
    expect_finding("memory[0] = mad24((uint2)1, (uint2)(0, 1 << 24), (uint2)0).x", RecordKind::undefined_behaviour,
                   "mad24 with 16777216");
}

}  // namespace
}  // namespace clvet::simulator
