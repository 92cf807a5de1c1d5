#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clvet {

/// A file of OpenCL C.
struct Source {
    std::filesystem::path path;  ///< As the user gave it, or the name of a built-in file.
    std::string text;            ///< With the included files inlined.
    bool built_in = false;
    std::string prelude{};  ///< The text of the files that the host prepends. It is part of the source hash.
    std::vector<std::filesystem::path> input_files{};  ///< The files that `text` and `prelude` were read from.
};

}  // namespace clvet
