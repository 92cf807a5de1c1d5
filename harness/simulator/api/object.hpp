// Handles, reference counts, and the one lock that protects all objects.
#pragma once

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/simulator/api/error.hpp"

namespace clvet::simulator::api {

/// Holds the API lock for one call. On exit it runs the deferred callbacks.
class ApiLock {
public:
    ApiLock();
    ApiLock(const ApiLock&) = delete;
    ApiLock& operator=(const ApiLock&) = delete;
    ~ApiLock();
};

/// Lets other threads call the API. No object may be touched or destroyed in its scope.
class ApiUnlock {
public:
    ApiUnlock();
    ApiUnlock(const ApiUnlock&) = delete;
    ApiUnlock& operator=(const ApiUnlock&) = delete;
    ~ApiUnlock();
};

/// Runs a callback of the host before the current call returns, without the lock, since it may call the API.
/// What it captures is destroyed under the lock.
void defer_callback(std::function<void()> callback);

/// Blocks until `predicate` holds, releasing the lock meanwhile. It is evaluated again after notify_waiters.
void wait_until(const std::function<bool()>& predicate);
void notify_waiters();

struct HandleSlot;

/// An object lives while the host or another object references it, and its handle is valid for that long.
/// A derived class declares Handle, type_name, and invalid_handle_error.
class Object : public std::enable_shared_from_this<Object> {
public:
    Object();
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object();

    /// Null unless `handle` belongs to a live object. Any pointer value is safe.
    static Object* find(const void* handle);

    [[nodiscard]] void* get_slot() const { return slot_; }
    /// Counts only the host's references.
    [[nodiscard]] cl_uint get_reference_count() const { return reference_count_; }
    void retain();
    void release();

    /// The callbacks run in reverse order of addition.
    void add_destructor_callback(std::function<void()> callback);

private:
    HandleSlot* slot_;
    cl_uint reference_count_ = 0;
    std::shared_ptr<Object> host_reference_;
    std::vector<std::function<void()>> destructor_callbacks_;
};

template <class Type>
Type::Handle get_handle(const Type& object) {
    return static_cast<Type::Handle>(object.get_slot());
}

template <class Type>
Type::Handle get_handle(const std::shared_ptr<Type>& object) {
    return object ? get_handle(*object) : nullptr;
}

template <class Type>
std::shared_ptr<Type> share_object(Type& object) {
    return std::static_pointer_cast<Type>(object.shared_from_this());
}

/// Gives the host a reference.
template <class Type>
Type::Handle publish_object(const std::shared_ptr<Type>& object) {
    object->retain();
    return get_handle(*object);
}

[[noreturn]] void throw_invalid_handle(const void* handle, std::string_view type_name, cl_int code);

template <class Type>
Type& resolve_handle(typename Type::Handle handle, cl_int code = Type::invalid_handle_error) {
    auto* object = dynamic_cast<Type*>(Object::find(handle));
    if (object == nullptr) [[unlikely]] {
        throw_invalid_handle(handle, Type::type_name, code);
    }
    return *object;
}

template <class Type>
void retain_object(Type& object) {
    object.retain();
}

template <class Type>
void release_object(Type& object) {
    require(object.get_reference_count() > 0, Type::invalid_handle_error,
            "the {} was released more often than it was retained", Type::type_name);
    object.release();
}

template <class Type>
void set_destructor_callback(Type& object, void(CL_CALLBACK* callback)(typename Type::Handle, void*), void* user_data) {
    require_non_null(callback, "pfn_notify");
    object.add_destructor_callback([=, handle = get_handle(object)] { callback(handle, user_data); });
}

/// A singleton that is never destroyed, since hosts release objects from their own static destructors.
template <class Type>
Type& get_singleton() {
    static auto* const instance = new Type();
    return *instance;
}

}  // namespace clvet::simulator::api
