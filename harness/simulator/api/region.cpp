#include "harness/simulator/api/region.hpp"

namespace clvet::simulator::api {

std::size_t Region::get_end() const {
    return translate_region(*this, extent.row_size, extent.row_count - 1, extent.slice_count - 1).offset;
}

bool Region::is_contiguous() const { return get_end() - offset == extent.row_size * get_total_row_count(); }

Region make_region(std::size_t offset, const Extent& extent, std::size_t row_pitch, std::size_t slice_pitch) {
    Region region{offset, extent, row_pitch != 0 ? row_pitch : extent.row_size, slice_pitch};
    if (slice_pitch == 0) {
        region.slice_pitch = multiply_saturating(region.row_pitch, extent.row_count);
    }
    return region;
}

Region translate_region(Region region, std::size_t byte_count, std::size_t row_count, std::size_t slice_count) {
    for (const std::size_t distance : {byte_count, multiply_saturating(row_count, region.row_pitch),
                                       multiply_saturating(slice_count, region.slice_pitch)}) {
        region.offset = add_saturating(region.offset, distance);
    }
    return region;
}

bool have_overlap(const Region& first, const Region& second) {
    if (std::max(first.offset, second.offset) >= std::min(first.get_end(), second.get_end())) {
        return false;
    }
    std::size_t first_index = 0;
    std::size_t second_index = 0;
    while (first_index < first.get_total_row_count() && second_index < second.get_total_row_count()) {
        const std::size_t first_offset = first.get_row_offset(first_index);
        const std::size_t second_offset = second.get_row_offset(second_index);
        if (first_offset + first.extent.row_size <= second_offset) {
            ++first_index;
        } else if (second_offset + second.extent.row_size <= first_offset) {
            ++second_index;
        } else {
            return true;
        }
    }
    return false;
}

}  // namespace clvet::simulator::api
