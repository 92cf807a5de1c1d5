#pragma once

#include <functional>

#include "harness/contract/contract.hpp"

namespace clvet {

/// What a family derives from a source and from the files around it.
struct SourceInspection {
    std::vector<std::string> assumptions;            ///< What was inferred about a host whose source is absent.
    std::vector<std::string> notes;                  ///< Warnings for the report, such as a stale generated copy.
    std::vector<std::filesystem::path> input_files;  ///< The host files that were read.
};

/// The built-in contracts of one upstream file.
struct Family {
    std::filesystem::path upstream_path;    ///< Relative to its project's checkout.
    std::string_view built_in;              ///< The text of our own version of the file.
    std::vector<std::string> entry_points;  ///< The identifiers by which the file is recognised.
    /// Makes the contracts, with the conventions of this source's host. Throws InputError if those are unknown.
    std::function<Contracts(const std::shared_ptr<const Source>&)> make_contracts;
    std::function<SourceInspection(const Source&)> inspect_source{};  ///< Optional.
};

}  // namespace clvet
