#include "harness/simulator/builtins/native_helpers.hpp"

#include <algorithm>
#include <string>

#include "harness/simulator/builtin_abi.hpp"

namespace clvet::simulator::builtins {
namespace {

void report_24_bit_overflow(std::uint32_t has_addend, std::int64_t operand) {
    report_undefined_behaviour(std::string(has_addend != 0 ? "calls mad24 with " : "calls mul24 with ") +
                               std::to_string(operand) + ", which exceeds 24 bits");
}

}  // namespace

void* find_native_helper(std::string_view symbol) {
    for (const std::vector<NativeHelper>& helpers :
         {get_math_helpers(),
          get_image_helpers(),
          {make_helper("__clvet_native_report_24_bit_overflow", report_24_bit_overflow)}}) {
        const auto found = std::ranges::find(helpers, symbol, &NativeHelper::first);
        if (found != helpers.end()) {
            return found->second;
        }
    }
    return nullptr;
}

}  // namespace clvet::simulator::builtins
