#pragma once

#include <filesystem>
#include <string>

namespace clvet {

class OpenClLayer;

/// Makes the ICD loader, when it starts, send its calls through clvet's dispatch table. Returns why it cannot; empty on
/// success.
std::string install_layer_library(const std::filesystem::path& layer_library);

/// Sets the object that receives the intercepted calls. While it is null, they pass through unchanged.
void set_active_layer(OpenClLayer* layer);

}  // namespace clvet
