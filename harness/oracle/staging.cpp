#include "harness/oracle/staging.hpp"

#include <cstring>
#include <stdexcept>
#include <type_traits>

#include "harness/support/split_mix.hpp"

namespace clvet {
namespace {

/// The period is prime, so it is a multiple of no stride.
template <class T>
using CanaryPattern = std::array<T, 1021>;

/// An unsigned type wraps a negative value.
template <class T>
T convert_canary(Index value) {
    return static_cast<T>(static_cast<std::conditional_t<std::is_integral_v<T>, Index, double>>(value));
}

/// Finite, non-zero, and different from their neighbours.
template <class T>
const CanaryPattern<T>& get_canaries() {
    static const auto pattern = [] {
        CanaryPattern<T> values{};
        SplitMix64 random{sizeof(T)};
        for (T& value : values) {
            value = convert_canary<T>(sizeof(T) == 1 ? random.between(-127, -1) : random.between(-30000, -20000));
        }
        return values;
    }();
    return pattern;
}

template <class T>
void fill_canaries(std::span<std::byte> bytes) {
    const CanaryPattern<T>& pattern = get_canaries<T>();
    for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof pattern) {
        std::memcpy(bytes.data() + offset, pattern.data(), std::min(sizeof pattern, bytes.size() - offset));
    }
}

template <class T>
void stage_padding(const Argument& argument, const Region& region) {
    if (argument.is_output() || (!is_floating(argument.type) && (argument.members.empty() || argument.is_writable()))) {
        fill_canaries<T>(region.bytes);
    } else {
        // All ones is a NaN in every floating-point type. A dense operand overwrites its part.
        const Layout& layout = argument.layout;
        const bool is_dense = argument.operand >= 0 && argument.members.empty() && layout.is_contiguous();
        const std::size_t begin = is_dense ? region.lead + layout.start * sizeof(T) : 0;
        const std::size_t size = is_dense ? count_elements(layout.shape()) * sizeof(T) : 0;
        std::ranges::fill(region.bytes.first(begin), std::byte{0xFF});
        std::ranges::fill(region.bytes.subspan(begin + size), std::byte{0xFF});
    }
    if (!argument.is_output()) {
        const auto allocated = region.bytes.subspan(region.lead, argument.bytes());
        if (argument.padding == Padding::zero) {
            std::ranges::fill(allocated, std::byte{0});
        } else if (argument.padding == Padding::finite) {
            fill_canaries<T>(allocated);
        }
        if (argument.margin) {
            argument.margin->for_each([&](Index offset) { region.elements<T>()[offset] = T{}; });
        }
    }
}

template <class T>
void stage_elements(const Argument& argument, const Operands& operands, const Region& region, Canary canary) {
    T* const memory = region.elements<T>();
    if (argument.is_output() && argument.operand < 0 && canary == Canary::negated) {
        argument.layout.for_each([&](Index offset) {
            if constexpr (std::is_integral_v<T>) {
                memory[offset] = static_cast<T>(T{} - memory[offset]);
            } else {
                memory[offset] = T(-static_cast<double>(memory[offset]));
            }
        });
    }
    if constexpr (!std::is_integral_v<T>) {
        if (canary == Canary::nan && can_start_as_nan(argument)) {
            const T nan(std::numeric_limits<double>::quiet_NaN());
            argument.layout.for_each([&](Index offset) { memory[offset] = nan; });
        }
    }
    if (argument.operand >= 0) {
        const auto copy_operand = [&](const auto& tensor) {
            if (tensor.size() != count_elements(argument.layout.shape())) {
                throw std::logic_error("the layout of " + std::string(argument.name) + " does not match its tensor");
            }
            const auto* value = tensor.values.data();
            for_each_vectorised_run<T>(argument.layout, [&](Index offset, Index count, auto stride) {
                // Local copies, since a store of bytes might otherwise change what is captured.
                T* const destination = memory + offset;
                const auto* const source = std::exchange(value, value + count);
                for (Index i = 0; i < count; ++i) {
                    destination[i * stride] =
                        static_cast<T>(source[i]);  // NOLINT(bugprone-signed-char-misuse): codes are numbers
                }
            });
        };
        std::visit(copy_operand, operands.at(argument.operand));
    }
}

}  // namespace

StagingOptions get_staging_options(Data data) {
    return {.front = data.seed % 4 == 3, .canary = data.seed % 3 == 1 ? Canary::nan : Canary::finite};
}

bool can_start_as_nan(const Argument& argument) {
    return argument.is_output() && argument.operand < 0 && argument.alias < 0 &&
           argument.kind == Argument::Kind::buffer && is_floating(argument.type);
}

void stage_argument(const Argument& argument, const Operands& operands, const Region& region, StagingOptions options) {
    visit_element_type(argument.type, [&]<class T>(T) { stage_padding<T>(argument, region); });
    for (const Argument& view : argument.list_views()) {
        visit_element_type(view.type, [&]<class T>(T) { stage_elements<T>(view, operands, region, options.canary); });
    }
}

Reals read_argument(const Argument& argument, const Region& region) {
    Reals tensor(argument.layout.shape());
    visit_element_type(argument.type, [&]<class T>(T) {
        double* value = tensor.values.data();
        argument.layout.for_each([&](Index offset) { *value++ = static_cast<double>(region.elements<T>()[offset]); });
    });
    return tensor;
}

}  // namespace clvet
