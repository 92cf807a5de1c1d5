// cl_qcom_subgroup_constant_load copies global data into the on-chip storage behind a `constant` argument, in which
// each resident sub-group has a slot. Here each work-item has all of that storage, as a private array.
#include <llvm/Analysis/ValueTracking.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {

void lower_constant_loads(KernelModule& kernel) {
    constexpr std::uint64_t storage_size = 6144;
    llvm::Function* function = kernel.module->getFunction("__clvet_copy_constant");
    if (function == nullptr) {
        return;
    }
    for (llvm::User* user : llvm::make_early_inc_range(function->users())) {
        auto* call = llvm::cast<llvm::CallInst>(user);
        Builder builder(call);
        llvm::Value* destination = llvm::getUnderlyingObject(call->getArgOperand(0), 0);
        if (llvm::is_contained(kernel.arguments, destination)) {
            llvm::AllocaInst* storage = kernel.allocate_bytes(storage_size, llvm::Align(max_type_alignment));
            llvm::LLVMContext& context = call->getContext();
            storage->setMetadata(annotations::variable_name,
                                 llvm::MDNode::get(context, llvm::MDString::get(context, "(constant storage)")));
            Builder prologue(llvm::cast<llvm::Instruction>(destination)->getNextNode());
            destination->replaceAllUsesWith(prologue.CreateAddrSpaceCast(storage, destination->getType()));
        }
        builder.CreateMemCpy(call->getArgOperand(0), llvm::Align(1), call->getArgOperand(1), llvm::Align(1),
                             call->getArgOperand(2));
        call->eraseFromParent();
    }
}

}  // namespace clvet::simulator
