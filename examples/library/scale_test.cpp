#include "harness/run/gtest.hpp"
#include "harness/source/files.hpp"

namespace {

using namespace clvet;

class Scale : public ContractFor<Scale> {
public:
    explicit Scale(std::string text) : ContractFor("scale", std::make_shared<Source>("scale.cl", std::move(text))) {}

    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return precision_of(variant) == Precision::fp32;
    }
    void generate(Case& c, Draw& draw) const override { c[n] = draw.around(2, 100); }
    void derive(Case& c) const override { c[odd] = c[n] % 2; }
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        return {.inputs = {{"x", {c[n]}, Type::f32, Role::signal}, {"alpha", {1}, Type::f32, Role::weight}},
                .outputs = {{"y", {c[n]}, Type::f32, {"element"}}},
                .terms = 1};
    }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {"scale", "", ""}; }

    [[nodiscard]] Launch launch(const Case& c) const override {
        const Layout dense = Layout::dense({c[n]});
        return {.arguments = {integer("n", c[n]), scalar("alpha", 1, Type::f32), input("x", 0, Type::f32, dense),
                              output("y", 0, Type::f32, dense)},
                .global = {ceil_div(c[n], 2)},
                .local = {}};
    }

    /// `S` is double, or a scalar that also carries an error bound.
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*c*/, const Evaluation<S>& in) const {
        Tensor<S> y = in.input(0);
        const S alpha = in.input(1)[0];
        for (S& value : y.values) {
            value = alpha * value;
        }
        return only(std::move(y));
    }

private:
    Field n = parameter("n", 1);
    Field odd = feature("odd");
};

std::string kernel_text() { return read_text(SCALE_SOURCE, max_source_bytes); }

TEST(Scale, KeepsItsContract) { EXPECT_TRUE(holds(std::make_shared<Scale>(kernel_text()))); }

TEST(Scale, NeedsItsGuard) {
    std::string text = kernel_text();
    const std::string guard = "i + 1 < n";
    const Row row = check_contract(std::make_shared<Scale>(text.replace(text.find(guard), guard.size(), "true")));
    EXPECT_EQ(row.status(), Status::fail);
    EXPECT_TRUE(show(row).contains(" n=1 ")) << show(row);
}

}  // namespace
