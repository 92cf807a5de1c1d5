// Moves program-scope and local variables out of the module, into objects of the runtime.
#include <cstring>

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

// `bytes` starts as zeros.
void write_constant(llvm::Constant& constant, const llvm::DataLayout& layout, char* bytes) {
    llvm::Type* type = constant.getType();
    if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) {
        return;
    }
    if (const auto* sequence = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
        llvm::copy(sequence->getRawDataValues(), bytes);
    } else if (type->isAggregateType() || type->isVectorTy()) {
        auto* structure = llvm::dyn_cast<llvm::StructType>(type);
        for (unsigned index = 0; llvm::Constant* element = constant.getAggregateElement(index); ++index) {
            write_constant(*element, layout,
                           bytes + (structure != nullptr ? layout.getStructLayout(structure)->getElementOffset(index)
                                                         : index * layout.getTypeAllocSize(element->getType())));
        }
    } else {
        llvm::APInt offset(64, 0);
        llvm::Constant* base = &constant;
        if (type->isPointerTy()) {
            base = llvm::cast<llvm::Constant>(constant.stripAndAccumulateConstantOffsets(layout, offset, true));
        }
        llvm::Type* integer_type = llvm::IntegerType::get(type->getContext(), layout.getTypeSizeInBits(type));
        const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(
            llvm::ConstantFoldConstant(type->isPointerTy() ? llvm::ConstantExpr::getPtrToInt(base, integer_type)
                                                           : llvm::ConstantExpr::getBitCast(base, integer_type),
                                       layout));
        if (integer == nullptr) {
            throw SimulatorError("unsupported initialiser of a program-scope variable");
        }
        const std::uint64_t value = integer->getZExtValue() + offset.getZExtValue();
        std::memcpy(bytes, &value, std::min<std::size_t>(layout.getTypeStoreSize(type), sizeof value));
    }
}

// Clang names the variable `v` of a function `f` "f.v", and its initialiser "__const.f.v".
llvm::StringRef get_source_name(llvm::StringRef name) {
    if (name.starts_with(".str")) {
        return "string literal";
    }
    name.consume_front("__const.");
    return name.contains('.') ? name.split('.').second.split('.').first : name;
}

}  // namespace

VariableDescription describe_variable(llvm::StringRef name, AddressSpace space, llvm::Type* type,
                                      const llvm::DataLayout& layout) {
    const std::uint64_t size = layout.getTypeAllocSize(type);
    while (type->isArrayTy()) {
        type = type->getArrayElementType();
    }
    return {name.str(), space, size, std::max<std::uint64_t>(layout.getTypeAllocSize(type), 1), {}};
}

llvm::Constant* get_tagged_pointer(Tag tag, llvm::Type* pointer_type) {
    return llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(pointer_type->getContext()), make_pointer(tag)), pointer_type);
}

std::vector<llvm::GlobalVariable*> describe_global_variables(KernelModule& kernel) {
    const auto get_space = [](const llvm::GlobalVariable* variable) {
        // Sampler constants and the tables of built-in functions can be in the default address space.
        return variable->getAddressSpace() == 0 ? AddressSpace::constant_memory
                                                : static_cast<AddressSpace>(variable->getAddressSpace());
    };
    const References references = find_references(*kernel.entry);
    // A variable in global memory can hold a pointer from one kernel to the next, so all kernels must use the same
    // tags.
    const bool shares_tags = llvm::any_of(references.variables, [&](const llvm::GlobalVariable* variable) {
        return get_space(variable) == AddressSpace::global_memory;
    });
    std::vector<llvm::GlobalVariable*> variables;
    for (llvm::GlobalVariable& variable : kernel.module->globals()) {
        if (shares_tags || references.variables.contains(&variable)) {
            variables.push_back(&variable);
            kernel.description.variables.push_back(describe_variable(get_source_name(variable.getName()),
                                                                     get_space(&variable), variable.getValueType(),
                                                                     variable.getDataLayout()));
        }
    }
    return variables;
}

void replace_global_variables(KernelModule& kernel, llvm::ArrayRef<llvm::GlobalVariable*> variables) {
    for (const auto [index, variable] : llvm::enumerate(variables)) {
        variable->replaceAllUsesWith(get_tagged_pointer(static_cast<Tag>(index + 1), variable->getType()));
    }
    for (const auto [variable, description] : llvm::zip_first(variables, kernel.description.variables)) {
        if (description.address_space != AddressSpace::local_memory) {
            description.initial_bytes.resize(description.size);
            if (variable->hasInitializer()) {
                write_constant(*variable->getInitializer(), variable->getDataLayout(),
                               description.initial_bytes.data());
            }
        }
    }
    for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(kernel.module->globals())) {
        variable.replaceAllUsesWith(llvm::Constant::getNullValue(variable.getType()));
        variable.eraseFromParent();
    }
}

}  // namespace clvet::simulator
