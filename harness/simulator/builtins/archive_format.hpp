// The layout of the embedded library. It is searched in place, so loading the simulator neither reads nor relocates it.
#pragma once

#include <cstdint>

namespace clvet::simulator::builtins {

/// Bytes of an archive, counted from its start.
struct ArchiveRange {
    std::uint32_t offset;
    std::uint32_t size;
};

/// An archive holds one family of built-in functions. It starts with the number of its entries as a std::uint32_t.
/// The entries follow, sorted by symbol, and then the bytes to which they refer.
struct ArchiveEntry {
    ArchiveRange symbol;
    ArchiveRange bitcode;  ///< A module with all overloads of the symbol's function.
};

}  // namespace clvet::simulator::builtins
