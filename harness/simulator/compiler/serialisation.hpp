// The binary form of compiler results. Only the build of the simulator that wrote it reads it.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include "harness/simulator/compiler/compiler.hpp"

namespace clvet::simulator {

void serialize(auto& archive, Header& header) { archive(header.name, header.source); }

void serialize(auto& archive, ArgumentInfo& argument) {
    archive(argument.kind, argument.address_space, argument.image_access, argument.name, argument.type_name,
            argument.base_type_name, argument.type_qualifiers, argument.size);
}

void serialize(auto& archive, KernelInfo& kernel) {
    archive(kernel.name, kernel.location, kernel.attributes, kernel.arguments, kernel.required_work_group_size,
            kernel.required_sub_group_size, kernel.requires_uniform_work_groups, kernel.uses_sub_groups,
            kernel.local_memory_size, kernel.private_memory_size);
}

void serialize(auto& archive, ProgramBinary& binary) {
    archive(binary.type, binary.bitcode, binary.kernels, binary.global_variable_size, binary.units);
}

void serialize(auto& archive, CompilerOutput& output) { archive(output.binary, output.log, output.file_fingerprints); }

void serialize(auto& archive, Site& site) {
    archive(site.size, site.alignment, site.component_offset, site.other_component_size, site.order, site.file_index,
            site.line, site.tag, site.is_atomic_read, site.is_atomic_store, site.is_release);
}

void serialize(auto& archive, VariableDescription& variable) {
    archive(variable.name, variable.address_space, variable.size, variable.element_size, variable.initial_bytes);
}

void serialize(auto& archive, ArgumentDescription& argument) {
    archive(argument.offset, argument.element_size, argument.local_alignment, argument.may_be_written);
}

void serialize(auto& archive, KernelObject& object) {
    KernelDescription& kernel = object.description;
    archive(kernel.variables, kernel.arguments, kernel.sites, kernel.files, kernel.counter_count,
            kernel.argument_block_size, kernel.stack_size, kernel.may_wait, kernel.may_spin,
            kernel.requests_flush_to_zero, kernel.uses_double, object.object_code);
}

std::string encode_values(const auto&... values) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive{stream}(values...);
    return std::move(stream).str();
}

template <typename Value>
Value decode_value(std::string bytes) {
    std::istringstream stream(std::move(bytes));
    Value value;
    cereal::BinaryInputArchive{stream}(value);
    return value;
}

}  // namespace clvet::simulator
