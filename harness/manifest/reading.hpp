#pragma once

// The stages of reading a manifest. Each throws InputError.

#include <functional>

#include "harness/manifest/description.hpp"
#include "harness/support/toml_file.hpp"

namespace clvet::manifest {

/// Maps the `source` and `kernel` of a manifest to the file to test.
using SourceLocator = std::function<std::filesystem::path(const std::filesystem::path&, const std::string&)>;

/// A parsed manifest, which describes one kernel or several.
class ManifestFile {
public:
    /// `path` is the file, or a directory with a clvet.toml.
    explicit ManifestFile(std::filesystem::path path);

    [[nodiscard]] std::size_t count_kernels() const { return kernels_.size(); }
    /// The name that a kernel has if its description is valid; else any text that identifies it.
    [[nodiscard]] std::string get_kernel_name(std::size_t index) const;
    [[nodiscard]] Manifest read_kernel(std::size_t index, const SourceLocator& locate_source = {}) const;

private:
    std::filesystem::path path_;
    std::unique_ptr<const toml::table> parsed_;
    std::vector<TomlTable> kernels_;
};

/// The manifests that `--manifest path` names: itself, or every clvet.toml below a directory that has none of its own.
std::vector<std::filesystem::path> list_manifest_files(const std::filesystem::path& path);

void read_fields(const TomlTable& top, Manifest& description);
void add_field(FieldInfo field, const std::string& source_location, Manifest& description);
/// Rejects a formula that depends on a parameter with a range.
void require_choices_only(const Formula& formula, const Manifest& description);
/// Makes the parameters on which a formula depends select the variant.
Formula mark_as_variant_options(Formula formula, Manifest& description);

/// Lets expressions name the scalar arguments that have a value.
void read_definitions(const TomlTable& top, Manifest& description);
void read_storage(const TomlTable& table, const Manifest& description, Array& array);
void read_packing(const TomlTable& table, Array& array);
void read_arguments(const TomlTable& top, Manifest& description);
void read_reference(const TomlTable& top, Manifest& description);

/// "real", "compute", or a scalar or vector type of OpenCL C.
ElementType parse_element_type(const std::string& name);

Formula parse_formula(const TomlTable::Item& item, const Manifest& description, const SymbolTable& symbols = {});
/// Reads from `min_count` to `max_count` formulas, or none if `key` is absent.
Formulas read_formulas(const TomlTable& table, std::string_view key, const Manifest& description,
                       std::size_t min_count = 1, std::size_t max_count = max_rank);
std::optional<Formula> read_formula(const TomlTable& table, std::string_view key, const Manifest& description,
                                    const SymbolTable& symbols = {});

bool is_identifier(const std::string& name);
/// Rejects a name that an expression could not use, or that means something else already.
void require_new_name(const std::string& name, const std::string& source_location, const Manifest& description);

}  // namespace clvet::manifest
