// The interface between the engine and the native part of the built-in functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "harness/simulator/builtin_abi.h"
#include "harness/simulator/engine.hpp"

namespace clvet::simulator {

// A pointer as kernels see it: an object's tag and an offset, to which byte counts may be added.
using DevicePointer = std::uint64_t;

// An image argument is the host address of one of these. A sampler is its CLK_* bits, converted to a pointer.
struct ImageHandle {
    ImageDescriptor descriptor;
    DevicePointer data = 0;
};

struct CollectiveLane {
    bool is_active = false;
    std::uint64_t value = 0;
    std::uint64_t operand = 0;
    std::uint64_t result = 0;
    const char* undefined_behaviour = nullptr;  // If set, it is reported for this lane.
};

// An argument of printf after the default promotions. The bytes are those of its OpenCL C type.
struct PrintfArgument {
    alignas(8) std::array<std::byte, 128> bytes;
    std::uint64_t size;
};

// ---- Defined by the engine, for __clvet_native_ helpers. They apply to the current work-item and source line.

// Accesses with all checks but that of alignment.
void read_memory(DevicePointer pointer, void* destination, std::size_t size);
void write_memory(DevicePointer pointer, const void* source, std::size_t size);
std::string read_string(DevicePointer pointer);
// `description` continues "work-item (0, 0, 0) ...", as in "calls mul24 with 16777216, which exceeds 24 bits".
// `object` is a pointer into the argument concerned, or 0.
void report_undefined_behaviour(std::string_view description, DevicePointer object = 0);
void report_image_out_of_bounds(const ImageHandle& image, AccessKind kind, std::array<std::int64_t, 3> coordinates);

// ---- Defined by the built-ins. None of them throws.

namespace builtins {

// The bitcode module that defines the function with this mangled name; empty if there is none. The engine loads the
// module lazily for each kernel that needs it, at a cost in proportion to its number of functions.
std::string_view find_bitcode(std::string_view symbol);
// The address of a native helper; null if there is none.
void* find_native_helper(std::string_view symbol);
// Declarations that precede each program, for the functions that -fdeclare-opencl-builtins lacks.
std::string_view get_declarations();
// `lanes` is indexed by sub-group local id, or by linear local id for CLVET_SCOPE_WORK_GROUP.
void evaluate_collective(std::uint32_t operation, std::span<CollectiveLane> lanes);
// Appends to `output`, and returns what printf returns.
int format_printf(std::string_view format, std::span<const PrintfArgument> arguments, std::string& output);

}  // namespace builtins
}  // namespace clvet::simulator
