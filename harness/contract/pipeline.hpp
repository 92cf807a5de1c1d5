#pragma once

#include "harness/contract/contract.hpp"

namespace clvet {

/// Runs a pipeline's kernels on the device.
class Stages {
public:
    Stages() = default;
    Stages(const Stages&) = delete;
    Stages& operator=(const Stages&) = delete;
    virtual ~Stages() = default;

    /// Runs a case of `kernel`, which needs only its parameters set, on the given logical inputs. Each is first rounded
    /// to its type. Returns the first output, with zero wherever the kernel must not write, as if the host had
    /// cleared the buffer. The kernel's own contract checks the stage, and the first stage to fail ends the pipeline.
    virtual Reals run(std::string_view stage, const KernelContract& kernel, Case c, Operands inputs) = 0;
};

/// What a pipeline's one output must be, within a bound on the 2-norm of the whole error.
struct NormwiseResult {
    Reals value;
    double bound = 0;
};

/// A contract that chains kernels with host steps. Its cases always have bounded data.
class Pipeline : public Contract {
public:
    using Contract::Contract;

    [[nodiscard]] const Pipeline* get_pipeline() const final { return this; }

    [[nodiscard]] virtual Reals chain(const Case& c, const Operands& inputs, Stages& stages) const = 0;
    [[nodiscard]] virtual NormwiseResult reference(const Case& c, const Operands& inputs,
                                                   const Arithmetic& arithmetic) const = 0;
};

}  // namespace clvet
