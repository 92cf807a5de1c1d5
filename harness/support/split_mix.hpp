#pragma once

#include <cstdint>
#include <initializer_list>

namespace clvet {

/// SplitMix64, for filling tensors: quick, and the same on every machine and library.
class SplitMix64 {
public:
    SplitMix64(std::initializer_list<std::uint64_t> keys) {
        for (const std::uint64_t key : keys) {
            state_ = next() ^ key;
        }
    }

    std::uint64_t next() {
        skip(1);
        std::uint64_t z = (state_ ^ (state_ >> 30U)) * 0xBF58476D1CE4E5B9ULL;
        z = (z ^ (z >> 27U)) * 0x94D049BB133111EBULL;
        return z ^ (z >> 31U);
    }

    void skip(std::uint64_t count) { state_ += count * increment; }

    /// Both ends included.
    std::int64_t between(std::int64_t low, std::int64_t high) { return low + scale_to_range(next(), high - low + 1); }

    /// Maps a word to [0, count), by its high bits.
    static std::int64_t scale_to_range(std::uint64_t word, std::int64_t count) {
        return static_cast<std::int64_t>((static_cast<__uint128_t>(word) * static_cast<std::uint64_t>(count)) >> 64U);
    }

private:
    static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15ULL;

    std::uint64_t state_ = 0;
};

}  // namespace clvet
