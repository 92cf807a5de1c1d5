// The interface between generated code and the runtime.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/simulator/builtin_abi.hpp"
#include "harness/simulator/engine.hpp"

namespace clvet::simulator {

// A pointer has its object's tag in the upper bits, so that an overrun into a neighbouring object is still out of
// bounds. Tag 0 is the null pointer. The variables of a kernel come next, and then its arguments.
using Tag = std::uint32_t;
inline constexpr unsigned tag_shift = 48;
inline constexpr Tag max_tag = 0xFFFE;

// An object starts in the middle of its tag's range, to leave room for negative offsets.
constexpr DevicePointer make_pointer(Tag tag) { return (DevicePointer{tag} << tag_shift) | (1ULL << (tag_shift - 1)); }
constexpr Tag get_tag(DevicePointer pointer) { return static_cast<Tag>(pointer >> tag_shift); }

// The state of a byte. In global memory, a greater value marks a byte that was computed from uninitialised memory.
inline constexpr std::uint8_t unwritten_byte = 0;
inline constexpr std::uint8_t initialised_byte = 1;

inline constexpr std::uint32_t max_type_alignment = 128;

// The last element is the value for a dimension that is out of range.
using DimensionValues = std::array<std::uint64_t, 4>;

struct WorkItemState {
    DimensionValues global_id{};
    DimensionValues local_id{};
    std::uint64_t global_linear_id = 0;
    std::uint64_t local_linear_id = 0;
    std::uint64_t sub_group_id = 0;
    std::uint64_t sub_group_local_id = 0;
    std::uint64_t sub_group_size = 0;
    // By tag, set by the kernel: the bytes of a private variable, then the state of each.
    std::byte** private_storage = nullptr;
    std::uint32_t native_site = 0;  // Of the current call to a native helper.
};

// An object that optimised code may read without calling the runtime. `size` is 0 for any other.
struct DirectRange {
    DevicePointer base = 0;
    std::uint64_t size = 0;
    const std::byte* data = nullptr;
};

struct KernelContext {
    DimensionValues group_id{};
    DimensionValues global_offset{};
    DimensionValues local_size{1, 1, 1, 1};
    DimensionValues enqueued_local_size{1, 1, 1, 1};
    DimensionValues global_size{1, 1, 1, 1};
    DimensionValues group_count{1, 1, 1, 1};
    std::uint64_t dimension_count = 0;
    std::uint64_t max_sub_group_size = 0;
    std::uint64_t sub_group_count = 0;
    std::uint64_t enqueued_sub_group_count = 0;
    std::int64_t remaining_steps = 0;             // Decremented by each loop iteration. Below 0, it calls the runtime.
    const std::uint8_t* fill_patterns = nullptr;  // By tag: what an uninitialised byte reads as.
    const DirectRange* direct_ranges = nullptr;   // By tag.
    std::uint64_t* counters = nullptr;            // Of coverage.
};

// Runs one work-item.
using KernelFunction = void (*)(KernelContext* context, WorkItemState* item, const std::byte* arguments);

// The runtime's entry points. Each takes the KernelContext and the index of a Site, and then what is listed.
namespace hooks {
// These two also exist with the suffixes _1, _2, _4, _8 and _16, for accesses of that size.
inline constexpr std::string_view read = "__clvet_read";      // pointer; returns the address of the value
inline constexpr std::string_view write = "__clvet_write";    // pointer, address of the value
inline constexpr std::string_view atomic = "__clvet_atomic";  // pointer; returns the address to operate on
inline constexpr std::string_view uninitialised = "__clvet_uninitialised";  // pointer to a private variable
inline constexpr std::string_view step = "__clvet_step";
inline constexpr std::string_view reconverge = "__clvet_reconverge";
inline constexpr std::string_view barrier = "__clvet_barrier";            // scope, fence flags
inline constexpr std::string_view fence = "__clvet_fence";                // fence flags
inline constexpr std::string_view collective = "__clvet_run_collective";  // scope, operation, value, operand
inline constexpr std::string_view cast = "__clvet_cast";                  // pointer, address space; returns it or null
inline constexpr std::string_view print = "__clvet_print";                // format, PrintfArgument array, its length
}  // namespace hooks

// The address of a hook; null for any other symbol.
void* find_hook(std::string_view symbol);

// An instruction that calls the runtime.
struct Site {
    std::uint32_t size = 0;                  // Of an access, in bytes.
    std::uint32_t alignment = 1;             // Required of the pointer minus component_offset.
    std::uint32_t component_offset = 0;      // For an access to components of a vector: their offset in it.
    std::uint32_t other_component_size = 0;  // The rest of that vector, which must be in bounds too.
    std::uint32_t order = 0;                 // Work-items reconverge if those at the lowest order run first.
    std::uint32_t file_index = 0;
    std::uint32_t line = 0;
    Tag tag = 0;  // The only object that the pointer can be derived from, or 0.
    bool is_atomic_read = false;
    bool is_atomic_store = false;
    bool is_release = false;
};

struct VariableDescription {
    std::string name;
    AddressSpace address_space = AddressSpace::private_memory;
    std::uint64_t size = 0;
    std::uint64_t element_size = 1;
    std::string initial_bytes;  // In global and constant memory.
};

struct ArgumentDescription {
    std::uint64_t offset = 0;  // In the block of arguments.
    std::uint64_t element_size = 1;
    std::uint64_t local_alignment = 1;
    bool may_be_written = false;
};

// What the runtime needs to know about a kernel's code. It is the same at every level of optimisation.
struct KernelDescription {
    std::vector<VariableDescription> variables;
    std::vector<ArgumentDescription> arguments;
    std::vector<Site> sites;
    std::vector<SourceLocation> files;  // Without lines.
    std::uint64_t counter_count = 0;
    std::uint64_t argument_block_size = 0;
    std::uint64_t stack_size = 0;  // An upper bound for the kernel's own frame.
    bool may_wait = false;         // Whether it has a barrier or a collective.
    bool may_spin = false;         // Whether it has an atomic operation in a loop.
    bool requests_flush_to_zero = false;
    bool uses_double = false;

    [[nodiscard]] Tag get_argument_tag(std::size_t index) const {
        return static_cast<Tag>(1 + variables.size() + index);
    }
};

}  // namespace clvet::simulator
