#pragma once

#include "reference/tensor.hpp"

namespace clvet::reference {

/// How the codes of a weight matrix q[output, input] lie in bytes. Tiles of four inputs follow one another. Within a
/// tile the outputs vary fastest, and earlier codes take a byte's higher bits. Three bits are stored as a plane of the
/// low two, then a plane of the top one.
struct Packing {
    int bits;                ///< 2, 3, 4 or 8.
    Index tile_outputs;      ///< 4 or 8.
    bool outputs_outermost;  ///< The order of the tiles.

    [[nodiscard]] Index get_tile_bytes() const { return tile_outputs * bits / 2; }
    [[nodiscard]] Index bytes(Index outputs, Index inputs) const {
        return ceil_div(outputs, tile_outputs) * ceil_div(inputs, 4) * get_tile_bytes();
    }
};

/// What is added to a signed code to store it. Eight-bit codes are stored as they are.
constexpr int get_stored_origin(int bits) { return bits == 8 ? 0 : 1 << static_cast<unsigned>(bits - 1); }

/// The codes that fill out partial tiles are stored as `padding`.
Tensor<std::int8_t> pack(const Tensor<std::int8_t>& codes, const Packing& packing, std::uint8_t padding);

Tensor<std::int8_t> unpack(const Tensor<std::int8_t>& bytes, const Shape& shape, const Packing& packing);

}  // namespace clvet::reference
