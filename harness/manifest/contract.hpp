#pragma once

#include "harness/manifest/evaluate.hpp"

namespace clvet::manifest {

/// A manifest as a contract. An error that shows only in some cases is an InputError when one of them is drawn.
class ManifestContract : public ContractFor<ManifestContract> {
public:
    ManifestContract(std::shared_ptr<const Manifest> description, std::shared_ptr<const Source> source);

    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override;
    void generate(Case& c, Draw& draw) const override;
    [[nodiscard]] std::vector<Case> variants(Domain domain) const override;
    [[nodiscard]] bool declares_size_limits() const override { return true; }
    void derive(Case& c) const override;
    [[nodiscard]] bool admits(const Case& c, Domain domain) const override;
    [[nodiscard]] Problem problem(const Case& c) const override;
    [[nodiscard]] Program program(const Case& variant) const override;
    void prepare(const Case& c, Operands& operands) const override;
    [[nodiscard]] Launch launch(const Case& c) const override;

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return evaluate_reference(*description_, c, in);
    }

    /// Why a case is outside the domain.
    struct ConstraintViolation {
        std::string_view place;
        std::string_view cause;
    };
    [[nodiscard]] std::optional<ConstraintViolation> find_violation(const Case& c, Domain domain) const;

private:
    void draw_parameter(Case& c, Draw& draw, int slot, int halvings) const;
    /// Draws parameters of failing constraints again, and returns whether all then hold.
    bool repair_constraints(Case& c, Draw& draw, int halvings) const;
    /// Makes the tensors that the case aliases start at one address, or else gives them separate buffers.
    void align_aliases(Case& c, Draw& draw) const;
    [[nodiscard]] bool has_empty_tensor(const Case& c) const;
    /// The elements that lie around and between those of the tensors.
    [[nodiscard]] double count_padding(const Case& c) const;
    /// The terms of one step.
    [[nodiscard]] double count_terms(const ReferenceStep& step, const Case& c) const;
    [[nodiscard]] const Constraint* find_failing_constraint(const Case& c, Domain domain) const;
    [[nodiscard]] std::optional<ConstraintViolation> find_size_violation(const Case& c) const;
    /// Roughly, the operations of the reference.
    [[nodiscard]] double estimate_work(const Case& c) const;

    std::shared_ptr<const Manifest> description_;
    std::vector<int> drawn_slots_;   ///< The slots of parameters that are not options: choices, then those with ranges.
    std::vector<int> layout_slots_;  ///< Of those, the ones that move elements and change no shape.
    std::array<bool, max_fields> needs_derived_{};  ///< By slot: its `tile` or `multiple` names a derived value.
    std::vector<const Array*> tensors_;             ///< Every array, and the memory of blocks and scratch.
    std::array<std::vector<Case>, domain_names.size()> sampled_variants_;
};

}  // namespace clvet::manifest
