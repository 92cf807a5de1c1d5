#include "harness/contract/problem.hpp"

namespace clvet {

Index Problem::get_max_tensor_size() const {
    Index largest = 0;
    for (const Input& input : inputs) {
        largest = std::max(largest, count_elements(input.shape));
    }
    for (const Output& output : outputs) {
        largest = std::max(largest, count_elements(output.shape));
    }
    return largest;
}

double Problem::estimate_work() const {
    double elements = 0;
    for (const Output& output : outputs) {
        elements += static_cast<double>(count_elements(output.shape));
    }
    return elements * static_cast<double>(terms + 1);
}

}  // namespace clvet
