// Lowers the functions that the engine itself defines.
#include <algorithm>
#include <array>
#include <cstddef>

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

struct WorkItemFunction {
    std::string_view name;
    bool is_per_work_item;
    std::size_t offset;
};

constexpr auto work_item_functions = std::to_array<WorkItemFunction>({
    {"get_global_id", true, offsetof(WorkItemState, global_id)},
    {"get_local_id", true, offsetof(WorkItemState, local_id)},
    {"get_global_linear_id", true, offsetof(WorkItemState, global_linear_id)},
    {"get_local_linear_id", true, offsetof(WorkItemState, local_linear_id)},
    {"get_sub_group_id", true, offsetof(WorkItemState, sub_group_id)},
    {"get_sub_group_local_id", true, offsetof(WorkItemState, sub_group_local_id)},
    {"get_sub_group_size", true, offsetof(WorkItemState, sub_group_size)},
    {"get_group_id", false, offsetof(KernelContext, group_id)},
    {"get_global_offset", false, offsetof(KernelContext, global_offset)},
    {"get_local_size", false, offsetof(KernelContext, local_size)},
    {"get_enqueued_local_size", false, offsetof(KernelContext, enqueued_local_size)},
    {"get_global_size", false, offsetof(KernelContext, global_size)},
    {"get_num_groups", false, offsetof(KernelContext, group_count)},
    {"get_work_dim", false, offsetof(KernelContext, dimension_count)},
    {"get_max_sub_group_size", false, offsetof(KernelContext, max_sub_group_size)},
    {"get_num_sub_groups", false, offsetof(KernelContext, sub_group_count)},
    {"get_enqueued_num_sub_groups", false, offsetof(KernelContext, enqueued_sub_group_count)},
});

// The identifier in a mangled name.
std::string_view demangle_function_name(llvm::StringRef symbol) {
    std::size_t length = 0;
    return symbol.consume_front("_Z") && !symbol.consumeInteger(10, length) ? symbol.take_front(length) : symbol;
}

llvm::Value* lower_work_item_function(KernelModule& kernel, llvm::CallInst& call, const WorkItemFunction& function) {
    Builder builder(&call);
    llvm::Value* offset = builder.getInt64(function.offset);
    if (call.arg_size() == 1) {
        llvm::Value* dimension = builder.CreateZExt(call.getArgOperand(0), builder.getInt64Ty());
        llvm::Value* last = builder.getInt64(DimensionValues().size() - 1);
        dimension = builder.CreateSelect(builder.CreateICmpULT(dimension, last), dimension, last);
        offset = builder.CreateAdd(offset, builder.CreateMul(dimension, builder.getInt64(sizeof(std::uint64_t))));
    }
    llvm::Value* structure = function.is_per_work_item ? kernel.get_work_item() : kernel.get_context();
    return builder.CreateTrunc(load_invariant(builder, builder.getInt64Ty(), structure, offset), call.getType());
}

llvm::Value* lower_printf(KernelModule& kernel, llvm::CallInst& call) {
    Builder builder(&call);
    const unsigned count = call.arg_size() - 1;
    llvm::Value* slots = kernel.allocate_bytes(count * sizeof(PrintfArgument), llvm::Align(alignof(PrintfArgument)));
    for (unsigned index = 0; index < count; ++index) {
        llvm::Value* value = call.getArgOperand(index + 1);
        if (llvm::Type* type = call.getParamByValType(index + 1)) {
            value = builder.CreateAlignedLoad(type, value, llvm::Align(1));
        }
        const std::uint64_t size = call.getDataLayout().getTypeAllocSize(value->getType());
        if (size > sizeof(PrintfArgument::bytes)) {
            throw SimulatorError("unsupported argument of printf, of " + std::to_string(size) + " bytes");
        }
        const auto store_member = [&](llvm::Value* member, std::size_t offset) {
            llvm::Value* address =
                builder.CreatePtrAdd(slots, builder.getInt64(index * sizeof(PrintfArgument) + offset));
            builder.CreateAlignedStore(member, address, llvm::Align(1));
        };
        store_member(value, offsetof(PrintfArgument, bytes));
        store_member(builder.getInt64(size), offsetof(PrintfArgument, size));
    }
    llvm::Value* format = builder.CreatePtrToInt(call.getArgOperand(0), builder.getInt64Ty());
    return kernel.call_hook(builder, hooks::print, call.getType(), kernel.add_site(call),
                            {format, slots, builder.getInt32(count)});
}

// The value that replaces `call`; null if the engine does not define the function.
llvm::Value* lower_call(KernelModule& kernel, llvm::CallInst& call, std::string_view name) {
    Builder builder(&call);
    const auto call_hook = [&](std::string_view hook, llvm::Type* type, llvm::ArrayRef<llvm::Value*> operands) {
        return kernel.call_hook(builder, hook, type, kernel.add_site(call), operands);
    };
    if (const auto* function = std::ranges::find(work_item_functions, name, &WorkItemFunction::name);
        function != work_item_functions.end()) {
        return lower_work_item_function(kernel, call, *function);
    }
    if (name == "barrier" || name == "work_group_barrier" || name == "sub_group_barrier") {
        kernel.description.may_wait = true;
        const unsigned scope = name == "sub_group_barrier" ? CLVET_SCOPE_SUB_GROUP : CLVET_SCOPE_WORK_GROUP;
        return call_hook(hooks::barrier, call.getType(), {builder.getInt32(scope), call.getArgOperand(0)});
    }
    if (name == "__clvet_collective") {
        kernel.description.may_wait = true;
        return call_hook(hooks::collective, call.getType(), llvm::SmallVector<llvm::Value*>(call.args()));
    }
    if (name == "mem_fence" || name == "read_mem_fence" || name == "write_mem_fence" ||
        name == "atomic_work_item_fence") {
        return call_hook(hooks::fence, call.getType(), {call.getArgOperand(0)});
    }
    if (name == "__to_global" || name == "__to_local" || name == "__to_private") {
        llvm::Value* pointer = builder.CreatePtrToInt(call.getArgOperand(0), builder.getInt64Ty());
        llvm::Value* space = builder.getInt32(call.getType()->getPointerAddressSpace());
        return builder.CreateIntToPtr(call_hook(hooks::cast, builder.getInt64Ty(), {pointer, space}), call.getType());
    }
    if (name == "__translate_sampler_initializer") {
        return builder.CreateIntToPtr(builder.CreateZExt(call.getArgOperand(0), builder.getInt64Ty()), call.getType());
    }
    return name == "printf" ? lower_printf(kernel, call) : nullptr;
}

void prepare_native_call(KernelModule& kernel, llvm::CallInst& call) {
    llvm::Function& helper = *call.getCalledFunction();
    if (builtins::find_native_helper(helper.getName()) == nullptr) {
        throw SimulatorError("unsupported function " + llvm::demangle(helper.getName()));
    }
    call.setAttributes(call.getAttributes().removeFnAttributes(call.getContext()));
    helper.setAttributes(helper.getAttributes().removeFnAttributes(call.getContext()));
    if (helper.getName().starts_with("__clvet_pure_")) {
        helper.setDoesNotAccessMemory();
        helper.setDoesNotThrow();
        helper.setWillReturn();
    } else {
        Builder builder(&call);
        builder.CreateStore(
            builder.getInt32(kernel.add_site(call)),
            builder.CreatePtrAdd(kernel.get_work_item(), builder.getInt64(offsetof(WorkItemState, native_site))));
    }
}

}  // namespace

void lower_primitives(KernelModule& kernel) {
    std::vector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        if (call != nullptr && call->getCalledFunction() == nullptr) {
            throw SimulatorError("unsupported indirect call or inline assembly");
        }
        if (call != nullptr && !call->getCalledFunction()->isIntrinsic() &&
            call->getCalledFunction()->getName() != counter_function) {
            calls.push_back(call);
        }
    }
    for (llvm::CallInst* call : calls) {
        if (llvm::Value* value =
                lower_call(kernel, *call, demangle_function_name(call->getCalledFunction()->getName()))) {
            call->replaceAllUsesWith(value);
            call->eraseFromParent();
        } else {
            prepare_native_call(kernel, *call);
        }
    }
}

}  // namespace clvet::simulator
