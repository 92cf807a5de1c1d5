#include "harness/contract/draw.hpp"

#include <rapidcheck/Random.h>

namespace clvet {

Draw::Draw(rc::Random& random, int size, Domain domain) : random_(random), size_(size), domain_(domain) {}

Index Draw::between(Index low, Index high) {
    // RapidCheck's engine is cryptographic and costly, so each of its words serves twice.
    spare_bits_ = has_spare_ ? spare_bits_ >> 32U : random_.next();
    has_spare_ = !has_spare_;
    const auto choices = static_cast<std::uint64_t>(std::max<Index>(high - low, 0) + 1);
    return low + static_cast<Index>(((spare_bits_ & 0xFFFFFFFFU) * choices) >> 32U);
}

Index Draw::draw_upper_limit(Index low, Index high) {
    if (size_ < nominal_size) {
        return low + ceil_div((high - low) * size_, nominal_size);
    }
    // One long axis passes limits such as 64 or 256 and keeps the case cheap.
    if (!has_long_axis_ && one_in(64)) {
        has_long_axis_ = true;
        return high * one_of({3, 8, 32});
    }
    return high;
}

Index Draw::sized(Index low, Index high) { return between(low, draw_upper_limit(low, high)); }

Index Draw::around(Index tile, Index high) {
    const Index min_limit = size_ >= tiny_size ? std::min(high, 2 * tile + 1) : 1;
    const Index limit = std::max(draw_upper_limit(1, high), min_limit);
    if (limit < tile || one_in(2)) {
        return between(1, limit);
    }
    const Index multiple = between(1, limit / tile) * tile;
    return std::max<Index>(multiple + between(-1, 1), 1);
}

}  // namespace clvet
