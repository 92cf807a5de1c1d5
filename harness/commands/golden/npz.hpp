#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "harness/contract/problem.hpp"

struct zip;

namespace clvet {

/// No array may claim more elements, and all the tensors of a golden file together may not have more.
constexpr Index max_stored_elements = Index{1} << 26U;

/// What an .npy header says.
struct ArrayHeader {
    char kind = 'f';  ///< NumPy's type code: f, i or u for numbers, S or U for text.
    Index width = 0;  ///< Bytes of a number, or characters of a string.
    Shape shape{};
    bool big_endian = false;
    bool fortran_order = false;

    static ArrayHeader make_for_type(Type type, const Shape& shape);
    /// As NumPy says it, such as "float32".
    [[nodiscard]] std::string get_type_name() const;
};

/// As Python prints a tuple.
std::string format_tuple(const Shape& shape);

/// Reads what numpy.savez and numpy.savez_compressed write. Every error is an InputError that names the array.
class NpzReader {
public:
    explicit NpzReader(const std::filesystem::path& path);

    [[nodiscard]] bool has_array(const std::string& name) const { return entries_.contains(name); }
    /// Reads no data, so that the caller can reject a type or shape first.
    [[nodiscard]] ArrayHeader read_header(const std::string& name) const;
    /// In row-major order, whatever the file's. `T` is double or std::int8_t.
    template <class T>
    Tensor<T> read_numbers(const std::string& name);
    /// Characters outside ASCII become '?'.
    std::vector<std::string> read_strings(const std::string& name);
    /// The arrays whose data has not been read.
    [[nodiscard]] std::vector<std::string> list_unread_arrays() const;

private:
    struct Entry {
        std::uint64_t index = 0;
        bool read = false;
    };
    class ArrayStream;

    [[nodiscard]] ArrayStream open_array(const std::string& name) const;

    std::unique_ptr<zip, void (*)(zip*)> archive_;
    std::map<std::string, Entry> entries_;
};

/// Makes a compressed .npz file. The same arrays give the same bytes.
class NpzWriter {
public:
    void add_array(const std::string& name, Type type, const Operand& tensor);
    void add_array(const std::string& name, const Shape& shape, std::span<const std::string> texts);
    [[nodiscard]] std::string encode_archive() const;

private:
    std::string& add_header(const std::string& name, const ArrayHeader& header);

    std::vector<std::pair<std::string, std::string>> members_;
};

}  // namespace clvet
