// Builds the entry function of a kernel, with every function that it calls inlined.
#include "harness/simulator/compiler/kernel_module.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

void create_entry(KernelModule& kernel, llvm::Function& function) {
    llvm::LLVMContext& context = function.getContext();
    const llvm::DataLayout& layout = function.getDataLayout();
    llvm::Type* pointer = llvm::PointerType::get(context, 0);
    kernel.entry = llvm::Function::Create(
        llvm::FunctionType::get(llvm::Type::getVoidTy(context), {pointer, pointer, pointer}, false),
        llvm::GlobalValue::ExternalLinkage, entry_symbol, *kernel.module);
    Builder builder(llvm::BasicBlock::Create(context, "", kernel.entry));
    std::uint64_t& offset = kernel.description.argument_block_size;
    for (const llvm::Argument& argument : function.args()) {
        llvm::Type* type = get_value_type(argument);
        kernel.description.arguments.push_back(
            {offset, get_metadata_integer(*function.getMetadata(annotations::element_sizes), argument.getArgNo()),
             get_metadata_integer(*function.getMetadata(annotations::local_alignments), argument.getArgNo())});
        llvm::Value* address = builder.CreatePtrAdd(kernel.get_argument_block(), builder.getInt64(offset));
        if (argument.hasByValAttr()) {
            llvm::AllocaInst* copy = builder.CreateAlloca(type);
            copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
            builder.CreateMemCpy(copy, copy->getAlign(), address, llvm::Align(1), layout.getTypeAllocSize(type));
            kernel.arguments.push_back(copy);
        } else {
            kernel.arguments.push_back(builder.CreateAlignedLoad(type, address, llvm::Align(1)));
        }
        offset += layout.getTypeAllocSize(type);
    }
    builder.CreateCall(&function, kernel.arguments)->setCallingConv(function.getCallingConv());
    builder.CreateRetVoid();
    // The inliner merges the callee's allocas only with those at the very start of the block.
    for (llvm::Value* argument : kernel.arguments) {
        if (auto* copy = llvm::dyn_cast<llvm::AllocaInst>(argument)) {
            copy->moveBefore(kernel.entry->getEntryBlock().begin());
        }
    }
}

bool has_double_arithmetic(const llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
        // The calling convention also passes float2 as double, so loads and calls tell nothing.
        return (instruction.isBinaryOp() || llvm::isa<llvm::IntrinsicInst>(instruction)) &&
               instruction.getType()->getScalarType()->isDoubleTy();
    });
}

void remove_functions(llvm::Module& module, llvm::function_ref<bool(llvm::Function&)> is_removed) {
    std::vector<llvm::Function*> removed;
    for (llvm::Function& function : module) {
        if (is_removed(function)) {
            removed.push_back(&function);
        }
    }
    for (llvm::Function* function : removed) {
        function->deleteBody();
    }
    for (llvm::Function* function : removed) {
        function->replaceAllUsesWith(llvm::Constant::getNullValue(function->getType()));
        function->eraseFromParent();
    }
}

void link_builtins(llvm::Module& module) {
    llvm::Linker linker(module);
    llvm::StringSet<> requested_symbols;
    for (bool is_complete = false; !is_complete;) {
        llvm::SetVector<llvm::StringRef> bitcodes;
        for (const llvm::Function& function : module) {
            if (function.isDeclaration() && !function.isIntrinsic() &&
                requested_symbols.insert(function.getName()).second) {
                if (const std::string_view bitcode = builtins::find_bitcode(function.getName()); !bitcode.empty()) {
                    bitcodes.insert(bitcode);
                }
            }
        }
        for (const llvm::StringRef bitcode : bitcodes) {
            if (linker.linkInModule(load_module(bitcode, module.getContext()), llvm::Linker::LinkOnlyNeeded)) {
                throw SimulatorError("cannot link the built-in functions");
            }
        }
        is_complete = bitcodes.empty();
    }
}

void inline_all_calls(llvm::Function& entry) {
    llvm::SmallVector<llvm::CallBase*> calls{llvm::cast<llvm::CallBase>(entry.back().back().getPrevNode())};
    while (!calls.empty()) {
        llvm::CallBase* call = calls.pop_back_val();
        const llvm::Function* callee = call->getCalledFunction();
        if (callee == nullptr) {
            throw SimulatorError("unsupported indirect call, or call with the wrong signature, of '" +
                                 llvm::demangle(call->getCalledOperand()->getName()) + "'");
        }
        if (callee->isDeclaration()) {
            continue;
        }
        llvm::InlineFunctionInfo info;
        if (const llvm::InlineResult result = llvm::InlineFunction(*call, info); !result.isSuccess()) {
            throw SimulatorError(
                format_text("cannot inline '{}': {}", callee->getName().str(), result.getFailureReason()));
        }
        calls.append(info.InlinedCallSites);
    }
}

}  // namespace

void build_entry_function(KernelModule& kernel, const std::string& kernel_name) {
    llvm::Module& module = *kernel.module;
    llvm::Function& function = *module.getFunction(kernel_name);
    const References references = find_references(function);
    remove_functions(module, [&](llvm::Function& other) { return !references.functions.contains(&other); });
    for (llvm::Function* referenced : references.functions) {
        if (!referenced->isDeclaration()) {
            llvm::EliminateUnreachableBlocks(*referenced);
            narrow_component_accesses(*referenced);
            kernel.description.uses_double |= has_double_arithmetic(*referenced);
        }
    }
    kernel.description.requests_flush_to_zero = function.getFnAttribute(annotations::flush_to_zero).getValueAsBool();
    create_entry(kernel, function);
    link_builtins(module);
    // The inliner would fold a load from a constant, even one that is out of bounds.
    for (llvm::GlobalVariable& variable : module.globals()) {
        variable.setConstant(false);
    }
    inline_all_calls(*kernel.entry);
    remove_functions(module, [&](llvm::Function& other) { return &other != kernel.entry && !other.isDeclaration(); });
    llvm::EliminateUnreachableBlocks(*kernel.entry);
    promote_private_variables(*kernel.entry);
    for (const llvm::BasicBlock& block : *kernel.entry) {
        const std::uint32_t order = kernel.block_orders.size() * block_order_step;
        kernel.block_orders[&block] = order;
    }
}

std::uint32_t KernelModule::add_site(const llvm::Instruction& instruction, Site site) {
    SourceLocation file = get_source_location(instruction);
    site.line = std::exchange(file.line, 0);
    const auto known_file = llvm::find(description.files, file);
    site.file_index = static_cast<std::uint32_t>(known_file - description.files.begin());
    if (known_file == description.files.end()) {
        description.files.push_back(std::move(file));
    }
    if (site.order == 0) {
        site.order = block_orders.lookup(instruction.getParent());
    }
    description.sites.push_back(site);
    return static_cast<std::uint32_t>(description.sites.size() - 1);
}

llvm::CallInst* KernelModule::call_hook(Builder& builder, std::string_view name, llvm::Type* result_type,
                                        std::uint32_t site, llvm::ArrayRef<llvm::Value*> operands) const {
    llvm::SmallVector<llvm::Value*> values{get_context(), builder.getInt32(site)};
    values.append(operands.begin(), operands.end());
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::Value* value : values) {
        types.push_back(value->getType());
    }
    return builder.CreateCall(module->getOrInsertFunction(name, llvm::FunctionType::get(result_type, types, false)),
                              values);
}

llvm::AllocaInst* KernelModule::allocate_bytes(std::uint64_t size, llvm::Align alignment) const {
    Builder builder(&entry->getEntryBlock(), entry->getEntryBlock().begin());
    llvm::AllocaInst* storage = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), size));
    storage->setAlignment(alignment);
    return storage;
}

llvm::Value* load_invariant(Builder& builder, llvm::Type* type, llvm::Value* structure, llvm::Value* offset) {
    llvm::LoadInst* load = builder.CreateLoad(type, builder.CreatePtrAdd(structure, offset));
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(builder.getContext(), {}));
    return load;
}

llvm::Value* load_invariant(Builder& builder, llvm::Type* type, llvm::Value* structure, std::uint64_t offset) {
    return load_invariant(builder, type, structure, builder.getInt64(offset));
}

llvm::Instruction* insert_unlikely_block(llvm::Value* condition, llvm::Instruction& next) {
    return llvm::SplitBlockAndInsertIfThen(condition, next.getIterator(), false,
                                           llvm::MDBuilder(next.getContext()).createUnlikelyBranchWeights());
}

}  // namespace clvet::simulator
