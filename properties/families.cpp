#include "properties/families.hpp"

#include "properties/caffe/family.hpp"
#include "properties/clblast/engine.hpp"
#include "properties/mnn/engine.hpp"
#include "properties/mnn/families.hpp"

namespace clvet {

std::vector<Family> list_built_in_families() {
    return {mnn::make_depthwise_family(), mnn::make_transpose_family(), mnn::make_gemv_family(),
            mnn::make_gemm_family(), caffe::make_fft_family()};
}

std::vector<HostEngine> list_host_engines() { return {mnn::make_engine(), clblast::make_engine()}; }

}  // namespace clvet
