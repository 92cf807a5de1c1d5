#pragma once

#include "harness/device/opencl.hpp"

namespace clvet::manifest {

struct ArgumentDeclaration {
    std::string name;
    std::string declared_type;  ///< As the driver gives it.
    std::string type;           ///< As a manifest names it, or a pointer's elements; "real" if it is unknown.
    bool is_memory = false;
    bool is_local = false;
    bool is_read_only = false;
    bool is_structure = false;
    std::vector<ArgumentDeclaration> members{};  ///< Of a structure by value; empty if they are not plain scalars.
};

struct KernelDeclaration {
    std::string name;
    std::array<std::size_t, 3> required_local_size{};
    std::vector<ArgumentDeclaration> arguments{};
};

/// `source_text` supplies the members of structures, which OpenCL does not report.
KernelDeclaration query_declaration(const cl::Kernel& kernel, const std::string& source_text);

}  // namespace clvet::manifest
