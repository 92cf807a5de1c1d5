#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "harness/simulator/kernel_abi.hpp"

namespace clvet::simulator {

struct FreeDeleter {
    void operator()(void* pointer) const { std::free(pointer); }
};

template <typename Element>
using ZeroedArray = std::unique_ptr<Element, FreeDeleter>;

// Unlike a vector, this commits no memory for the pages of a large array that are never written.
template <typename Element>
ZeroedArray<Element> allocate_zeroed(std::size_t count) {
    ZeroedArray<Element> array(static_cast<Element*>(std::calloc(count + 1, sizeof(Element))));
    if (!array) {
        throw std::bad_alloc();
    }
    return array;
}

struct MemoryState {
    ZeroedArray<std::byte> allocation;
    std::byte* data = nullptr;
    std::uint64_t size = 0;
    std::uint64_t initialised_count = 0;
    // The state of each byte. Null as long as all of them are unwritten, or all are initialised.
    ZeroedArray<std::uint8_t> states;
    // What the states above initialised_byte stand for.
    std::vector<Finding> taint_origins;

    [[nodiscard]] bool is_initialised() const { return initialised_count == size; }
    [[nodiscard]] const Finding& get_taint_origin(std::uint8_t state) const {
        return taint_origins[state - initialised_byte - 1];
    }

    // Allocates `states` if it is null.
    std::uint8_t* get_states();
    void free_states_if_initialised();
    // The state of a byte that was computed from the uninitialised memory that `origin` describes.
    std::uint8_t get_taint_state(const Finding& origin);
};

}  // namespace clvet::simulator
