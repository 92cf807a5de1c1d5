#include "properties/caffe/family.hpp"

#include "embedded/fft.hpp"
#include "properties/caffe/host.hpp"

namespace clvet::caffe {
namespace {

/// Keeps the program from being empty when the FFT is configured out. Any launch must succeed.
class PhonyContract : public ContractFor<PhonyContract, CaffeContract> {
public:
    explicit PhonyContract(std::shared_ptr<const Source> source) : ContractFor("fft_phony", std::move(source), false) {
        declare_local_size(1);
    }

    [[nodiscard]] Problem problem(const Case& /*k*/) const override { return {}; }
    [[nodiscard]] Launch launch(const Case& k) const override { return make_launch(k, {}); }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*k*/, const Evaluation<S>& /*in*/) const {
        return {};
    }

protected:
    void draw_shape(Case& k, Draw& draw, bool /*in_host_domain*/) const override { k[items] = draw.sized(1, 64); }
    [[nodiscard]] Shape get_global_size(const Case& k) const override { return {k[items]}; }

private:
    Field items = parameter("items", 1);
};

Contracts make_kernel_contracts(const std::shared_ptr<const Source>& source) {
    Contracts kernels{std::make_shared<PhonyContract>(source)};
    for (const auto table : {make_copy_contracts, make_product_contracts, make_channel_major_contracts}) {
        std::ranges::move(table(source), std::back_inserter(kernels));
    }
    return kernels;
}

Contracts make_all_contracts(const std::shared_ptr<const Source>& source) {
    Contracts contracts = make_kernel_contracts(source);
    std::ranges::move(make_convolution_contracts(source, contracts), std::back_inserter(contracts));
    return contracts;
}

}  // namespace

Family make_fft_family() {
    Family family{"src/caffe/greentea/cl_kernels/fft.cl", embedded::fft, {}, make_all_contracts};
    for (const auto& kernel : make_kernel_contracts(std::make_shared<Source>())) {
        family.entry_points.push_back(kernel->name());
    }
    return family;
}

}  // namespace clvet::caffe
