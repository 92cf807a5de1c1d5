// Emits the code that checks one memory access.
#pragma once

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {

struct CheckedAccess : PrivateVariableUses::OffsetAccess {
    std::uint32_t site = 0;
};

// Quick code calls the runtime for every access. Optimised code does so only if an inline check fails, for private
// variables and for reads of objects that no work-item writes.
class AccessEmitter {
public:
    AccessEmitter(KernelModule& kernel, llvm::ArrayRef<CheckedAccess> accesses);

    // Gives the variable a tagged pointer, and storage that records which bytes are uninitialised.
    void replace_private_variable(const PrivateVariableUses& uses, Tag tag);
    void emit_check(const CheckedAccess& access);

private:
    struct PrivateStorage {
        llvm::AllocaInst* address = nullptr;
        std::uint64_t size = 0;
        bool is_registered = false;  // Whether the runtime knows the address from the start.
    };

    void register_storage(Builder& builder, Tag tag);
    llvm::Value* call_access_hook(Builder& builder, const CheckedAccess& access, llvm::Value* pointer);
    void emit_constant_private_access(const CheckedAccess& access, llvm::Value* pointer, std::uint64_t offset);
    void emit_private_write(const CheckedAccess& access, llvm::Value* pointer);
    void emit_inline_read(const CheckedAccess& access, llvm::Value* pointer);
    [[nodiscard]] const Site& get_site(const CheckedAccess& access) const {
        return kernel_.description.sites[access.site];
    }

    KernelModule& kernel_;
    llvm::AllocaInst* write_buffer_ = nullptr;  // Holds a value until the runtime has checked its destination.
    llvm::Instruction* prologue_end_ = nullptr;
    llvm::DenseMap<Tag, PrivateStorage> private_storage_;
};

}  // namespace clvet::simulator
