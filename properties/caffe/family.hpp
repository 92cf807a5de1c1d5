#pragma once

#include "harness/contract/family.hpp"

namespace clvet::caffe {

/// The kernels of Caffe's fft.cl, and the convolutions that chain them.
Family make_fft_family();

Contracts make_copy_contracts(const std::shared_ptr<const Source>& source);
Contracts make_product_contracts(const std::shared_ptr<const Source>& source);
Contracts make_channel_major_contracts(const std::shared_ptr<const Source>& source);
/// The pipelines over `kernels`, which must hold the copies and products.
Contracts make_convolution_contracts(const std::shared_ptr<const Source>& source, const Contracts& kernels);

}  // namespace clvet::caffe
