#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/simulator/api/entry.hpp"
#include "harness/simulator/engine.hpp"
#include "harness/simulator/profile.hpp"

namespace clvet::simulator::api {

struct Device final : Object {
    using Handle = cl_device_id;
    static constexpr std::string_view type_name = "device";
    static constexpr cl_int invalid_handle_error = CL_INVALID_DEVICE;

    explicit Device(Profile device_profile);

    Profile profile;
    CompilerTarget compiler_target;
};

struct Platform final : Object {
    using Handle = cl_platform_id;
    static constexpr std::string_view type_name = "platform";
    static constexpr cl_int invalid_handle_error = CL_INVALID_PLATFORM;

    Device default_device{load_profile_from_environment()};
    std::map<std::string, std::unique_ptr<Device>, std::less<>> profile_devices;
};

/// Throws ProfileError if the environment names a bad profile.
inline Platform& get_platform() { return get_singleton<Platform>(); }

/// The default device, if it has one of `types`.
Device& get_device_of_type(cl_device_type types);

/// In nanoseconds. The host and the device share this clock.
cl_ulong get_timestamp();

void get_platform_info(Platform& platform, cl_platform_info name, InfoOutput output);
void get_device_info(Device& device, cl_device_info name, InfoOutput output);

}  // namespace clvet::simulator::api
