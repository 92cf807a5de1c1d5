#pragma once

// The only header that configures OpenCL's C++ bindings. Version 1.2 is all that the kernels need.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <span>
#include <string>
#include <vector>

#include "harness/contract/launch_record.hpp"
#include "harness/device/device.hpp"
#include "harness/device/workarounds.hpp"

namespace clvet {

/// Makes the ICD loader load this driver alone, and lists its devices. Call it before any other OpenCL function.
std::vector<cl::Device> load_driver(const std::string& library, std::span<const EnvironmentVariable> environment = {});

/// Loads the device's driver. Unless `use_driver_defaults` is set, it is tuned for testing kernels rather than itself.
cl::Device open_device(const Device& device, bool use_driver_defaults);

/// Enqueues the record's NDRange of a kernel whose arguments are set.
void enqueue_launch(const cl::CommandQueue& queue, const cl::Kernel& kernel, const LaunchRecord& record);

cl::ImageFormat get_image_format(PixelFormat pixel);
/// The format of a recorded image.
cl::ImageFormat get_image_format(const ArgumentRecord& image);

/// "clBuildProgram failed with CL_OUT_OF_RESOURCES (-5)".
std::string describe_error(const cl::Error& error);

}  // namespace clvet
