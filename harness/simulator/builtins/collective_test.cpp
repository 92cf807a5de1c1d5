#include "harness/simulator/builtins/builtin_fixture.hpp"

namespace clvet::simulator {
namespace {

class BuiltinCollective : public BuiltinTest {
public:
    void select_sub_groups(const std::string& profile, cl_uint sub_group_size, std::size_t work_group_size) {
        select_profile(profile, sub_group_size);
        work_item_count = work_group_size;
        prologue = "const int lane = get_sub_group_local_id(), size = get_sub_group_size(), first = id - lane;";
    }
};

TEST_F(BuiltinCollective, ReductionsAndScansCoverPartialSubGroups) {
    select_sub_groups("generic", 8, 13);
    expect_true({
        "sub_group_reduce_add((half)lane) == size * (size - 1) / 2 && sub_group_reduce_min((char)-lane) == 1 - size",
        "sub_group_scan_inclusive_add(1.0) == lane + 1 && sub_group_reduce_max(-(ulong)lane) == ULONG_MAX",
        "sub_group_scan_exclusive_min((float)id) == (lane == 0 ? INFINITY : first)",
        "all(sub_group_broadcast((short3)(id, 1, -id), 2) == (short3)(first + 2, 1, -first - 2))",
        "sub_group_any(lane == 4) && !sub_group_all(lane)",
        "work_group_reduce_add(id) == 78 && work_group_scan_exclusive_add(2u) == 2 * id",
        "work_group_broadcast((float)id, 12) == 12 && work_group_any(id == 12) && !work_group_all(id)",
    });
}

TEST_F(BuiltinCollective, NonUniformFunctionsUseOnlyActiveLanes) {
    select_sub_groups("generic", 128, 128);
    expect_true({
        "lane % 32 != 1 || all(sub_group_ballot(lane != 33) == (uint4)(2, 0, 2, 2))",
        "lane < 70 || sub_group_elect() == (lane == 70) && sub_group_broadcast_first(lane) == 70",
        "lane % 2 == 0 || sub_group_non_uniform_scan_exclusive_add(1) == lane / 2",
        "lane > 4 || sub_group_non_uniform_reduce_mul(lane + 1.0f) == 120",
        "sub_group_clustered_reduce_max(lane, 4) == (lane | 3)",
        "sub_group_non_uniform_all_equal(lane % 2 ? 0.0f : -0.0f) && !sub_group_non_uniform_all_equal(lane)",
        "sub_group_ballot_bit_count(get_sub_group_ge_mask()) == 128 - lane",
        "sub_group_ballot_find_msb(get_sub_group_le_mask()) == lane",
        "sub_group_inverse_ballot(get_sub_group_eq_mask())",
    });
}

TEST_F(BuiltinCollective, ShufflesFromInactiveLanesAreUndefinedBehaviour) {
    select_sub_groups("generic", 8, 16);
    expect_true({
        "sub_group_shuffle_xor(id, 5) == (id ^ 5) && sub_group_shuffle((double)id, 7 - lane) == first + 7 - lane",
        "lane > 3 || sub_group_shuffle_xor(id, 1) == (id ^ 1)",
        // The lanes at the ends discard their results.
        "sub_group_shuffle_up(id, 2) == id - 2 || lane < 2",
        "sub_group_shuffle_down(id, 2) == id + 2 || lane > 5",
    });
    expect_finding("if (lane < 4) memory[id] = sub_group_shuffle_down(id, 4)", RecordKind::undefined_behaviour,
                   "inactive");
    expect_finding("memory[id] = sub_group_shuffle_xor(id, 8)", RecordKind::undefined_behaviour,
                   "outside its sub-group");
    expect_finding("memory[id] = sub_group_broadcast(id, lane)", RecordKind::undefined_behaviour, "differs");
}

TEST_F(BuiltinCollective, IntelBlocksAreStridedByTheSubGroupSize) {
    select_sub_groups("intel", 8, 8);
    std::vector<cl_uint> pixels(16);
    std::ranges::generate(pixels, [value = 0]() mutable { return value++; });
    const cl_image_desc descriptor = make_image_descriptor(CL_MEM_OBJECT_IMAGE2D, 8, 2);
    images = {{"read_only image2d_t image", create_image({CL_R, CL_UNSIGNED_INT32}, descriptor, pixels.data())}};
    expect_true({
        "intel_sub_group_shuffle_down(lane, lane + 8, 3) == lane + 3",
        "all(intel_sub_group_shuffle_up((float2)(lane - 8), (float2)lane, 3) == lane - 3)",
        "all(intel_sub_group_block_read2((global uint*)memory + 1) == (uint2)(lane + 1, lane + 9))",
        "(intel_sub_group_block_write_us2((global ushort*)(memory + 32), (ushort2)(lane, 99)), true)",
        "((global ushort*)(memory + 32))[lane + 8] == 99",
        "all(intel_sub_group_block_read2(image, (int2)(4, 0)) == (uint2)(0, 8) + min(lane + 1, 7))",
    });
    expect_finding("intel_sub_group_block_write((global uint*)memory + 1, 0)", RecordKind::misaligned);
    expect_finding("intel_sub_group_block_read((global uint*)memory + lane)", RecordKind::undefined_behaviour,
                   "differ");
}

TEST_F(BuiltinCollective, QualcommShufflesGiveTheDefaultValueOutsideTheirWidth) {
    select_sub_groups("adreno", 64, 64);
    prologue = "uint width_4 = CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM, width_8 = CLK_SUB_GROUP_SHUFFLE_WIDTH_W8_QCOM;";
    expect_true({
        "qcom_sub_group_shuffle_xor((float)id, 33, CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM, 0.0f) == (id ^ 33)",
        "qcom_sub_group_shuffle_up((long)-id, 1, width_4, 1L << 40) == (id % 4 ? 1 - id : 1L << 40)",
        "qcom_sub_group_shuffle_rotate_down(id, 1, width_8, -1) == id + (id % 8 < 7 ? 1 : -7)",
        "id > 0 || qcom_sub_group_shuffle_down(id, 1, width_4, -1) == -1",
    });
}

}  // namespace
}  // namespace clvet::simulator
