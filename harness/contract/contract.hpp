#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/contract/case.hpp"
#include "harness/contract/draw.hpp"
#include "harness/contract/evaluation.hpp"
#include "harness/contract/launch.hpp"
#include "harness/contract/source.hpp"

namespace clvet {

/// `mixed` stores halves and computes in float.
enum class Precision : std::uint8_t { fp32, mixed, fp16, fp64 };
inline constexpr std::array<std::string_view, 4> precision_names{"fp32", "mixed", "fp16", "fp64"};

/// Describes a parameter, which a case line states, or a feature, which follows from the parameters.
struct FieldInfo {
    std::string name;
    Index low = 0;
    Index high = 0;
    Index simplest = 0;                 ///< The target of shrinking.
    std::vector<std::string> labels{};  ///< Of a choice: a name for each value from 0.
    std::vector<Index> values{};        ///< Of a choice or option: every value, simplest first.
    bool derived = false;
    bool groups = false;              ///< Findings are grouped by it: a feature or a choice.
    bool option = false;              ///< It selects the variant.
    std::optional<Index> fallback{};  ///< For case lines that were written before the parameter existed.

    [[nodiscard]] std::string show(Index value) const {
        return labels.empty() ? std::to_string(value) : labels.at(value);
    }
};

class HostContract;
class KernelContract;
class Pipeline;

/// All that clvet knows of a kernel. Derive from `KernelContract` or `Pipeline`.
class Contract {
public:
    Contract(std::string name, std::shared_ptr<const Source> source);
    Contract(const Contract&) = delete;
    Contract& operator=(const Contract&) = delete;
    virtual ~Contract() = default;

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Source& source() const { return *source_; }
    [[nodiscard]] const std::vector<FieldInfo>& fields() const { return fields_; }
    /// Throws `std::logic_error` if the contract has no such field.
    [[nodiscard]] Field field_named(std::string_view name) const;

    /// Exactly one of these is not null.
    [[nodiscard]] virtual const KernelContract* get_kernel() const { return nullptr; }
    [[nodiscard]] virtual const Pipeline* get_pipeline() const { return nullptr; }
    /// Not null for a `KernelContract` whose launch is a call of an engine.
    [[nodiscard]] virtual const HostContract* get_host_contract() const { return nullptr; }

    /// Every contract's first option.
    static constexpr Field precision{0};
    static Precision precision_of(const Case& c) { return static_cast<Precision>(c[precision]); }
    static Type storage_type(const Case& c);
    static Type compute_type(const Case& c);

    /// The releases that the contract describes, to tell a user whose source differs. May be empty.
    [[nodiscard]] virtual std::string_view written_for() const { return {}; }
    /// What to add to a message about a source that the contract does not fit.
    [[nodiscard]] std::string advice() const;

    /// Whether the domain has this combination of options.
    [[nodiscard]] virtual bool offers(const Case& variant, Domain domain) const = 0;
    /// Maps variants that compile the same lines to one of them.
    [[nodiscard]] virtual Case structure(const Case& variant) const { return variant; }
    /// Draws the parameters of a case whose options are already set. A draw that is not admitted, or whose features
    /// give another variant, is repeated.
    virtual void generate(Case& c, Draw& draw) const = 0;
    /// Sets the features. It sees any parameters within their ranges, admitted or not.
    virtual void derive(Case& c) const = 0;
    /// Whether the domain has this case, given that it offers the variant.
    [[nodiscard]] virtual bool admits(const Case& c, Domain domain) const = 0;

    /// Whether the maxima of the parameters are sizes that the host really sends, all at once if memory allows.
    [[nodiscard]] virtual bool declares_size_limits() const { return false; }

    [[nodiscard]] virtual Problem problem(const Case& c) const = 0;
    /// Depends on the options alone.
    [[nodiscard]] virtual Program program(const Case& variant) const = 0;

    /// Sets the features of `c`, and says whether it lies in the domain.
    bool complete(Case& c, Domain domain) const;
    [[nodiscard]] Case variant_of(const Case& c) const;
    /// Every variant of the domain, simplest first. A contract with too many may return a sample.
    [[nodiscard]] virtual std::vector<Case> variants(Domain domain) const;

    /// The maximum of a parameter that declares none.
    static constexpr Index default_limit = 1 << 20;

protected:
    /// An integer that shrinks toward `low`, or toward 0 if it may be negative.
    Field parameter(std::string name, Index low, Index high = default_limit);
    /// A parameter with named values, simplest first.
    Field choice(std::string name, std::vector<std::string> labels);
    /// A parameter with these values, simplest first.
    Field choice_of(std::string name, std::vector<Index> values);
    /// A small whole number that describes the kernel's structure at this shape. Findings are grouped by features.
    Field feature(std::string name, Index high = 1);
    /// A derived size, such as the output's height. Baselines may use it, but findings are not grouped by it.
    Field quantity(std::string name);
    /// Makes a choice or feature part of the variant.
    Field option(Field field);
    /// Lets case lines leave a parameter out.
    Field defaulting(Field field, Index fallback);

private:
    Field add_field(FieldInfo info);

    std::string name_;
    std::shared_ptr<const Source> source_;
    std::vector<FieldInfo> fields_;
};

/// The contract of one entry point. `ContractFor` supplies the three `evaluate` functions from one template.
class KernelContract : public Contract {
public:
    using Contract::Contract;

    [[nodiscard]] const KernelContract* get_kernel() const final { return this; }

    /// Appends the operands that the host computes from the logical inputs, such as packed weights.
    virtual void prepare(const Case& /*c*/, Operands& /*operands*/) const {}
    [[nodiscard]] virtual Launch launch(const Case& c) const = 0;

    [[nodiscard]] virtual Results<double> evaluate(const Case& c, const Evaluation<double>& in) const = 0;
    [[nodiscard]] virtual Results<Tracked<double>> evaluate(const Case& c,
                                                            const Evaluation<Tracked<double>>& in) const = 0;
    [[nodiscard]] virtual Results<Tracked<long double>> evaluate(const Case& c,
                                                                 const Evaluation<Tracked<long double>>& in) const = 0;
};

/// `Self` has `template <class S> Results<S> reference(const Case&, const Evaluation<S>&) const`.
template <class Self, class Base = KernelContract>
class ContractFor : public Base {  // NOLINT(bugprone-crtp-constructor-accessibility): it inherits them
public:
    using Base::Base;

    [[nodiscard]] Results<double> evaluate(const Case& c, const Evaluation<double>& in) const final {
        return self().reference(c, in);
    }
    [[nodiscard]] Results<Tracked<double>> evaluate(const Case& c, const Evaluation<Tracked<double>>& in) const final {
        return self().reference(c, in);
    }
    [[nodiscard]] Results<Tracked<long double>> evaluate(const Case& c,
                                                         const Evaluation<Tracked<long double>>& in) const final {
        return self().reference(c, in);
    }

private:
    [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }
};

using Contracts = std::vector<std::shared_ptr<const Contract>>;

}  // namespace clvet
