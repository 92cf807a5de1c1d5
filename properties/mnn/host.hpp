#pragma once

#include "harness/contract/family.hpp"
#include "properties/local_size.hpp"
#include "properties/mnn/release.hpp"

namespace clvet::mnn {

/// The base of MNN's contracts: the conventions that its host applies to every kernel.
class MnnContract : public KernelContract {
public:
    using KernelContract::KernelContract;

    [[nodiscard]] std::string_view written_for() const final { return "MNN 3.2.0 to 3.6.3"; }
    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return precision_of(variant) != Precision::fp64;
    }

protected:
    /// Declares the fused activation.
    Field declare_activation() { return option(choice("act", {"none", "relu", "relu6"})); }
    /// Declares one dimension of the local size. All are 0 where the driver chooses.
    Field declare_local_size(std::string name) { return parameter(std::move(name), 0, 1024); }

    /// The variant's program, with the macros of its precision and activation in front of `options`.
    [[nodiscard]] Program make_program(const Case& variant, Index activation, std::string_view options = "") const;
};

/// Channels in blocks of four, with the block outermost. Just the payload is allocated: some devices add no slack.
Layout make_c4_layout(const Shape& nchw);

/// A bias buffer, padded with zeros to a multiple of 32.
Argument make_bias_buffer(int operand, Type type, Index channels);

/// The host's tuner may pick any local size, or none. Sets the given dimensions.
void draw_local_size(Case& c, Draw& draw, std::initializer_list<Field> dimensions);

/// The family of a file in MNN's `cl` directory, with one `SpecContract` for each of `specs`, which must outlive it.
template <class SpecContract, class Specs>
Family make_table_family(std::string_view file, std::string_view built_in, const Specs& specs,
                         SourceInspection (*inspect_host)(const Source&) = nullptr) {
    const auto contracts = [&specs](const std::shared_ptr<const Source>& source) {
        Contracts contracts;
        for (const auto& spec : specs) {
            contracts.push_back(std::make_shared<SpecContract>(spec, source));
        }
        return contracts;
    };
    const auto inspect_source = [inspect_host](const Source& source) {
        return inspect_generated_copy(source, inspect_host != nullptr ? inspect_host(source) : SourceInspection{});
    };
    Family family{
        std::filesystem::path("source/backend/opencl/execution/cl") / file, built_in, {}, contracts, inspect_source};
    for (const auto& spec : specs) {
        family.entry_points.emplace_back(spec.name);
    }
    return family;
}

}  // namespace clvet::mnn
