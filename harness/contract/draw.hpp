#pragma once

#include <initializer_list>
#include <iterator>

#include "harness/contract/case.hpp"

namespace rc {
class Random;
}

namespace clvet {

/// The random choices of one case's generator.
class Draw {
public:
    /// RapidCheck's sizes: `sized` and `around` open their whole range at the nominal size.
    static constexpr int tiny_size = 30;
    static constexpr int nominal_size = 100;
    static constexpr int model_size = 1000;

    Draw(rc::Random& random, int size, Domain domain);

    [[nodiscard]] bool host() const { return domain_ == Domain::host; }
    /// Whether a shape from a real model is requested.
    [[nodiscard]] bool model() const { return size_ == model_size; }
    /// Whether the case is meant for a simulator, a thousand times slower than a device.
    [[nodiscard]] bool tiny() const { return size_ <= tiny_size; }

    /// Uniform, both ends included, at every size.
    Index between(Index low, Index high);
    bool one_in(Index odds) { return between(1, odds) == 1; }

    /// Uniform, with a range that shrinks for tiny cases. Occasionally one extent of a case goes far beyond `high`.
    Index sized(Index low, Index high);
    /// An extent from 1 to about `high`, often within 1 of a multiple of `tile`. Even tiny cases reach a third tile.
    Index around(Index tile, Index high);

    template <class Choices>
    auto one_of(const Choices& choices) {
        return *std::next(std::begin(choices), between(0, std::ssize(choices) - 1));
    }
    Index one_of(std::initializer_list<Index> choices) { return one_of<std::initializer_list<Index>>(choices); }

private:
    Index draw_upper_limit(Index low, Index high);

    rc::Random& random_;
    int size_;
    Domain domain_;
    bool has_long_axis_ = false;
    std::uint64_t spare_bits_ = 0;
    bool has_spare_ = false;
};

}  // namespace clvet
