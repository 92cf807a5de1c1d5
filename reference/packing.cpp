#include "reference/packing.hpp"

#include "reference/eigen.hpp"

namespace clvet::reference {
namespace {

using Byte = std::uint8_t;

/// Some bits of each code, stored side by side from `first_byte` of the tile.
struct BitPlane {
    unsigned width;
    unsigned shift;
    Index first_byte;
};

std::vector<BitPlane> list_bit_planes(const Packing& packing) {
    if (packing.bits == 3) {
        return {{2, 0, 0}, {1, 2, packing.tile_outputs}};
    }
    return {{static_cast<unsigned>(packing.bits), 0, 0}};
}

/// Where the tiles of one band of outputs lie.
struct TileBand {
    Index first_byte;
    Index tile_stride;
};

TileBand locate_band(const Packing& packing, const Shape& shape, Index band) {
    if (packing.outputs_outermost) {
        return {band * ceil_div(shape[1], 4) * packing.get_tile_bytes(), packing.get_tile_bytes()};
    }
    return {band * packing.get_tile_bytes(), ceil_div(shape[0], packing.tile_outputs) * packing.get_tile_bytes()};
}

/// Joins `Width` bits of consecutive codes into bytes. With the width fixed, the compiler vectorises it.
template <unsigned Width>
void pack_bits(const Byte* codes, unsigned shift, std::vector<Byte>& bytes) {
    constexpr unsigned per_byte = 8 / Width;
    Byte* const out = bytes.data();
    for (std::size_t index = 0, count = bytes.size(); index < count; ++index) {
        unsigned byte = 0;
        for (unsigned i = 0; i < per_byte; ++i) {
            byte = byte << Width | (unsigned{codes[index * per_byte + i]} >> shift & ((1U << Width) - 1));
        }
        out[index] = static_cast<Byte>(byte);
    }
}

/// The stored codes of one band, in the order of its tiles: by input, then by output.
template <Index Outputs>
void interleave_codes(const Plane<Byte>& band, std::vector<Byte>& codes) {
    const Byte* __restrict const in = band.data();
    Byte* __restrict const out = codes.data();
    for (Index input = 0, inputs = band.cols(); input < inputs; ++input) {
        for (Index output = 0; output < Outputs; ++output) {
            out[input * Outputs + output] = in[output * inputs + input];
        }
    }
}

}  // namespace

Tensor<std::int8_t> pack(const Tensor<std::int8_t>& codes, const Packing& packing, Byte padding) {
    const auto q = map_plane(codes);
    Tensor<std::int8_t> packed({packing.bytes(q.rows(), q.cols())});
    Plane<Byte> stored(packing.tile_outputs, round_up(q.cols(), 4));
    std::vector<Byte> ordered(stored.size());
    std::vector<Byte> joined;
    const std::vector<BitPlane> planes = list_bit_planes(packing);
    for (Index first = 0; first < q.rows(); first += packing.tile_outputs) {
        const Index rows = std::min(packing.tile_outputs, q.rows() - first);
        stored.setConstant(padding);
        stored.topLeftCorner(rows, q.cols()) =
            q.middleRows(first, rows).cast<Byte>() + static_cast<Byte>(get_stored_origin(packing.bits));
        (packing.tile_outputs == 8 ? interleave_codes<8> : interleave_codes<4>)(stored, ordered);
        const TileBand band = locate_band(packing, codes.shape, first / packing.tile_outputs);
        for (const BitPlane& bits : planes) {
            const Index per_tile = packing.tile_outputs * bits.width / 2;
            joined.resize(ordered.size() * bits.width / 8);
            std::array{pack_bits<1>, pack_bits<2>, pack_bits<4>, pack_bits<8>}.at(std::countr_zero(bits.width))(
                ordered.data(), bits.shift, joined);
            for (Index tile = 0; tile < stored.cols() / 4; ++tile) {
                std::copy_n(
                    &joined[tile * per_tile], per_tile,
                    reinterpret_cast<Byte*>(&packed[band.first_byte + tile * band.tile_stride + bits.first_byte]));
            }
        }
    }
    return packed;
}

Tensor<std::int8_t> unpack(const Tensor<std::int8_t>& bytes, const Shape& shape, const Packing& packing) {
    Tensor<std::int8_t> codes(shape);
    const std::vector<BitPlane> planes = list_bit_planes(packing);
    for (Index index = 0; index < codes.size(); ++index) {
        const Index output = index / shape[1];
        const Index input = index % shape[1];
        const TileBand band = locate_band(packing, shape, output / packing.tile_outputs);
        unsigned code = 0;
        for (const BitPlane& bits : planes) {
            const auto bit =
                static_cast<unsigned>(input % 4 * packing.tile_outputs + output % packing.tile_outputs) * bits.width;
            const unsigned byte =
                static_cast<Byte>(bytes[band.first_byte + input / 4 * band.tile_stride + bits.first_byte + bit / 8]);
            code |= (byte >> (8 - bits.width - bit % 8) & ((1U << bits.width) - 1)) << bits.shift;
        }
        codes[index] = static_cast<std::int8_t>(static_cast<int>(code) - get_stored_origin(packing.bits));
    }
    return codes;
}

}  // namespace clvet::reference
