#include <algorithm>
#include <bitset>
#include <cstring>
#include <span>

#include "harness/simulator/runtime/memory_state.hpp"

namespace clvet::simulator {
namespace {

constexpr std::size_t state_count = 256;

std::uint64_t count_initialised(const std::uint8_t* states, std::uint64_t size) {
    return std::count(states, states + size, initialised_byte);
}

}  // namespace

std::uint8_t* MemoryState::get_states() {
    if (!states) {
        states = allocate_zeroed<std::uint8_t>(size);
        std::memset(states.get(), initialised_byte, initialised_count);
    }
    return states.get();
}

void MemoryState::free_states_if_initialised() {
    if (is_initialised()) {
        states.reset();
        taint_origins.clear();
    }
}

std::uint8_t MemoryState::get_taint_state(const Finding& origin) {
    auto match = std::ranges::find_if(taint_origins, [&](const Finding& other) {
        return other.access.location == origin.access.location && other.kernel == origin.kernel &&
               other.object == origin.object;
    });
    if (match == taint_origins.end()) {
        if (taint_origins.size() < state_count - initialised_byte - 1) {
            match = taint_origins.insert(match, origin);
        } else {
            // Reuse a state that no byte has any more, or else the last one.
            std::bitset<state_count> is_used;
            for (const std::uint8_t state : std::span(get_states(), size)) {
                is_used[state] = true;
            }
            match = taint_origins.begin();
            while (match + 1 != taint_origins.end() && is_used[match - taint_origins.begin() + initialised_byte + 1]) {
                ++match;
            }
        }
    }
    *match = origin;
    return static_cast<std::uint8_t>(match - taint_origins.begin() + initialised_byte + 1);
}

Memory::Memory(std::uint64_t size) : state_(std::make_unique<MemoryState>()) {
    if (size >= make_pointer(0)) {
        throw std::bad_alloc();
    }
    std::size_t capacity = size + max_type_alignment;
    state_->allocation = allocate_zeroed<std::byte>(capacity);
    void* data = state_->allocation.get();
    state_->data = static_cast<std::byte*>(std::align(max_type_alignment, size, data, capacity));
    state_->size = size;
}

Memory::Memory(void* host_data, std::uint64_t size) : state_(std::make_unique<MemoryState>()) {
    state_->data = static_cast<std::byte*>(host_data);
    state_->size = size;
    state_->initialised_count = size;
}

Memory::~Memory() = default;

std::byte* Memory::get_data() const { return state_->data; }
std::uint64_t Memory::get_size() const { return state_->size; }

void Memory::mark_initialised(std::uint64_t offset, std::uint64_t size) {
    if (size == state_->size) {
        state_->initialised_count = size;
    } else if (!state_->is_initialised()) {
        std::uint8_t* states = state_->get_states() + offset;
        state_->initialised_count += size - count_initialised(states, size);
        std::memset(states, initialised_byte, size);
    }
    state_->free_states_if_initialised();
}

void Memory::copy_from(const Memory& source, std::uint64_t source_offset, std::uint64_t offset, std::uint64_t size) {
    std::memmove(get_data() + offset, source.get_data() + source_offset, size);
    MemoryState& origin = source.get_state();
    if (origin.is_initialised()) {
        mark_initialised(offset, size);
        return;
    }
    std::uint8_t* states = state_->get_states() + offset;
    state_->initialised_count -= count_initialised(states, size);
    std::memmove(states, origin.get_states() + source_offset, size);
    state_->initialised_count += count_initialised(states, size);
    if (&source != this && !origin.taint_origins.empty()) {
        std::array<std::uint8_t, state_count> translated{unwritten_byte, initialised_byte};
        for (std::uint8_t& state : std::span(states, size)) {
            if (state > initialised_byte && translated[state] == 0) {
                translated[state] = state_->get_taint_state(origin.get_taint_origin(state));
            }
            state = translated[state];
        }
    }
    state_->free_states_if_initialised();
}

std::vector<std::array<std::uint64_t, 2>> Memory::find_uninitialised_runs(std::uint64_t offset,
                                                                          std::uint64_t size) const {
    std::vector<std::array<std::uint64_t, 2>> runs;
    if (state_->is_initialised()) {
        return runs;
    }
    const std::uint8_t* states = state_->get_states();
    for (std::uint64_t index = offset; index < offset + size; ++index) {
        if (states[index] == initialised_byte) {
            continue;
        }
        if (runs.empty() || runs.back()[0] + runs.back()[1] != index) {
            runs.push_back({index, 0});
        }
        ++runs.back()[1];
    }
    return runs;
}

std::vector<Finding> Memory::check_host_read(std::uint64_t offset, std::uint64_t size) const {
    std::vector<Finding> findings;
    if (state_->taint_origins.empty()) {
        return findings;
    }
    std::bitset<state_count> is_reported;
    for (const std::uint8_t state : std::span(state_->get_states() + offset, size)) {
        if (state > initialised_byte && !is_reported[state]) {
            is_reported[state] = true;
            findings.push_back(state_->get_taint_origin(state));
        }
    }
    return findings;
}

}  // namespace clvet::simulator
