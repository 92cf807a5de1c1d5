#include "harness/device/guarded_block.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <new>

namespace clvet {
namespace {

constexpr std::byte poison{0xFF};

/// A fixed table, because a signal handler reads it.
std::array<std::atomic<GuardedBlock*>, 1024> live_blocks{};

std::byte* get_page_start(std::byte* address) {
    return address - reinterpret_cast<std::uintptr_t>(address) % GuardedBlock::get_page_size();
}

/// Maps new inaccessible pages at `address`, or anywhere if it is null.
void* map_protected_pages(std::byte* address, std::size_t size) {
    return mmap(address, size, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != nullptr ? MAP_FIXED : 0), -1, 0);
}

}  // namespace

std::size_t GuardedBlock::get_page_size() {
    static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    return size;
}

GuardedBlock::GuardedBlock(std::size_t size)
    : start_(static_cast<std::byte*>(map_protected_pages(nullptr, size + 2 * guard_bytes))), size_(size) {
    auto* const free_entry = std::ranges::find(live_blocks, nullptr, [](const auto& entry) { return entry.load(); });
    if (start_ == MAP_FAILED || free_entry == live_blocks.end() ||
        mprotect(start_ + guard_bytes, size_, PROT_READ | PROT_WRITE) != 0) {
        throw std::bad_alloc();
    }
    // Page faults are much of a large case's time.
    madvise(start_ + guard_bytes, size_, MADV_HUGEPAGE);
    *free_entry = this;
}

GuardedBlock::~GuardedBlock() {
    *std::ranges::find(live_blocks, this, [](const auto& entry) { return entry.load(); }) = nullptr;
    munmap(start_, size_ + 2 * guard_bytes);
}

bool GuardedBlock::unprotect_guard_page(std::byte* address) {
    if (address < start_ || address >= start_ + size_ + 2 * guard_bytes ||
        mprotect(get_page_start(address), get_page_size(), PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    std::fill_n(get_page_start(address), get_page_size(), poison);
    std::byte* expected = nullptr;
    accessed_address_.compare_exchange_strong(expected, address);
    return true;
}

std::optional<GuardedBlock::GuardAccess> GuardedBlock::take_guard_access() {
    std::byte* const address = accessed_address_.load();
    if (address == nullptr) {
        return std::nullopt;
    }
    accessed_address_ = nullptr;
    const bool is_write = std::ranges::any_of(std::span(get_page_start(address), get_page_size()),
                                              [](std::byte byte) { return byte != poison; });
    if (map_protected_pages(start_, guard_bytes) == MAP_FAILED ||
        map_protected_pages(start_ + guard_bytes + size_, guard_bytes) == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return GuardAccess{address, is_write};
}

void GuardedBlock::install_signal_handler() {
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int signal_number, siginfo_t* info, void* /*context*/) {
        for (const auto& entry : live_blocks) {
            GuardedBlock* const block = entry.load();
            if (block != nullptr && block->unprotect_guard_page(static_cast<std::byte*>(info->si_addr))) {
                return;
            }
        }
        std::signal(signal_number, SIG_DFL);
        std::raise(signal_number);
    };
    sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace clvet
