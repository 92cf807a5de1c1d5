#pragma once

#include <chrono>

namespace clvet {

/// Waits until every other thread of this process sleeps. Returns false if one still runs after `timeout`.
bool wait_for_idle_threads(std::chrono::seconds timeout);

}  // namespace clvet
