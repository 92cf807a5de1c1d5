#include "properties/local_size.hpp"

namespace clvet {

bool is_local_size(const Shape& local) {
    const auto zeros = std::ranges::count(local, 0);
    return zeros == 0 || zeros == local.rank();
}

Shape get_launch_local_size(const Shape& local) { return local[0] == 0 ? Shape{} : local; }

bool has_surplus(const Shape& global, const Shape& local) {
    for (int axis = 0; axis < local.rank(); ++axis) {
        if (local[axis] > 0 && global[axis] % local[axis] != 0) {
            return true;
        }
    }
    return false;
}

}  // namespace clvet
