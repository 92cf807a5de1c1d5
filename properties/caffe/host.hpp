#pragma once

#include "harness/contract/contract.hpp"
#include "properties/caffe/layer.hpp"

namespace clvet::caffe {

/// Caffe's program holds the float kernels only, but the source is a template for double too.
bool offers_precision(const Case& variant, Domain domain);

/// The program of one of the file's kernels, with the macros that Caffe's headers would define.
Program make_program(std::string_view kernel, const Case& variant);

/// Whether a generator should keep to shapes that fill the kernel's tiles and share nothing between work-items.
/// Most cases do, since a fault in the irregular shapes would hide every other fault there.
inline bool should_draw_regular_shape(Draw& draw) { return !draw.model() && draw.between(1, 5) <= 3; }

/// The base of Caffe's contracts: the conventions that its host applies to every kernel.
class CaffeContract : public KernelContract {
public:
    /// A kernel that is never `launched` has its preconditions for its domain.
    CaffeContract(std::string_view name, std::shared_ptr<const Source> source, bool launched = true)
        : KernelContract(std::string(name), std::move(source)), launched_(launched) {}

    [[nodiscard]] bool offers(const Case& variant, Domain domain) const final {
        return offers_precision(variant, domain);
    }
    [[nodiscard]] Program program(const Case& variant) const final { return make_program(name(), variant); }
    void generate(Case& k, Draw& draw) const final;
    void derive(Case& k) const final;
    [[nodiscard]] bool admits(const Case& k, Domain domain) const final;

protected:
    /// Sizes stay below this, so that no product of them overflows.
    static constexpr Index size_limit = 4096;

    /// Draws a case's shape: one that the host can send if `in_host_domain`, or else any that meets the preconditions.
    virtual void draw_shape(Case& k, Draw& draw, bool in_host_domain) const = 0;
    /// Sets the features.
    virtual void derive_features(Case& /*k*/) const {}
    [[nodiscard]] virtual bool meets_preconditions(const Case& /*k*/) const { return true; }
    [[nodiscard]] virtual bool is_in_host_domain(const Case& /*k*/) const { return true; }
    /// The global size, before any rounding.
    [[nodiscard]] virtual Shape get_global_size(const Case& k) const = 0;

    /// A parameter that only some kernels of a table have. In the others it stays at `low`.
    Field declare_parameter_if(bool present, std::string name, Index low, Index high = size_limit);
    /// Likewise a feature. In the others it stays at 0.
    Field declare_feature_if(bool present, std::string name);

    /// Declares lx, ly and lz. Most kernels check no bounds, so their local size must divide the grid: the host leaves
    /// it to the driver, and any that a driver may pick represents that. A `tiled` kernel takes any, but needs one.
    void declare_local_size(int rank, bool tiled = false);
    [[nodiscard]] Shape get_local_size(const Case& k) const;
    void set_local_size(Case& k, const Shape& local) const;
    [[nodiscard]] Launch make_launch(const Case& k, std::vector<Argument> arguments) const;

private:
    Field declare_constant(std::string name, Index value);
    void set_constants(Case& k) const;

    bool launched_;
    bool tiled_ = false;
    std::vector<Field> local_;
    std::vector<std::pair<Field, Index>> constants_;
};

/// One `SpecContract` for each of `specs`.
template <class SpecContract, class Specs>
Contracts make_table_contracts(const Specs& specs, const std::shared_ptr<const Source>& source) {
    Contracts contracts;
    for (const auto& spec : specs) {
        contracts.push_back(std::make_shared<SpecContract>(spec, source));
    }
    return contracts;
}

}  // namespace clvet::caffe
