#include <map>

#include "properties/mnn/adapter/graph.hpp"

// This header lacks some includes of its own.
#include "core/IDSTEncoder.hpp"

namespace clvet::adapter {

std::unique_ptr<MNN::IDSTQuanT> encode_weights(const Call& call, int first_row, int row_count) {
    const Tensor& scales = call.get_tensor("scale");
    const Tensor* const offsets = call.find_tensor("offset");
    std::vector<float> table;
    for (auto block = first_row * scales.extents[1]; block < (first_row + row_count) * scales.extents[1]; ++block) {
        if (offsets != nullptr) {
            table.push_back(offsets->get_elements<float>()[block]);
        }
        table.push_back(scales.get_elements<float>()[block]);
    }
    const Tensor& codes = call.get_tensor("codes");
    const int row_length = codes.get_shape()[1];
    // With a positive minimum, an offset is that of code 0.
    return IDSTEncoder::encode(nullptr, table, row_length, row_count, offsets != nullptr,
                               codes.get_elements<std::int8_t>() + first_row * row_length, 1, call.get_integer("bits"));
}

}  // namespace clvet::adapter
