#pragma once

#include "harness/contract/host_engine.hpp"
#include "harness/contract/operator.hpp"

namespace clvet {

/// The contract of one operator of an engine, whose own host code builds and launches the kernels. A case is one call
/// of the engine's adapter, which receives every field and the arguments of `launch`. Derive from
/// `HostOperatorContract`, or from `ContractFor<Self, HostContract>` for a reference of your own.
class HostContract : public KernelContract {
public:
    /// The contract's name is "ENGINE.OPERATOR".
    HostContract(std::shared_ptr<const Host> host, std::string operator_name);

    [[nodiscard]] const HostContract* get_host_contract() const final { return this; }
    [[nodiscard]] const Host& get_host() const { return *host_; }
    [[nodiscard]] const std::string& get_operator_name() const { return operator_name_; }

    /// By default, each input and output of the problem is a dense tensor of the same name, with floats for halves.
    /// An override may use other layouts, and add scalars and prepared operands. The sizes of the launch are unused.
    [[nodiscard]] Launch launch(const Case& c) const override;
    /// Only its options are used: they state those of the engine that affect accuracy, such as -cl-mad-enable.
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {}; }

    /// Whether the engine may keep tensors in images, whose reads and writes are less accurate.
    [[nodiscard]] virtual bool uses_images(const Case& /*c*/) const { return false; }
    /// Whether the engine launches this kernel even if its CPU computes the operator, as it may to convert a layout.
    /// A case that launches no other kernel fell back to the CPU.
    [[nodiscard]] virtual bool is_transfer_kernel(std::string_view /*name*/) const { return false; }
    /// Whether the case keeps data on the device from one step to the next. Its tuning trials then always execute,
    /// since one may overwrite that data.
    [[nodiscard]] virtual bool has_state(const Case& /*c*/) const { return false; }
    /// The number of cases at tier ci. Tier smoke has a tenth, and tier full ten times as many.
    [[nodiscard]] virtual Index get_case_count() const { return 600; }

private:
    std::shared_ptr<const Host> host_;
    std::string operator_name_;
};

/// A host contract whose problem and reference are those of one call of an operator of the registry.
class HostOperatorContract : public ContractFor<HostOperatorContract, HostContract> {
public:
    HostOperatorContract(std::shared_ptr<const Host> host, std::string operator_name, const Operator& reference)
        : ContractFor(std::move(host), std::move(operator_name)), operator_(reference) {}

    [[nodiscard]] virtual OperatorCall make_call(const Case& c) const = 0;

    [[nodiscard]] Problem problem(const Case& c) const override {
        return operator_.make_problem(make_call(c), storage_type(c), get_accumulator(c));
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return operator_.evaluate(make_call(c), in);
    }

protected:
    /// The narrowest type in which the engine may sum.
    [[nodiscard]] virtual Type get_accumulator(const Case& c) const { return compute_type(c); }

private:
    const Operator& operator_;
};

}  // namespace clvet
