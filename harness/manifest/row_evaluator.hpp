#pragma once

#include <numeric>

#include "harness/manifest/node_evaluator.hpp"
#include "harness/manifest/product_sum.hpp"

namespace clvet::manifest {

/// Evaluates an expression for a row: consecutive values of some indices, with the others fixed. The results are those
/// of `NodeEvaluator`, but each node is visited once for the row, and what needs no other index is kept for the next.
template <class S>
class RowEvaluator {
public:
    /// The row's indices have the slots from `first_slot` on, and the extents `shape`.
    RowEvaluator(NodeEvaluator<S>& nodes, const Node& root, int first_slot, const Shape& shape)
        : nodes_(nodes),
          first_slot_(first_slot),
          shape_(shape),
          root_(make_row_node(root)),
          zeros_(std::min(count_elements(shape), std::clamp<Index>(max_held_values / root.size, 16, 4096))),
          positions_(zeros_.size()),
          indices_(shape.rank(), zeros_) {
        std::ranges::iota(positions_, 0);
    }

    /// Starts the row at this row-major position in the shape.
    void select_row(Index begin) {
        if (std::exchange(begin_, begin) == begin) {
            return;
        }
        length_ = std::min(count_elements(shape_) - begin, std::ssize(zeros_));
        const auto saved_variables = nodes_.variables;
        for (int axis = shape_.rank() - 1; axis >= 0; begin /= shape_[axis--]) {
            nodes_.variables[first_slot_ + axis] = begin % shape_[axis];
        }
        for (Index position = 0; position < length_; ++position) {
            for (int axis = 0; axis < shape_.rank(); ++axis) {
                indices_[axis][position] = nodes_.variables[first_slot_ + axis];
            }
            nodes_.increment_indices(shape_, first_slot_, shape_.rank());
        }
        nodes_.variables = saved_variables;
    }
    [[nodiscard]] Index get_begin() const { return begin_; }
    [[nodiscard]] Index get_end() const { return begin_ + length_; }

    /// The values are valid until the next call.
    IndexedValues<S> evaluate_root() { return evaluate_row<S>(root_); }
    [[nodiscard]] bool is_product() const { return root_.node->op == Op::multiply && root_.node->reads_data; }
    std::array<IndexedValues<S>, 2> evaluate_factors() {
        return {evaluate_row<S>(root_.operands[0]), evaluate_row<S>(root_.operands[1])};
    }

private:
    using Op = Node::Op;
    static constexpr Index max_held_values = 1 << 20;

    template <class T>
    struct RowCache {
        Index begin = -1;
        IndexedValues<T> row{};
        std::vector<T> storage{};
    };

    struct RowNode {
        const Node* node = nullptr;
        bool varies_in_row = false;
        bool varies_between_rows = false;
        std::vector<RowNode> operands{};
        std::tuple<RowCache<double>, RowCache<S>> caches{};  ///< Without and with bounds.
        /// Of an element: the part of its offsets that varies in the row, and the row for which that is kept.
        std::vector<Index> offsets{};
        Index offsets_begin = -1;
    };

    [[nodiscard]] RowNode make_row_node(const Node& node) const {
        RowNode row_node{&node};
        if (node.op == Op::variable && node.index >= max_fields) {
            row_node.varies_in_row = node.index >= first_slot_;
            row_node.varies_between_rows = node.index < first_slot_;
        }
        row_node.operands.reserve(node.operands.size());
        for (const Node& operand : node.operands) {
            const RowNode& added = row_node.operands.emplace_back(make_row_node(operand));
            row_node.varies_in_row |= added.varies_in_row;
            row_node.varies_between_rows |= added.varies_between_rows;
        }
        return row_node;
    }

    /// `T` is `S`, or `double` for values without bounds.
    template <class T>
    IndexedValues<T> evaluate_row(RowNode& row_node) {
        RowCache<T>& cache = std::get<std::is_same_v<T, double> ? 0 : 1>(row_node.caches);
        if (row_node.varies_between_rows || cache.begin != begin_) {
            cache.row = compute_row(row_node, cache.storage);
            cache.begin = begin_;
        }
        return cache.row;
    }

    template <class T>
    [[nodiscard]] T evaluate_scalar(const Node& node) const {
        if constexpr (std::is_same_v<T, double>) {
            return nodes_.evaluate_plain(node);
        } else {
            return nodes_.evaluate_node(node);
        }
    }

    template <class T, class GetValue>
    IndexedValues<T> generate_row(std::vector<T>& storage, const GetValue& get_value) const {
        storage.resize(length_);
        for (Index position = 0; position < std::ssize(storage); ++position) {
            storage[position] = get_value(position);
        }
        return {storage.data(), positions_.data()};
    }

    /// A unary operation gets its operand twice.
    template <class T, class Operation>
    IndexedValues<T> combine_operands(RowNode& row_node, std::vector<T>& storage, const Operation& operation) {
        const IndexedValues<T> a = evaluate_row<T>(row_node.operands.front());
        const IndexedValues<T> b = row_node.operands.size() > 1 ? evaluate_row<T>(row_node.operands[1]) : a;
        return generate_row(storage, [&](Index position) { return operation(a[position], b[position]); });
    }

    template <class T>
    IndexedValues<T> compute_row(RowNode& row_node, std::vector<T>& storage) {
        const Node& node = *row_node.node;
        if (!row_node.varies_in_row) {
            storage.assign(1, evaluate_scalar<T>(node));
            return {storage.data(), zeros_.data()};
        }
        if (std::is_same_v<T, double> || node.reads_data) {
            if (const auto row = apply_operation(row_node, storage)) {
                return *row;
            }
        }
        const auto saved_variables = nodes_.variables;
        const IndexedValues<T> row = generate_row(storage, [&](Index position) {
            for (int axis = 0; axis < shape_.rank(); ++axis) {
                nodes_.variables[first_slot_ + axis] = indices_[axis][position];
            }
            return evaluate_scalar<T>(node);
        });
        nodes_.variables = saved_variables;
        return row;
    }

    /// Empty if the node must be evaluated for one position at a time.
    template <class T>
    std::optional<IndexedValues<T>> apply_operation(RowNode& row_node, std::vector<T>& storage) {
        const Node& node = *row_node.node;
        switch (node.op) {
            case Op::element:
                return load_elements(row_node, storage);
            case Op::negate:
                return combine_operands(row_node, storage, [](const T& a, const T& /*same*/) { return -a; });
            case Op::add:
                return combine_operands(row_node, storage, std::plus<>());
            case Op::subtract:
                return combine_operands(row_node, storage, std::minus<>());
            case Op::multiply:
            case Op::square:
                return combine_operands(row_node, storage, [&](const T& a, const T& b) {
                    if constexpr (std::is_same_v<T, double>) {
                        return a * b;
                    } else {
                        return nodes_.get_math().multiply_values(a, b);
                    }
                });
            case Op::choose:
                // A condition that varies may guard a subscript.
                if (row_node.operands[0].varies_in_row || node.operands[0].reads_data) {
                    return std::nullopt;
                }
                return evaluate_row<T>(row_node.operands[nodes_.evaluate_plain(node.operands[0]) != 0 ? 1 : 2]);
            default:
                return apply_function(row_node, storage);
        }
    }

    template <class T>
    std::optional<IndexedValues<T>> apply_function(RowNode& row_node, std::vector<T>& storage) {
        const Node& node = *row_node.node;
        if constexpr (std::is_same_v<T, double>) {
            if (node.op == Op::variable) {
                const std::vector<Index>& index = indices_[node.index - first_slot_];
                return generate_row(storage, [&](Index position) { return static_cast<double>(index[position]); });
            }
            return node.op == Op::divide ? combine_operands(row_node, storage, std::divides<>())
                                         : combine_operands(row_node, storage, node.function->plain);
        } else {
            if (node.op != Op::call || !nodes_.extracts_bits(node)) {
                return std::nullopt;
            }
            const IndexedValues<double> bits = evaluate_row<double>(row_node);
            return generate_row(storage, [&](Index position) { return nodes_.load_bits(bits[position]); });
        }
    }

    template <class T>
    std::optional<IndexedValues<T>> load_elements(RowNode& element, std::vector<T>& storage) {
        const ArrayValues<S>& array = nodes_.get_array(element.node->index);
        const std::optional<Index> base = array.is_absent ? std::nullopt : locate_elements(element, array.tensor.shape);
        if (!base) {
            return std::nullopt;
        }
        const Index* const offsets = element.offsets.data();
        if constexpr (std::is_same_v<T, S>) {
            if (array.input == nullptr) {
                return IndexedValues<T>{&array.tensor[*base], offsets};
            }
        }
        if constexpr (std::is_same_v<T, double>) {
            return array.input != nullptr ? IndexedValues<T>{&(*array.input)[*base], offsets}
                                          : generate_row(storage, [&](Index position) {
                                                return array.get_value(*base + offsets[position]);
                                            });
        } else {
            return generate_row(storage, [&](Index position) {
                return nodes_.load_element(element.node->index, *base + offsets[position]);
            });
        }
    }

    /// Updates `element.offsets`, and returns the offset that the row's elements share. Empty if a subscript is
    /// invalid.
    std::optional<Index> locate_elements(RowNode& element, const Shape& shape) {
        const bool are_offsets_current = element.offsets_begin == begin_;
        if (!are_offsets_current) {
            element.offsets.assign(length_, 0);
        }
        bool can_keep_offsets = true;
        Index base = 0;
        Index stride = 1;
        for (auto axis = static_cast<int>(element.operands.size()) - 1; axis >= 0; stride *= shape[axis--]) {
            RowNode& subscript = element.operands[axis];
            Index min_index = 0;
            if (!subscript.varies_in_row) {
                min_index = nodes_.to_subscript(nodes_.evaluate_plain(*subscript.node), shape[axis]);
                base += stride * min_index;
            } else if (!are_offsets_current) {
                can_keep_offsets = can_keep_offsets && !subscript.varies_between_rows;
                const IndexedValues<double> values = evaluate_row<double>(subscript);
                for (Index position = 0; Index& offset : element.offsets) {
                    const Index index = nodes_.to_subscript(values[position++], shape[axis]);
                    min_index = std::min(min_index, index);
                    offset += stride * index;
                }
            }
            if (min_index < 0) {
                return std::nullopt;
            }
        }
        element.offsets_begin = can_keep_offsets ? begin_ : -1;
        return base;
    }

    NodeEvaluator<S>& nodes_;
    int first_slot_;
    Shape shape_;
    RowNode root_;
    std::vector<Index> zeros_;                 ///< The offsets of a constant row. Its size is the longest row's.
    std::vector<Index> positions_;             ///< The offsets of a dense row.
    std::vector<std::vector<Index>> indices_;  ///< For each axis, its index at each position of the row.
    Index begin_ = -1;
    Index length_ = 0;
};

}  // namespace clvet::manifest
