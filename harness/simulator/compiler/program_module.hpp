// A whole program as an LLVM module.
#pragma once

#include <string_view>

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include "harness/simulator/compiler/compiler.hpp"

namespace clvet::simulator {

// What the front end records of the source.
namespace annotations {
inline constexpr llvm::StringLiteral variable_name = "clvet.name";  // Metadata of an alloca.
// Metadata of a kernel, with an integer for each argument.
inline constexpr llvm::StringLiteral element_sizes = "clvet.element_sizes";
inline constexpr llvm::StringLiteral local_alignments = "clvet.local_alignments";
// Attributes of a kernel.
inline constexpr llvm::StringLiteral source_attributes = "clvet-attributes";
inline constexpr llvm::StringLiteral sub_group_size = "clvet-sub-group-size";
inline constexpr llvm::StringLiteral flush_to_zero = "clvet-flush-to-zero";
}  // namespace annotations

inline constexpr std::string_view header_directory = "/clvet-headers/";

// What a function refers to, directly or not. It includes the function itself.
struct References {
    llvm::SetVector<llvm::Function*> functions;
    llvm::SetVector<llvm::GlobalVariable*> variables;
};

References find_references(llvm::Function& function);
SourceLocation get_source_location(const llvm::Instruction& instruction);
// Clang makes a kernel a stub that calls a function with its body. Null if `function` is no such stub.
const llvm::Function* find_kernel_body(const llvm::Function& function);
std::uint64_t get_metadata_integer(const llvm::MDNode& node, unsigned index);
// The type of an argument's value, which a pointer may stand for in the IR.
llvm::Type* get_value_type(const llvm::Argument& argument);

// Function bodies are read on demand. `bitcode` must outlive the module.
std::unique_ptr<llvm::Module> load_module(std::string_view bitcode, llvm::LLVMContext& context);
// Sets output.binary. For an executable that cannot be linked, it appends the errors to output.log instead.
void finish_program(llvm::Module& module, BinaryType type, CompilerOutput& output);

}  // namespace clvet::simulator
