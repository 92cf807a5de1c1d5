#include "harness/simulator/api/object.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <ranges>

#include "harness/simulator/api/entry.hpp"

namespace clvet::simulator::api {

/// What a handle points to. The loader reads `dispatch` before the driver can validate the handle, so a slot outlives
/// its object.
struct HandleSlot {
    const cl_icd_dispatch* dispatch = nullptr;
    Object* object = nullptr;
    HandleSlot* next_free = nullptr;
};

namespace {

class HandlePool {
public:
    HandleSlot* allocate(Object* object) {
        HandleSlot* slot = first_free_;
        if (free_count_ > quarantine_size) {
            first_free_ = slot->next_free;
            --free_count_;
        } else {
            if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
                std::vector<HandleSlot> block;
                block.reserve(quarantine_size << blocks_.size());
                blocks_.push_back(std::move(block));
            }
            slot = &blocks_.back().emplace_back();
        }
        *slot = {&get_dispatch_table(), object, nullptr};
        return slot;
    }

    void deallocate(HandleSlot* slot) {
        slot->object = nullptr;
        (last_free_ != nullptr ? last_free_->next_free : first_free_) = slot;
        last_free_ = slot;
        ++free_count_;
    }

    [[nodiscard]] const HandleSlot* find(const void* handle) const {
        for (const std::vector<HandleSlot>& block : blocks_) {
            const std::uintptr_t offset =
                reinterpret_cast<std::uintptr_t>(handle) - reinterpret_cast<std::uintptr_t>(block.data());
            if (offset < block.size() * sizeof(HandleSlot) && offset % sizeof(HandleSlot) == 0) {
                return static_cast<const HandleSlot*>(handle);
            }
        }
        return nullptr;
    }

private:
    /// A released handle is recognised until this many other objects have been destroyed.
    static constexpr std::size_t quarantine_size = 65536;

    std::vector<std::vector<HandleSlot>> blocks_;  // A block never grows beyond its first capacity.
    HandleSlot* first_free_ = nullptr;
    HandleSlot* last_free_ = nullptr;
    std::size_t free_count_ = 0;
};

using CallbackList = std::vector<std::function<void()>>;

struct LockState {
    std::mutex mutex;
    std::condition_variable_any condition;
    CallbackList deferred_callbacks;
};

thread_local CallbackList* running_callbacks = nullptr;

void run_deferred_callbacks(CallbackList& deferred) {
    if (running_callbacks != nullptr) {
        // A callback made this call. Its own callbacks run after it, so that a chain of them cannot overflow the stack.
        std::ranges::move(std::exchange(deferred, {}), std::back_inserter(*running_callbacks));
        return;
    }
    CallbackList nested;
    running_callbacks = &nested;
    while (!deferred.empty()) {
        {
            const CallbackList batch = std::exchange(deferred, {});
            const ApiUnlock unlock;
            for (const auto& callback : batch) {
                callback();
            }
        }
        std::ranges::move(std::exchange(nested, {}), std::back_inserter(deferred));
    }
    running_callbacks = nullptr;
}

}  // namespace

ApiLock::ApiLock() { get_singleton<LockState>().mutex.lock(); }

ApiLock::~ApiLock() {
    auto& state = get_singleton<LockState>();
    if (!state.deferred_callbacks.empty()) {
        run_deferred_callbacks(state.deferred_callbacks);
    }
    state.mutex.unlock();
}

ApiUnlock::ApiUnlock() { get_singleton<LockState>().mutex.unlock(); }

ApiUnlock::~ApiUnlock() { get_singleton<LockState>().mutex.lock(); }

void defer_callback(std::function<void()> callback) {
    get_singleton<LockState>().deferred_callbacks.push_back(std::move(callback));
}

void wait_until(const std::function<bool()>& predicate) {
    auto& state = get_singleton<LockState>();
    state.condition.wait(state.mutex, predicate);
}

void notify_waiters() { get_singleton<LockState>().condition.notify_all(); }

Object::Object() : slot_(get_singleton<HandlePool>().allocate(this)) {}

Object::~Object() {
    get_singleton<HandlePool>().deallocate(slot_);
    for (auto& callback : destructor_callbacks_ | std::views::reverse) {
        defer_callback(std::move(callback));
    }
}

Object* Object::find(const void* handle) {
    const HandleSlot* slot = get_singleton<HandlePool>().find(handle);
    return slot == nullptr ? nullptr : slot->object;
}

void Object::retain() {
    if (reference_count_++ == 0) {
        host_reference_ = shared_from_this();
    }
}

void Object::release() {
    if (--reference_count_ == 0) {
        // Moved out first, because this may destroy the object.
        const std::shared_ptr<Object> last_reference = std::move(host_reference_);
    }
}

void Object::add_destructor_callback(std::function<void()> callback) {
    destructor_callbacks_.push_back(std::move(callback));
}

void throw_invalid_handle(const void* handle, std::string_view type_name, cl_int code) {
    require(handle != nullptr, code, "the {} handle is NULL", type_name);
    const HandleSlot* slot = get_singleton<HandlePool>().find(handle);
    require(slot != nullptr, code, "the {} handle is not an object of this platform", type_name);
    require(slot->object != nullptr, code, "the {} handle refers to a released object", type_name);
    throw_error(code, "the {} handle refers to an object of another type", type_name);
}

}  // namespace clvet::simulator::api
