// Calls CLBlast's routines. clvet compiles this file against the user's CLBlast.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>
#include <clblast_half.h>

#include <map>
#include <memory>

#include "harness/host/adapter/adapter.hpp"

namespace clvet::adapter {
namespace {

void require_success(cl_int status, const char* function_name) {
    if (status != CL_SUCCESS) {
        throw_engine_error(std::string(function_name) + " returned " + std::to_string(status));
    }
}

void require_success(clblast::StatusCode status, const char* function_name) {
    require_success(static_cast<cl_int>(status), function_name);
}

/// CLBlast caches its programs by context, so all calls share one.
struct Session {
    explicit Session(cl_device_id device) {
        cl_int status = CL_SUCCESS;
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
        require_success(status, "clCreateContext");
        queue = clCreateCommandQueue(context, device, 0, &status);
        require_success(status, "clCreateCommandQueue");
    }

    cl_context context;
    cl_command_queue queue;
};

/// One call, with a buffer for each of its tensors.
template <class Real>
class Routine {
public:
    Routine(const Call& call, Session& session, clblast::Precision precision)
        : call_(call), session_(session), precision_(precision) {
        for (const Tensor* tensor = call.tensors; tensor != call.tensors + call.tensor_count; ++tensor) {
            cl_int status = CL_SUCCESS;
            buffers_[tensor].reset(
                clCreateBuffer(session.context, CL_MEM_COPY_HOST_PTR, tensor->byte_count, tensor->data, &status));
            require_success(status, "clCreateBuffer");
        }
    }

    void run_operator() {
        const std::string_view name = call_.operator_name;
        if (name == "convolution") {
            require_success(run_convolution(), "Convgemm");
        } else {
            require_success(name == "gemm" ? run_gemm() : run_gemv(), call_.operator_name);
        }
        // The inputs are read too, so that clvet sees a write to one.
        for (const auto& [tensor, buffer] : buffers_) {
            require_success(clEnqueueReadBuffer(session_.queue, buffer.get(), CL_TRUE, 0, tensor->byte_count,
                                                tensor->data, 0, nullptr, nullptr),
                            "clEnqueueReadBuffer");
        }
    }

private:
    struct BufferDeleter {
        void operator()(cl_mem buffer) const { clReleaseMemObject(buffer); }
    };

    clblast::StatusCode run_gemm() {
        const std::size_t min_indirect_size = call_.get_label("method") == "direct" ? 1U << 20U : 1;
        require_success(clblast::OverrideParameters(call_.device, "GemmRoutine", precision_,
                                                    {{"XGEMM_MIN_INDIRECT_SIZE", min_indirect_size}}),
                        "OverrideParameters");
        return clblast::Gemm(get_layout(), get_transpose("transpose_a"), get_transpose("transpose_b"), get_size("m"),
                             get_size("n"), get_size("k"), get_factor("alpha"), get_buffer("a"), get_size("a_offset"),
                             get_size("a_stride"), get_buffer("b"), get_size("b_offset"), get_size("b_stride"),
                             get_factor("beta"), get_buffer("output"), get_size("output_offset"),
                             get_size("output_stride"), &session_.queue);
    }

    clblast::StatusCode run_gemv() {
        const auto shape = call_.get_tensor("a").template get_shape<std::size_t>();
        return clblast::Gemv(get_layout(), get_transpose("transpose_a"), shape[0], shape[1], get_factor("alpha"),
                             get_buffer("a"), get_size("a_offset"), get_size("a_stride"), get_buffer("b"),
                             get_size("b_offset"), get_size("b_stride"), get_factor("beta"), get_buffer("output"),
                             get_size("output_offset"), get_size("output_stride"), &session_.queue);
    }

    clblast::StatusCode run_convolution() {
        using clblast::KernelMode;
        return clblast::Convgemm<Real>(get_size("flip") != 0 ? KernelMode::kConvolution : KernelMode::kCrossCorrelation,
                                       get_size("channels"), get_size("h"), get_size("w"), get_size("filter_h"),
                                       get_size("filter_w"), get_size("pad_h"), get_size("pad_w"), get_size("stride_h"),
                                       get_size("stride_w"), get_size("dilation_h"), get_size("dilation_w"),
                                       get_size("filters"), get_size("batch"), get_buffer("input"),
                                       get_size("input_offset"), get_buffer("filter"), get_size("filter_offset"),
                                       get_buffer("output"), get_size("output_offset"), &session_.queue);
    }

    [[nodiscard]] cl_mem get_buffer(std::string_view name) const { return buffers_.at(&call_.get_tensor(name)).get(); }
    [[nodiscard]] std::size_t get_size(std::string_view name) const { return call_.get_integer<std::size_t>(name); }
    [[nodiscard]] Real get_factor(std::string_view name) const {
        const auto factor = call_.get_integer<float>(name);
        if constexpr (std::is_same_v<Real, cl_half>) {
            return FloatToHalf(factor);
        } else {
            return factor;
        }
    }
    [[nodiscard]] clblast::Layout get_layout() const {
        return call_.get_label("layout") == "row_major" ? clblast::Layout::kRowMajor : clblast::Layout::kColMajor;
    }
    [[nodiscard]] clblast::Transpose get_transpose(std::string_view name) const {
        return get_size(name) != 0 ? clblast::Transpose::kYes : clblast::Transpose::kNo;
    }

    const Call& call_;
    Session& session_;
    clblast::Precision precision_;
    std::map<const Tensor*, std::unique_ptr<std::remove_pointer_t<cl_mem>, BufferDeleter>> buffers_;
};

}  // namespace

void run_operator(const Call& call) {
    static Session session(call.device);
    const std::string_view precision = call.get_label("precision");
    if (precision == "fp16") {
        Routine<cl_half>(call, session, clblast::Precision::kHalf).run_operator();
    } else if (precision == "fp32") {
        Routine<float>(call, session, clblast::Precision::kSingle).run_operator();
    } else {
        Routine<double>(call, session, clblast::Precision::kDouble).run_operator();
    }
}

}  // namespace clvet::adapter
