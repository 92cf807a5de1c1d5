#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

namespace clvet {

/// Whole pages between two guard regions. An access to a guard is recorded, and its page is then unprotected and filled
/// with poison, so that the kernel continues and its values can still be compared.
class GuardedBlock {
public:
    struct GuardAccess {
        const std::byte* address;
        bool is_write;
    };

    explicit GuardedBlock(std::size_t size);
    GuardedBlock(const GuardedBlock&) = delete;
    GuardedBlock& operator=(const GuardedBlock&) = delete;
    ~GuardedBlock();

    [[nodiscard]] std::span<std::byte> get_bytes() const { return {start_ + guard_bytes, size_}; }

    /// The first access to a guard since the last call. Protects the guards again.
    std::optional<GuardAccess> take_guard_access();

    /// Handles SIGSEGV. Compilers install handlers of their own, so call it after each build.
    static void install_signal_handler();
    static std::size_t get_page_size();

private:
    static constexpr std::size_t guard_bytes = std::size_t{16} << 20U;

    bool unprotect_guard_page(std::byte* address);

    std::byte* start_;
    std::size_t size_;
    std::atomic<std::byte*> accessed_address_ = nullptr;
};

}  // namespace clvet
