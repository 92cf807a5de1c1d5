// Embeds the compiled library, and finds functions in it.
#include <algorithm>

#include "harness/simulator/builtin_abi.hpp"
#include "harness/simulator/builtins/archive_format.hpp"

// GCC 13 has no #embed. The assembler finds the file on the include path. A null byte follows the contents.
#define CLVET_EMBED(name, file)                                                                    \
    asm(".pushsection .rodata; .balign 4; " #name ": .incbin \"" file "\"; .byte 0; .popsection"); \
    extern "C" [[gnu::visibility("hidden")]] const char name[]; /* NOLINT */
#define CLVET_EMBED_FAMILY(family) CLVET_EMBED(clvet_archive_##family, #family ".archive")
#define CLVET_GET_FAMILY_ADDRESS(family) clvet_archive_##family,

// Defines CLVET_FOR_EACH_FAMILY.
#include "builtin_families.h"

CLVET_FOR_EACH_FAMILY(CLVET_EMBED_FAMILY)
CLVET_EMBED(clvet_builtin_declarations, "declarations.cl")

namespace clvet::simulator::builtins {

std::string_view find_bitcode(std::string_view symbol) {
    for (const char* archive : {CLVET_FOR_EACH_FAMILY(CLVET_GET_FAMILY_ADDRESS)}) {
        const auto get_bytes = [archive](ArchiveRange range) {
            return std::string_view(archive + range.offset, range.size);
        };
        const auto get_symbol = [&](const ArchiveEntry& entry) { return get_bytes(entry.symbol); };
        const auto* header = reinterpret_cast<const std::uint32_t*>(archive);
        const std::span entries(reinterpret_cast<const ArchiveEntry*>(header + 1), *header);
        const auto found = std::ranges::lower_bound(entries, symbol, {}, get_symbol);
        if (found != entries.end() && get_symbol(*found) == symbol) {
            return get_bytes(found->bitcode);
        }
    }
    return {};
}

std::string_view get_declarations() { return clvet_builtin_declarations; }

}  // namespace clvet::simulator::builtins
