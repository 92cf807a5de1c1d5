// Computes the results of a work-group or sub-group function for all of its lanes.
#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/simulator/builtin_abi.hpp"
#include "harness/simulator/builtins/helper_abi.h"

namespace clvet::simulator::builtins {
namespace {

using Lanes = std::span<CollectiveLane>;

/// A NaN in each floating-point type, so that a kernel that uses an undefined result gives a visibly wrong one.
constexpr std::uint64_t undefined_result = UINT64_MAX;

template <typename Real>
Real combine_reals(std::uint32_t operation, Real x, Real y) {
    switch (operation & CLVET_OPERATOR_MASK) {
        case CLVET_OPERATOR_add:
            return x + y;
        case CLVET_OPERATOR_mul:
            return x * y;
        case CLVET_OPERATOR_min:
            return y < x || std::isnan(x) ? y : x;
        default:
            return x < y || std::isnan(x) ? y : x;
    }
}

std::uint64_t combine_integers(std::uint32_t operation, std::uint64_t x, std::uint64_t y) {
    const bool is_signed = (operation & CLVET_TYPE_MASK) == CLVET_TYPE_SIGNED;
    const bool is_less = is_signed ? static_cast<std::int64_t>(x) < static_cast<std::int64_t>(y) : x < y;
    switch (operation & CLVET_OPERATOR_MASK) {
        case CLVET_OPERATOR_add:
            return x + y;
        case CLVET_OPERATOR_mul:
            return x * y;
        case CLVET_OPERATOR_min:
            return is_less ? x : y;
        case CLVET_OPERATOR_max:
            return is_less ? y : x;
        case CLVET_OPERATOR_and:
            return x & y;
        case CLVET_OPERATOR_or:
            return x | y;
        default:
            return x ^ y;
    }
}

std::uint64_t combine(std::uint32_t operation, std::uint64_t x, std::uint64_t y) {
    const auto to_float = [](std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); };
    switch (operation & CLVET_TYPE_MASK) {
        case CLVET_TYPE_half:
            return cl_half_from_float(combine_reals(operation, cl_half_to_float(x), cl_half_to_float(y)), CL_HALF_RTE);
        case CLVET_TYPE_float:
            return std::bit_cast<std::uint32_t>(combine_reals(operation, to_float(x), to_float(y)));
        case CLVET_TYPE_double:
            return std::bit_cast<std::uint64_t>(
                combine_reals(operation, std::bit_cast<double>(x), std::bit_cast<double>(y)));
        default:
            return combine_integers(operation, x, y);
    }
}

/// Combines the lower half of the values with the upper half until one is left, as GPUs do.
void reduce_cluster(std::uint32_t operation, Lanes lanes) {
    std::size_t count = 0;
    for (const CollectiveLane& lane : lanes) {
        if (lane.is_active) {
            lanes[count++].result = lane.value;
        }
    }
    for (std::size_t stride = std::bit_ceil(count) / 2; stride > 0; count = stride, stride /= 2) {
        for (std::size_t index = 0; index + stride < count; ++index) {
            lanes[index].result = combine(operation, lanes[index].result, lanes[index + stride].result);
        }
    }
    for (CollectiveLane& lane : lanes) {
        lane.result = lanes.front().result;
    }
}

void reduce(std::uint32_t operation, Lanes lanes, CollectiveLane& first) {
    std::size_t cluster_size = first.operand;
    if (cluster_size != 0 && !std::has_single_bit(cluster_size)) {
        first.undefined_behaviour = "calls a clustered reduction with a cluster size that is not a power of two";
    }
    cluster_size = cluster_size == 0 ? lanes.size() : cluster_size;
    for (std::size_t start = 0; start < lanes.size(); start += cluster_size) {
        reduce_cluster(operation, lanes.subspan(start, std::min(cluster_size, lanes.size() - start)));
    }
}

void scan(std::uint32_t operation, Lanes lanes, const CollectiveLane& first) {
    const bool is_exclusive = (operation & CLVET_COLLECTIVE_KIND_MASK) == CLVET_COLLECTIVE_SCAN_EXCLUSIVE;
    std::uint64_t total = first.operand;
    for (CollectiveLane& lane : lanes) {
        if (lane.is_active) {
            const std::uint64_t previous = total;
            total = &lane == &first ? lane.value : combine(operation, total, lane.value);
            lane.result = is_exclusive ? previous : total;
        }
    }
}

bool is_active(Lanes lanes, std::uint64_t index) { return index < lanes.size() && lanes[index].is_active; }

/// Evaluates the kinds in which a lane's result is another lane's value.
void transfer(std::uint32_t kind, Lanes lanes, const CollectiveLane& first, CollectiveLane& lane) {
    const std::uint64_t source = kind == CLVET_COLLECTIVE_SHUFFLE_DEFAULT ? lane.operand & UINT32_MAX : lane.operand;
    if (kind == CLVET_COLLECTIVE_BROADCAST && source != first.operand) {
        lane.undefined_behaviour = "calls a broadcast with a source that differs between work-items";
    }
    if (is_active(lanes, source)) {
        lane.result = lanes[source].value;
        return;
    }
    lane.result = kind == CLVET_COLLECTIVE_SHUFFLE_DEFAULT ? lane.operand >> 32U : undefined_result;
    const bool exists = source < lanes.size();
    if (kind == CLVET_COLLECTIVE_BROADCAST) {
        lane.undefined_behaviour = exists ? "calls a broadcast from an inactive lane"
                                          : "calls a broadcast from a work-item that is outside its group";
    } else if (kind == CLVET_COLLECTIVE_SHUFFLE || (kind == CLVET_COLLECTIVE_SHUFFLE_RELATIVE && exists)) {
        // Correct scans and reductions make relative shuffles from beyond the ends, and discard the result.
        lane.undefined_behaviour = exists ? "calls a shuffle from an inactive lane"
                                          : "calls a shuffle from a lane that is outside its sub-group";
    }
}

}  // namespace

void evaluate_collective(std::uint32_t operation, std::span<CollectiveLane> lanes) {
    CollectiveLane& first = *std::ranges::find(lanes, true, &CollectiveLane::is_active);
    const std::uint32_t kind = operation & CLVET_COLLECTIVE_KIND_MASK;
    if (kind == CLVET_COLLECTIVE_REDUCE) {
        reduce(operation, lanes, first);
        return;
    }
    if (kind == CLVET_COLLECTIVE_SCAN_INCLUSIVE || kind == CLVET_COLLECTIVE_SCAN_EXCLUSIVE) {
        scan(operation, lanes, first);
        return;
    }
    for (CollectiveLane& lane : lanes) {
        if (!lane.is_active) {
            continue;
        }
        if (kind == CLVET_COLLECTIVE_BROADCAST_FIRST) {
            lane.result = first.value;
        } else if (kind != CLVET_COLLECTIVE_CHECK_UNIFORM) {
            transfer(kind, lanes, first, lane);
        } else if (lane.value != first.value || lane.operand != first.operand) {
            lane.undefined_behaviour =
                "calls an asynchronous copy or a block access with arguments that differ between work-items";
        }
    }
}

}  // namespace clvet::simulator::builtins
