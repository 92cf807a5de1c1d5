#pragma once

#include <string>
#include <string_view>

namespace clang {
class SourceManager;
}

namespace clvet::simulator {

// `source` with the files that its build included, between #line directives that keep every location as it was.
std::string inline_includes(const clang::SourceManager& sources, std::string_view source);

}  // namespace clvet::simulator
