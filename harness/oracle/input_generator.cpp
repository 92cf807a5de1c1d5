#include "harness/oracle/input_generator.hpp"

#include <cstring>
#include <span>
#include <utility>

#include "harness/oracle/edge_values.hpp"
#include "harness/oracle/elements.hpp"
#include "harness/oracle/rounding.hpp"
#include "harness/support/split_mix.hpp"
#include "reference/vectorised.hpp"

namespace clvet {
namespace {

/// Beyond this much work in one launch a case is of a real model's size, and samples its masks.
constexpr double model_work = 1 << 19;

double apply_sign_bit(std::uint64_t word, double size) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | word << 63U);
}

/// Sets each element to `make_value(word)` for the next random word.
template <class MakeValue>
void fill_from_words(Reals& tensor, SplitMix64& random, const MakeValue& make_value) {
    call_vectorised([values = std::span(tensor.values), random, make_value] {
        SplitMix64 words = random;
        for (double& value : values) {
            value = make_value(words.next());
        }
    });
    random.skip(tensor.values.size());
}

void fill_integers(Reals& tensor, const FillRange& range, SplitMix64& random) {
    const double unit = power_of_two(range.exponent);
    const std::uint64_t odd = range.odd ? 1 : 0;
    if (const auto largest = static_cast<std::uint64_t>(range.largest);
        std::has_single_bit(largest) && largest < 1ULL << 52U) {
        // The same as below, without the 128-bit product and the conversion, which AVX2 lacks.
        const auto shift = static_cast<unsigned>(std::countl_zero(largest));
        fill_from_words(tensor, random, [=](std::uint64_t word) {
            const std::uint64_t scaled = word >> 1U >> shift;
            const double size =
                std::bit_cast<double>(std::bit_cast<std::uint64_t>(0x1p52) | (scaled + 1) | odd) - 0x1p52;
            return apply_sign_bit(word, size * unit);
        });
        return;
    }
    for (double& value : tensor.values) {
        const std::uint64_t word = random.next();
        const auto size =
            static_cast<Index>(static_cast<std::uint64_t>(SplitMix64::scale_to_range(word, range.largest) + 1) | odd);
        value = apply_sign_bit(word, static_cast<double>(size) * unit);
    }
}

/// Uses every digit of the type, over the four binades below 2^exponent.
void fill_reals(Reals& tensor, Type type, int exponent, SplitMix64& random) {
    const double top_binade = std::ldexp(1.0, exponent - 1);
    const auto unused_digits = static_cast<unsigned>(53 - get_traits(type).digits);
    visit_floating_type(type, [&](auto constant_type) {
        fill_from_words(tensor, random, [=](std::uint64_t word) {
            constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
            const auto significand = std::bit_cast<double>(one | word >> 12U >> unused_digits << unused_digits);
            const double binade = top_binade * std::bit_cast<double>(one - ((word >> 1U & 3U) << 52U));
            return apply_sign_bit(word, round_to(constant_type, significand * binade));
        });
    });
}

void fill_copied(Reals& tensor, Type type, Data data, SplitMix64& random) {
    if (data.fill == Fill::exact || !is_floating(type)) {
        // Counting makes a misplaced element easy to trace. The periods are primes that the type holds.
        const int digits = get_traits(type).digits;
        const Index period = std::array{127, 2039, 16777213}.at((digits >= 11) + (digits >= 24));
        Index count = data.seed == 0 ? 0 : random.between(0, 99);
        for (std::span rest(tensor.values); !rest.empty(); count = 0) {
            const auto size = static_cast<int>(std::min(period - count, std::ssize(rest)));
            for (int index = 0; index < size; ++index) {
                rest[index] = static_cast<int>(count) + index + 1;
            }
            rest = rest.subspan(size);
        }
    } else if (data.fill == Fill::large) {
        fill_reals(tensor, type, std::ilogb(get_traits(type).largest) + 1, random);
    } else {
        fill_reals(tensor, type, data.fill == Fill::small ? std::ilogb(get_traits(type).smallest_normal) + 2 : 2,
                   random);
    }
}

Bytes draw_codes(const Shape& shape, int code_bits, bool allow_zeros, SplitMix64& random) {
    static_assert(std::endian::native == std::endian::little, "fills are defined on little-endian words");
    const Index size = count_elements(shape);
    const int step = 8 - code_bits;
    const std::int8_t zero_replacement = allow_zeros ? 0 : 1;
    std::vector<std::int8_t> codes;
    codes.reserve(size);
    // A chunk stays in the cache between the two passes.
    std::array<std::int8_t, 4096> chunk;
    while (std::ssize(codes) < size) {
        const auto part = std::span(chunk).first(std::min(size - std::ssize(codes), std::ssize(chunk)));
        for (std::size_t offset = 0; offset < part.size(); offset += 8) {
            const std::uint64_t word = random.next();
            std::memcpy(&chunk[offset], &word, sizeof word);
        }
        for (std::int8_t& code : part) {
            const auto narrow = static_cast<std::int8_t>(code >> step);  // NOLINT(*-signed-bitwise): keeps the sign
            code = narrow == 0 ? zero_replacement : narrow;
        }
        codes.insert(codes.end(), part.begin(), part.end());
    }
    return {shape, std::move(codes)};
}

void apply_mask(Reals& tensor, Index terms, Index masks, Index mask) {
    for (Index first = 0; first < tensor.size(); first += terms) {
        for (Index term = 0, phase = 0; term < terms; ++term, phase = phase + 1 == masks ? 0 : phase + 1) {
            if (phase != mask) {
                tensor[first + term] = 0;
            }
        }
    }
}

const FillRange& get_fill_range(const FillParameters& parameters, Role role) {
    switch (role) {
        case Role::signal:
            return parameters.signal;
        case Role::addend:
            return parameters.addend;
        case Role::offset:
            return parameters.offset;
        default:
            return parameters.weight;
    }
}

}  // namespace

Reals map_to_range(const Input& input, std::size_t input_index, Data data, const Operand& seeds) {
    const auto [low, high] = input.range.value_or(ValueRange{});
    Reals values(input.shape);
    for (Index i = 0; i < values.size(); ++i) {
        const double seed = std::visit([&](const auto& tensor) { return static_cast<double>(tensor[i]); }, seeds);
        SplitMix64 random{data.seed, input_index, static_cast<std::uint64_t>(i), std::bit_cast<std::uint64_t>(seed)};
        if (!is_floating(input.type)) {
            values[i] =
                static_cast<double>(random.between(std::llround(std::ceil(low)), std::llround(std::floor(high))));
            continue;
        }
        const double uniform = std::lerp(low, high, static_cast<double>(random.next() >> 11U) * 0x1p-53);
        const double coarse = std::round(uniform * 8) / 8;
        values[i] = round_to(input.type, data.exact() && coarse >= low && coarse <= high ? coarse : uniform);
    }
    return values;
}

InputGenerator::InputGenerator(const Problem& problem, Data data)
    : problem_(problem),
      requested_data_(data),
      data_(get_base_data(data)),
      parameters_(choose_fill_parameters(problem, data_)),
      rounds_(data.exact() ? parameters_.masks : 1) {
    if (problem.estimate_work() > model_work) {
        rounds_ = std::min<Index>(rounds_, 2);
    }
}

Operands InputGenerator::draw(Index round, int attempt) const {
    SplitMix64 random{data_.seed, std::to_underlying(data_.fill), static_cast<std::uint64_t>(round),
                      static_cast<std::uint64_t>(attempt)};
    Operands operands;
    operands.reserve(problem_.inputs.size() + 4);
    for (const Input& input : problem_.inputs) {
        const auto append_operand = [&](Operand drawn) {
            operands.push_back(input.range ? map_to_range(input, operands.size(), data_, drawn) : std::move(drawn));
        };
        if (input.type == Type::i8 || (input.type == Type::u8 && input.range)) {
            append_operand(draw_codes(input.shape, input.role == Role::code ? problem_.code_bits : 8,
                                      parameters_.zero_codes, random));
            continue;
        }
        Reals tensor(input.shape);
        const FillRange& range = get_fill_range(parameters_, input.role);
        if (input.role == Role::copied || problem_.terms == 0 || !is_floating(input.type)) {
            fill_copied(tensor, input.type, data_, random);
        } else if (data_.exact()) {
            fill_integers(tensor, range, random);
            if (!input.range && get_traits(input.type).digits < get_traits(problem_.accumulator).digits) {
                // The parameters suit the first input of each role, and this one may be narrower.
                round_values(tensor.values, input.type);
            }
        } else {
            fill_reals(tensor, input.type, range.exponent, random);
        }
        if (input.masks_terms && parameters_.masks > 1) {
            apply_mask(tensor, problem_.terms, parameters_.masks, (data_.seed + round) % parameters_.masks);
        }
        append_operand(std::move(tensor));
    }
    add_edge_values(problem_, requested_data_, random, operands);
    return operands;
}

}  // namespace clvet
