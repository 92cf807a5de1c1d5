// The program `clvet` with one built-in kernel: that of examples/matmul, under a C++ contract that states what its
// manifest does and draws the same cases. ci/bench compares the speeds of the two.
#include "embedded/matmul.hpp"
#include "harness/commands/cli.hpp"
#include "harness/support/text.hpp"
#include "reference/matmul.hpp"

namespace clvet {
namespace {

class MatrixProduct : public ContractFor<MatrixProduct> {
public:
    explicit MatrixProduct(std::shared_ptr<const Source> source) : ContractFor("matmul", std::move(source)) {}

    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return precision_of(variant) == Precision::fp32 || precision_of(variant) == Precision::fp64;
    }

    void generate(Case& c, Draw& draw) const override {
        double budget = draw.tiny() ? 1e4 : power_of_two(draw.model() ? 23 : 16 + 3 * int{draw.one_in(16)});
        const int long_slot = draw.one_of(std::array{m, n, k}).slot;
        for (int halvings = 0;; ++halvings) {
            for (const Field extent : {m, n, k}) {
                const int shift = extent.slot == long_slot ? std::max(2 * halvings - 16, halvings / 4) : halvings;
                c[extent] = draw_extent(draw, c[tile], fields()[extent.slot].high, shift);
            }
            if (static_cast<double>((c[m] + c[n]) * c[k] + c[m] * c[n] * (c[k] + 1)) <= budget) {
                return;
            }
            budget *= 1.2;
        }
    }

    void derive(Case& /*c*/) const override {}
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] bool declares_size_limits() const override { return true; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Type type = storage_type(c);
        return {.inputs = {{"a", {c[m], c[k]}, type, Role::signal, true}, {"b", {c[k], c[n]}, type, Role::weight}},
                .outputs = {{"c", {c[m], c[n]}, type, {"m", "n"}}},
                .terms = c[k],
                .accumulator = type};
    }

    [[nodiscard]] Program program(const Case& variant) const override {
        return {"matmul",
                format_text("-DREAL={} -DTILE={} -DRELU={}", get_traits(storage_type(variant)).name, variant[tile],
                            variant[relu]),
                ""};
    }

    [[nodiscard]] Launch launch(const Case& c) const override {
        const Type type = storage_type(c);
        return {.arguments = {integer("M", c[m]), integer("N", c[n]), integer("K", c[k]),
                              input("a", 0, type, Layout::dense({c[m], c[k]})),
                              input("b", 1, type, Layout::dense({c[k], c[n]})),
                              output("c", 0, type, Layout::dense({c[m], c[n]}))},
                .global = {c[n], c[m]},
                .local = {c[tile], c[tile]}};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return only(reference::apply_activation(reference::multiply_matrices(in.input(0), in.input(1), false, false),
                                                static_cast<reference::Activation>(c[relu]), in.problem.accumulator,
                                                in.arithmetic));
    }

private:
    static Index draw_extent(Draw& draw, Index tile_size, Index high, int halvings) {
        const Index limit =
            std::min(high, 1 + std::max((high - 1) / (Index{1} << static_cast<unsigned>(halvings)), 2 * tile_size));
        if (draw.one_in(16)) {
            return draw.one_in(2) ? 1 : limit;
        }
        const Index value = draw.around(tile_size, limit);
        return value > limit ? draw.between(1, limit) : value;
    }

    Field tile = option(choice_of("tile", {4, 8}));
    Field relu = option(choice_of("relu", {0, 1}));
    Field m = parameter("M", 1, 40);
    Field n = parameter("N", 1, 40);
    Field k = parameter("K", 1, 100);
};

Contracts make_contracts(const std::shared_ptr<const Source>& source) {
    return {std::make_shared<MatrixProduct>(source)};
}

}  // namespace
}  // namespace clvet

int main(int argc, char** argv) {
    return clvet::run_cli(argc, argv, {{"matmul.cl", clvet::embedded::matmul, {"matmul"}, clvet::make_contracts}});
}
