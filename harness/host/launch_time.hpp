#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace clvet {

/// The duration, in nanoseconds, that an engine's tuner measures for a launch. Over the seeds, each kernel, each set
/// of build options and each local size is the shortest about equally often. The global size and the options that
/// two candidates share do not affect their order, so the winner stays the same while a case shrinks.
std::uint64_t draw_launch_time(std::uint32_t seed, std::string_view kernel_name, std::string_view build_options,
                               std::span<const std::size_t> local_size);

}  // namespace clvet
