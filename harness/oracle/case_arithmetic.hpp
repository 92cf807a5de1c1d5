#pragma once

#include "harness/contract/contract.hpp"

namespace clvet {

/// What OpenCL allows in one launch: the device's arithmetic, adjusted for the build options and for image arguments.
Arithmetic get_case_arithmetic(Arithmetic device_arithmetic, const Program& program, const Launch& launch);

inline Arithmetic get_case_arithmetic(const Arithmetic& device_arithmetic, const KernelContract& contract,
                                      const Case& c) {
    return get_case_arithmetic(device_arithmetic, contract.program(contract.variant_of(c)), contract.launch(c));
}

}  // namespace clvet
