// The interface between clvet and an engine's adapter. The user's compiler builds the adapter, so this is C++17, and
// only plain data crosses the boundary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// NOLINTNEXTLINE(bugprone-reserved-identifier): OpenCL's name, so that an adapter need not include its headers
struct _cl_device_id;

namespace clvet::adapter {

/// A field of the case, or an integer argument of the contract's launch.
struct Parameter {
    const char* name;
    std::int64_t value;
    const char* label;  ///< The value as a case line shows it.
};

/// A tensor in host memory. An output starts with canaries, or with the input that is added to.
struct Tensor {
    const char* name;
    const char* type_name;  ///< As OpenCL C spells it.
    bool is_output;
    std::size_t rank;
    const std::int64_t* extents;
    void* data;
    std::size_t byte_count;  ///< Of the whole allocation, which may have padding.

    template <class Extent = int>
    [[nodiscard]] std::vector<Extent> get_shape() const {
        return {extents, extents + rank};
    }
    template <class Element>
    [[nodiscard]] Element* get_elements() const {
        return static_cast<Element*>(data);
    }
    template <class Element>
    [[nodiscard]] std::vector<Element> copy_elements() const {
        return {get_elements<Element>(), get_elements<Element>() + (byte_count / sizeof(Element))};
    }
};

enum class Status : std::uint8_t { completed, engine_error, unsupported, cpu_fallback, adapter_error };

/// Ends a call with a status other than `completed`. Any other exception counts as an `engine_error`.
struct CallError : std::runtime_error {
    CallError(Status status, const std::string& message) : std::runtime_error(message), status(status) {}
    Status status;
};

/// The engine failed on a valid case, which is a finding.
[[noreturn]] inline void throw_engine_error(const std::string& message) {
    throw CallError(Status::engine_error, message);
}
/// This build or device lacks a feature, so the case is skipped. Skips are grouped by `message`.
[[noreturn]] inline void throw_unsupported(const std::string& message) {
    throw CallError(Status::unsupported, message);
}
/// The engine would compute the operator on its CPU, so the case is counted apart.
[[noreturn]] inline void throw_cpu_fallback() { throw CallError(Status::cpu_fallback, ""); }
/// The adapter and its contract disagree, which ends the run.
[[noreturn]] inline void throw_adapter_error(const std::string& message) {
    throw CallError(Status::adapter_error, message);
}

/// One case of one operator.
struct Call {
    const char* operator_name;
    /// The device to use. It is also the only one that OpenCL lists, whatever type the engine asks for.
    _cl_device_id* device;
    const Parameter* parameters;
    std::size_t parameter_count;
    const Tensor* tensors;
    std::size_t tensor_count;

    [[nodiscard]] const Parameter* find_parameter(std::string_view name) const {
        return find_named(parameters, parameter_count, name);
    }
    /// Null for an operand that the case omits.
    [[nodiscard]] const Tensor* find_tensor(std::string_view name) const {
        return find_named(tensors, tensor_count, name);
    }
    template <class Integer = int>
    [[nodiscard]] Integer get_integer(std::string_view name) const {
        return static_cast<Integer>(require_found(find_parameter(name), name).value);
    }
    [[nodiscard]] std::string_view get_label(std::string_view name) const {
        return require_found(find_parameter(name), name).label;
    }
    [[nodiscard]] const Tensor& get_tensor(std::string_view name) const {
        return require_found(find_tensor(name), name);
    }

private:
    template <class Item>
    static const Item* find_named(const Item* items, std::size_t count, std::string_view name) {
        for (std::size_t index = 0; index < count; ++index) {
            if (items[index].name == name) {
                return &items[index];
            }
        }
        return nullptr;
    }
    template <class Item>
    static const Item& require_found(const Item* item, std::string_view name) {
        if (item == nullptr) {
            throw_adapter_error("the call has no parameter or tensor '" + std::string(name) + "'");
        }
        return *item;
    }
};

/// Each adapter defines this function. It runs the operator through the engine's API, waits for it, and writes the
/// outputs. Its result must not depend on earlier calls, so it keeps no tuning results and no pooled memory.
void run_operator(const Call& call);

/// What an adapter's library exports. `message` stays valid until the next call.
using EntryFunction = Status (*)(const Call* call, const char** message);
inline constexpr const char* entry_function_name = "clvet_call_adapter";

}  // namespace clvet::adapter
