#include "harness/oracle/rounding.hpp"

#include "harness/oracle/elements.hpp"

namespace clvet {

Index round_values(std::span<double> values, Type type) {
    return visit_floating_type(type, [values](auto constant_type) {
        return call_vectorised([=] {
            Index nan_count = 0;
            for (double& value : values) {
                const double rounded = round_to(constant_type, value);
                nan_count += std::isnan(value) ? 1 : 0;
                value = std::abs(value) > 0 ? rounded : value;
            }
            return nan_count;
        });
    });
}

}  // namespace clvet
