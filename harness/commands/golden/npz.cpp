#include "harness/commands/golden/npz.hpp"

#include <zip.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "harness/oracle/elements.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr Index max_header_bytes = 10000;  // NumPy's own limit.

template <class T>
T load_scalar(const char* bytes) {
    T value{};
    std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
    return value;
}

template <class T>
void append_scalar(std::string& bytes, T value) {
    bytes.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
}

bool is_text(const ArrayHeader& header) { return header.kind == 'S' || header.kind == 'U'; }

/// Bytes of one number or character.
Index get_unit_size(const ArrayHeader& header) {
    if (is_text(header)) {
        return header.kind == 'U' ? 4 : 1;
    }
    return header.width;
}

char convert_to_ascii(std::uint32_t character) { return character < 0x80 ? static_cast<char>(character) : '?'; }

/// A header is a Python dictionary, which these changes of spelling turn into JSON.
nlohmann::json parse_dictionary(std::string text) {
    constexpr std::array<std::array<std::string_view, 2>, 8> spellings{{{" ", ""},
                                                                        {"'", "\""},
                                                                        {"(", "["},
                                                                        {")", "]"},
                                                                        {",]", "]"},
                                                                        {",}", "}"},
                                                                        {"True", "true"},
                                                                        {"False", "false"}}};
    for (const auto& [python, json] : spellings) {
        for (auto at = text.find(python); at != std::string::npos; at = text.find(python, at + json.size())) {
            text.replace(at, python.size(), json);
        }
    }
    return nlohmann::json::parse(text);
}

ArrayHeader parse_header(const std::string& name, const std::string& text) {
    ArrayHeader header;
    std::string type;
    try {
        const nlohmann::json dictionary = parse_dictionary(text);
        type = dictionary.at("descr").is_string() ? dictionary.at("descr").get<std::string>() : "structured";
        header.fortran_order = dictionary.at("fortran_order").get<bool>();
        for (const auto& extent : dictionary.at("shape").get_ref<const nlohmann::json::array_t&>()) {
            if (!extent.is_number() || extent < 0 || header.shape.rank() == max_rank) {
                throw InputError("'{}' needs a shape of at most {} extents, none negative", name, max_rank);
            }
            header.shape.push_back(static_cast<Index>(std::min(extent.get<double>(), 0x1p62)));
        }
    } catch (const nlohmann::json::exception&) {
        throw InputError("'{}' has a damaged header", name);
    }
    if (type.size() >= 3 && std::string_view("<>|=").contains(type[0])) {
        header.big_endian = type[0] == '>';
        header.kind = type[1];
        std::from_chars(type.data() + 2, type.data() + type.size(), header.width);
    }
    const bool is_number = std::string_view("fiu").contains(header.kind) && header.width <= 8 &&
                           std::has_single_bit(static_cast<std::uint64_t>(header.width)) &&
                           (header.kind != 'f' || header.width > 1);
    if (header.width < 1 || (!is_number && !is_text(header))) {
        throw InputError("'{}' has the type '{}'; only floats, integers and strings can be read", name, type);
    }
    if (count_elements({count_elements(header.shape), is_text(header) ? header.width : 1}) > max_stored_elements) {
        throw InputError("'{}' claims the shape {}, over the limit of {} elements", name, format_tuple(header.shape),
                         max_stored_elements);
    }
    return header;
}

/// Calls `use` with a value of the C++ type that stores the array's numbers.
template <class Use>
void visit_number_type(const ArrayHeader& header, const Use& use) {
    const auto visit_by_width = [&](auto one, auto two, auto four, auto eight) {
        switch (header.width) {
            case 1:
                return use(one);
            case 2:
                return use(two);
            case 4:
                return use(four);
            default:
                return use(eight);
        }
    };
    if (header.kind == 'f') {
        visit_by_width(Half{}, Half{}, float{}, double{});
    } else if (header.kind == 'i') {
        visit_by_width(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
    } else {
        visit_by_width(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
    }
}

template <class T>
std::vector<T> convert_to_row_major(const Shape& shape, const std::vector<T>& column_major) {
    Shape strides = shape;
    for (Index axis = shape.rank() - 1, stride = 1; axis >= 0; --axis) {
        strides[static_cast<int>(axis)] = std::exchange(stride, stride * shape[static_cast<int>(axis)]);
    }
    std::vector<T> values(column_major.size());
    std::array<Index, max_rank> at{};
    Index position = 0;
    for (const T value : column_major) {
        values[position] = value;
        for (int axis = 0; axis < shape.rank(); ++axis) {
            position += strides[axis];
            if (++at[axis] < shape[axis]) {
                break;
            }
            position -= std::exchange(at[axis], 0) * strides[axis];
        }
    }
    return values;
}

}  // namespace

ArrayHeader ArrayHeader::make_for_type(Type type, const Shape& shape) {
    const char integer_kind = is_unsigned(type) ? 'u' : 'i';
    return {.kind = is_floating(type) ? 'f' : integer_kind, .width = get_traits(type).bytes, .shape = shape};
}

std::string ArrayHeader::get_type_name() const {
    if (is_text(*this)) {
        return "str";
    }
    return format_text("{}{}{}", kind == 'u' ? "u" : "", kind == 'f' ? "float" : "int", 8 * width);
}

std::string format_tuple(const Shape& shape) {
    std::string text;
    for (const Index extent : shape) {
        text += format_text("{}{}", text.empty() ? "" : ", ", extent);
    }
    return "(" + text + (shape.rank() == 1 ? ",)" : ")");
}

/// One .npy member, read from its start.
class NpzReader::ArrayStream {
public:
    ArrayStream(zip* archive, std::uint64_t index, std::string name)
        : name_(std::move(name)), file_(zip_fopen_index(archive, index, 0), zip_fclose) {
        if (!file_) {
            throw InputError("'{}' cannot be read: {}", name_, zip_strerror(archive));
        }
        const std::string start = read_exactly(std::ssize(magic) + 2);
        const char version = start[magic.size()];
        if (!start.starts_with(magic) || version < 1 || version > 3) {
            throw InputError("'{}' is not an array in .npy format 1 to 3", name_);
        }
        const Index length = version == 1 ? load_scalar<std::uint16_t>(read_exactly(2).data())
                                          : load_scalar<std::uint32_t>(read_exactly(4).data());
        if (length > max_header_bytes) {
            throw InputError("'{}' claims a header of {} bytes, over the limit of {}", name_, length, max_header_bytes);
        }
        header = parse_header(name_, read_exactly(length));
    }

    /// Little-endian, whatever the file is.
    std::string read_data() {
        const Index unit = get_unit_size(header);
        std::string bytes = read_exactly(count_elements(header.shape) * (is_text(header) ? header.width : 1) * unit);
        // libzip compares the checksum only when it meets the end.
        if (char extra = 0; read_chunk(&extra, 1) != 0) {
            throw InputError("'{}' has more data than its shape needs", name_);
        }
        for (auto at = bytes.begin(); header.big_endian && at != bytes.end(); at += unit) {
            std::reverse(at, at + unit);
        }
        return bytes;
    }

    ArrayHeader header;

private:
    Index read_chunk(char* to, Index count) {
        const Index read_count = zip_fread(file_.get(), to, count);
        if (read_count < 0) {
            throw InputError("'{}' is damaged: {}", name_, zip_file_strerror(file_.get()));
        }
        return read_count;
    }

    /// Grows with the data read, so that a wrong size in the header allocates no memory.
    std::string read_exactly(Index count) {
        std::string bytes;
        for (Index size = 0; size < count; size = std::ssize(bytes)) {
            bytes.resize(std::min(count, 4 * size + 65536));
            if (read_chunk(bytes.data() + size, std::ssize(bytes) - size) != std::ssize(bytes) - size) {
                throw InputError("'{}' is cut short", name_);
            }
        }
        return bytes;
    }

    std::string name_;
    std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

NpzReader::NpzReader(const std::filesystem::path& path) : archive_(nullptr, zip_discard) {
    int code = 0;
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (!archive_) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        const std::string cause =
            code == ZIP_ER_NOZIP ? "it is cut short, or no .npz file" : zip_error_strerror(&error);
        zip_error_fini(&error);
        throw InputError("cannot open it: {}", cause);
    }
    const auto count = static_cast<std::uint64_t>(zip_get_num_entries(archive_.get(), 0));
    for (std::uint64_t index = 0; index < count; ++index) {
        const char* const member = zip_get_name(archive_.get(), index, 0);
        std::string name = member == nullptr ? "" : member;
        if (name.ends_with('/')) {
            continue;  // Archivers list directories too.
        }
        name.resize(name.size() - (name.ends_with(".npy") ? 4 : 0));
        if (!entries_.emplace(name, Entry{index}).second) {
            throw InputError("'{}' is there twice", name);
        }
    }
}

NpzReader::ArrayStream NpzReader::open_array(const std::string& name) const {
    const auto entry = entries_.find(name);
    if (entry == entries_.end()) {
        throw InputError("the array '{}' is missing", name);
    }
    return {archive_.get(), entry->second.index, name};
}

ArrayHeader NpzReader::read_header(const std::string& name) const { return open_array(name).header; }

template <class T>
Tensor<T> NpzReader::read_numbers(const std::string& name) {
    ArrayStream stream = open_array(name);
    const ArrayHeader& header = stream.header;
    if (is_text(header)) {
        throw InputError("'{}' must hold numbers, not strings", name);
    }
    const std::string bytes = stream.read_data();
    entries_.at(name).read = true;
    std::vector<T> values(count_elements(header.shape));
    visit_number_type(header, [&]<class Stored>(Stored) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = static_cast<T>(static_cast<double>(load_scalar<Stored>(&bytes[i * sizeof(Stored)])));
        }
    });
    return {header.shape,
            header.fortran_order && !values.empty() ? convert_to_row_major(header.shape, values) : std::move(values)};
}

template Reals NpzReader::read_numbers(const std::string&);
template Bytes NpzReader::read_numbers(const std::string&);

std::vector<std::string> NpzReader::read_strings(const std::string& name) {
    ArrayStream stream = open_array(name);
    const ArrayHeader& header = stream.header;
    if (!is_text(header) || header.shape.rank() > 1) {
        throw InputError("'{}' must be a string or a list of strings, not {} of shape {}", name, header.get_type_name(),
                         format_tuple(header.shape));
    }
    const std::string bytes = stream.read_data();
    entries_.at(name).read = true;
    std::vector<std::string> texts(count_elements(header.shape));
    const char* at = bytes.data();
    for (std::string& text : texts) {
        for (Index character = 0; character < header.width; ++character, at += get_unit_size(header)) {
            text +=
                convert_to_ascii(header.kind == 'U' ? load_scalar<std::uint32_t>(at) : load_scalar<std::uint8_t>(at));
        }
        text.erase(text.find_last_not_of('\0') + 1);
    }
    return texts;
}

std::vector<std::string> NpzReader::list_unread_arrays() const {
    std::vector<std::string> names;
    for (const auto& [name, entry] : entries_) {
        if (!entry.read) {
            names.push_back(name);
        }
    }
    return names;
}

std::string& NpzWriter::add_header(const std::string& name, const ArrayHeader& header) {
    std::string dictionary =
        format_text("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                    get_unit_size(header) == 1 ? '|' : '<', header.kind, header.width, format_tuple(header.shape));
    std::string bytes = std::string(magic) + '\1' + '\0';
    const Index prefix = std::ssize(bytes) + 2;
    dictionary.resize(round_up(prefix + std::ssize(dictionary) + 1, 64) - prefix, ' ');
    dictionary.back() = '\n';
    append_scalar(bytes, static_cast<std::uint16_t>(dictionary.size()));
    return members_.emplace_back(name + ".npy", bytes + dictionary).second;
}

void NpzWriter::add_array(const std::string& name, Type type, const Operand& tensor) {
    const auto write = [&](const auto& typed) {
        std::string& bytes = add_header(name, ArrayHeader::make_for_type(type, typed.shape));
        visit_element_type(type, [&]<class T>(T) {
            for (const auto value : typed.values) {
                append_scalar(bytes, static_cast<T>(value));
            }
        });
    };
    std::visit(write, tensor);
}

void NpzWriter::add_array(const std::string& name, const Shape& shape, std::span<const std::string> texts) {
    Index width = 1;
    for (const std::string& text : texts) {
        width = std::max(width, std::ssize(text));
    }
    std::string& bytes = add_header(name, {.kind = 'U', .width = width, .shape = shape});
    for (std::string text : texts) {
        text.resize(width);
        for (const char character : text) {
            append_scalar<std::uint32_t>(
                bytes, static_cast<unsigned char>(convert_to_ascii(static_cast<unsigned char>(character))));
        }
    }
}

std::string NpzWriter::encode_archive() const {
    const auto require_success = [](bool done) {
        if (!done) {
            throw std::runtime_error("libzip cannot make an archive in memory");
        }
    };
    const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::unique_ptr<zip, void (*)(zip*)> archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr),
                                                 zip_discard);
    require_success(archive != nullptr);
    zip_source_keep(memory.get());
    for (const auto& [name, content] : members_) {
        const zip_int64_t index = zip_file_add(archive.get(), name.c_str(),
                                               zip_source_buffer(archive.get(), content.data(), content.size(), 0), 0);
        // A fixed time keeps the bytes the same: noon on 1 January 1980, in MS-DOS's fields.
        require_success(index >= 0 && zip_file_set_dostime(archive.get(), index, 12U << 11U, 1U << 5U | 1U, 0) == 0 &&
                        zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, 6) == 0);
    }
    require_success(zip_close(archive.get()) == 0);
    std::ignore = archive.release();
    zip_stat_t written;
    require_success(zip_source_stat(memory.get(), &written) == 0 && zip_source_open(memory.get()) == 0);
    std::string bytes(written.size, '\0');
    require_success(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    zip_source_close(memory.get());
    return bytes;
}

}  // namespace clvet
