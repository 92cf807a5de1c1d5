// What a launch records about memory that it may write.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "harness/simulator/runtime/memory_state.hpp"

namespace clvet::simulator {

inline constexpr std::uint64_t page_size = 4096;

// The contents of a page at one time.
struct PageSnapshot {
    std::vector<std::byte> data;
    std::vector<std::uint8_t> states;  // A single element if all are equal.
};

// A page that the launch has written.
struct SavedPage {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    PageSnapshot original;
    PageSnapshot result;
    std::vector<std::uint8_t> taint_labels;
};

// What one thread has accessed of a page.
struct ShadowPage {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    // The race detector's cell for each granule. A granule is as large as the accesses so far allow.
    std::vector<std::uint32_t> cells;
    std::uint64_t granule_mask = page_size - 1;  // The size of a granule, minus 1.
    unsigned granule_shift = 0;
    bool is_saved = false;

    // Makes the granules small enough for an access to cover whole ones.
    void refine_granules(std::uint64_t access_offset, std::uint64_t access_size);
};

// Pages are created on first use. With their snapshots, a launch can be undone and repeated.
class ShadowMemory {
public:
    // `memory` is null for local memory, which is not saved.
    ShadowMemory(MemoryState* memory, std::uint64_t size);
    // A shadow with cells of its own, and with the snapshots of this one.
    [[nodiscard]] ShadowMemory share_with_thread() const;
    // Whether one of the threads' `shadows` of a memory has a byte written that another has accessed.
    static bool have_conflict(std::span<const ShadowMemory* const> shadows, bool (*has_write)(std::uint32_t cell));

    [[nodiscard]] MemoryState* get_memory() const { return memory_; }

    ShadowPage& get_page(std::uint64_t offset) {
        ShadowPage* page = page_table_.get()[offset / page_size];
        return page != nullptr ? *page : create_page(offset / page_size);
    }

    void prepare_write(ShadowPage& page) {
        if (!page.is_saved) {
            save_page(page);
        }
    }

    void clear_cells();
    void save_results();
    void restore_originals();
    void restore_results();
    // Gives `label`, which is not 0, to the bytes that differ from the saved results. Returns whether there are any.
    bool label_differences(std::uint8_t label);
    // Updates the state of the memory. A byte with label n was computed from origins[n - 1].
    void commit(std::span<const Finding> origins);

private:
    struct SavedPages {
        std::mutex mutex;  // For save_page. The other functions run while there is one thread.
        std::map<std::uint64_t, SavedPage> by_index;
    };

    ShadowPage& create_page(std::uint64_t index);
    void save_page(ShadowPage& page);
    [[nodiscard]] PageSnapshot take_snapshot(const SavedPage& page) const;
    void restore_snapshot(const SavedPage& page, const PageSnapshot& snapshot);

    MemoryState* memory_;
    std::uint64_t size_;
    ZeroedArray<ShadowPage*> page_table_;
    std::vector<std::unique_ptr<ShadowPage>> pages_;
    std::shared_ptr<SavedPages> saved_pages_ = std::make_shared<SavedPages>();
};

}  // namespace clvet::simulator
