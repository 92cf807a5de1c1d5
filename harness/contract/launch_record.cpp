#include "harness/contract/launch_record.hpp"

#include "harness/support/text.hpp"

namespace clvet {

std::string ArgumentRecord::describe_element(Index byte_offset) const {
    const Index element_size = get_traits(type).bytes;
    const Index element = (byte_offset - (byte_offset < 0 ? element_size - 1 : 0)) / element_size;
    return format_text("element {} of {}, which has {}", element, name, size / element_size);
}

}  // namespace clvet
