#include "harness/simulator/runtime/shadow_memory.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <ranges>

namespace clvet::simulator {
namespace {

const PageSnapshot& get_final_snapshot(const SavedPage& page) {
    return page.result.data.empty() ? page.original : page.result;
}

std::uint64_t count_initialised(const PageSnapshot& snapshot) {
    const std::uint64_t count = std::ranges::count(snapshot.states, initialised_byte);
    return snapshot.states.size() == 1 ? count * snapshot.data.size() : count;
}

bool have_page_conflict(std::span<const ShadowPage* const> pages, bool (*has_write)(std::uint32_t cell)) {
    enum class Use : std::uint8_t { none, read, write };
    std::array<Use, page_size> uses{};
    const unsigned shift = std::ranges::min(pages, {}, &ShadowPage::granule_shift)->granule_shift;
    for (const ShadowPage* page : pages) {
        for (std::uint64_t granule = 0; granule << shift < page->size; ++granule) {
            const std::uint32_t cell = page->cells[granule >> (page->granule_shift - shift)];
            if (cell == 0) {
                continue;
            }
            const Use use = has_write(cell) ? Use::write : Use::read;
            if (uses[granule] != Use::none && std::max(use, uses[granule]) == Use::write) {
                return true;
            }
            uses[granule] = use;
        }
    }
    return false;
}

}  // namespace

void ShadowPage::refine_granules(std::uint64_t access_offset, std::uint64_t access_size) {
    const unsigned shift = std::countr_zero(access_offset | access_size | (granule_mask + 1));
    std::vector<std::uint32_t> refined(((size - 1) >> shift) + 1);
    for (std::size_t index = 0; !cells.empty() && index < refined.size(); ++index) {
        refined[index] = cells[index >> (granule_shift - shift)];
    }
    cells = std::move(refined);
    granule_shift = shift;
    granule_mask = (1ULL << shift) - 1;
}

ShadowMemory::ShadowMemory(MemoryState* memory, std::uint64_t size)
    : memory_(memory), size_(size), page_table_(allocate_zeroed<ShadowPage*>(size / page_size + 1)) {}

ShadowMemory ShadowMemory::share_with_thread() const {
    ShadowMemory shadow(memory_, size_);
    shadow.saved_pages_ = saved_pages_;
    return shadow;
}

bool ShadowMemory::have_conflict(std::span<const ShadowMemory* const> shadows, bool (*has_write)(std::uint32_t cell)) {
    std::vector<const ShadowPage*> pages;
    for (const std::uint64_t index : shadows.front()->saved_pages_->by_index | std::views::keys) {
        pages.clear();
        for (const ShadowMemory* shadow : shadows) {
            if (const ShadowPage* page = shadow->page_table_.get()[index]; page != nullptr && !page->cells.empty()) {
                pages.push_back(page);
            }
        }
        if (pages.size() > 1 && have_page_conflict(pages, has_write)) {
            return true;
        }
    }
    return false;
}

void ShadowMemory::save_page(ShadowPage& page) {
    page.is_saved = true;
    if (memory_ == nullptr) {
        return;
    }
    // No thread writes a page before it has passed this lock, so the first one sees the original content.
    const std::scoped_lock lock(saved_pages_->mutex);
    const auto [entry, is_new] = saved_pages_->by_index.try_emplace(page.offset / page_size);
    if (is_new) {
        entry->second.offset = page.offset;
        entry->second.size = page.size;
        entry->second.original = take_snapshot(entry->second);
    }
}

ShadowPage& ShadowMemory::create_page(std::uint64_t index) {
    ShadowPage& page = *pages_.emplace_back(std::make_unique<ShadowPage>());
    page.offset = index * page_size;
    page.size = std::min(page_size, size_ - page.offset);
    page_table_.get()[index] = &page;
    return page;
}

PageSnapshot ShadowMemory::take_snapshot(const SavedPage& page) const {
    const std::byte* data = memory_->data + page.offset;
    if (!memory_->states) {
        return {{data, data + page.size}, {initialised_byte}};
    }
    const std::uint8_t* states = memory_->states.get() + page.offset;
    const bool are_equal = std::memcmp(states, states + 1, page.size - 1) == 0;
    return {{data, data + page.size}, {states, states + (are_equal ? 1 : page.size)}};
}

void ShadowMemory::restore_snapshot(const SavedPage& page, const PageSnapshot& snapshot) {
    std::ranges::copy(snapshot.data, memory_->data + page.offset);
    if (memory_->states && snapshot.states.size() == 1) {
        std::memset(memory_->states.get() + page.offset, snapshot.states.front(), page.size);
    } else if (memory_->states) {
        std::ranges::copy(snapshot.states, memory_->states.get() + page.offset);
    }
}

void ShadowMemory::clear_cells() {
    for (const auto& page : pages_) {
        page->cells = std::vector<std::uint32_t>();
        page->granule_mask = page_size - 1;
    }
}

void ShadowMemory::save_results() {
    for (SavedPage& page : saved_pages_->by_index | std::views::values) {
        page.result = take_snapshot(page);
    }
}

void ShadowMemory::restore_originals() {
    for (SavedPage& page : saved_pages_->by_index | std::views::values) {
        restore_snapshot(page, page.original);
    }
}

void ShadowMemory::restore_results() {
    for (SavedPage& page : saved_pages_->by_index | std::views::values) {
        restore_snapshot(page, get_final_snapshot(page));
    }
}

bool ShadowMemory::label_differences(std::uint8_t label) {
    bool has_differences = false;
    for (SavedPage& page : saved_pages_->by_index | std::views::values) {
        const std::vector<std::byte>& expected = get_final_snapshot(page).data;
        if (std::memcmp(expected.data(), memory_->data + page.offset, page.size) == 0) {
            continue;
        }
        has_differences = true;
        page.taint_labels.resize(page.size);
        for (std::uint64_t index = 0; index < page.size; ++index) {
            if (expected[index] != memory_->data[page.offset + index]) {
                page.taint_labels[index] = label;
            }
        }
    }
    return has_differences;
}

void ShadowMemory::commit(std::span<const Finding> origins) {
    if (memory_ == nullptr) {
        return;
    }
    std::vector<std::uint8_t> taint_states(origins.size());
    for (SavedPage& page : saved_pages_->by_index | std::views::values) {
        for (std::size_t index = 0; index < page.taint_labels.size(); ++index) {
            if (const std::uint8_t label = page.taint_labels[index]; label != 0) {
                std::uint8_t& state = taint_states[label - 1];
                state = state != 0 ? state : memory_->get_taint_state(origins[label - 1]);
                memory_->get_states()[page.offset + index] = state;
            }
        }
        if (memory_->states) {
            memory_->initialised_count += count_initialised(take_snapshot(page)) - count_initialised(page.original);
        }
    }
    memory_->free_states_if_initialised();
}

}  // namespace clvet::simulator
