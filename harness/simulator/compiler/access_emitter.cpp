#include "harness/simulator/compiler/access_emitter.hpp"

#include <bit>
#include <cstddef>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

using ByteRanges = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

// Appends the offset and size of the padding in a type, up to a number of ranges that keeps the code small.
void find_padding(llvm::Type* type, std::uint64_t offset, const llvm::DataLayout& layout, ByteRanges& padding) {
    constexpr std::size_t max_range_count = 64;
    const auto add_range = [&](std::uint64_t start, std::uint64_t end) {
        if (start < end) {
            padding.emplace_back(offset + start, end - start);
        }
    };
    if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
        std::uint64_t end = 0;
        for (const auto [member, start] :
             llvm::zip(structure->elements(), layout.getStructLayout(structure)->getMemberOffsets())) {
            add_range(end, start);
            find_padding(member, offset + start, layout, padding);
            end = start + layout.getTypeAllocSize(member);
        }
        add_range(end, layout.getTypeAllocSize(type));
    } else if (type->isArrayTy()) {
        llvm::Type* element = type->getArrayElementType();
        for (std::uint64_t index = 0; index < type->getArrayNumElements() && padding.size() < max_range_count;
             ++index) {
            find_padding(element, offset + index * layout.getTypeAllocSize(element), layout, padding);
        }
    } else {
        add_range(layout.getTypeStoreSize(type), layout.getTypeAllocSize(type));
    }
}

void fill_bytes(Builder& builder, llvm::Value* address, std::uint64_t offset, std::uint64_t size, llvm::Value* value) {
    builder.CreateMemSet(builder.CreatePtrAdd(address, builder.getInt64(offset)), value, size, llvm::Align(1));
}

// Makes the access use a host address, about which nothing is known.
void redirect_access(const MemoryAccess& access, llvm::Value* address) {
    access.pointer->set(address);
    llvm::Instruction& instruction = access.get_instruction();
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        call->setAttributes(
            call->getAttributes().removeParamAttributes(call->getContext(), access.pointer->getOperandNo()));
    } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
        load->setAtomic(llvm::AtomicOrdering::NotAtomic);
        load->setVolatile(false);
        load->setAlignment(llvm::Align(1));
    } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        store->setAtomic(llvm::AtomicOrdering::NotAtomic);
        store->setVolatile(false);
        store->setAlignment(llvm::Align(1));
    }
}

llvm::Value* load_is_uninitialised(Builder& builder, llvm::Value* shadow, std::uint64_t size) {
    llvm::Value* expected = builder.getInt(llvm::APInt::getSplat(8 * size, llvm::APInt(8, initialised_byte)));
    return builder.CreateICmpNE(builder.CreateAlignedLoad(expected->getType(), shadow, llvm::Align(1)), expected);
}

llvm::Value* emit_is_valid(Builder& builder, const Site& site, llvm::Value* pointer, llvm::Value* offset,
                           llvm::Value* object_size) {
    llvm::Value* last_byte = builder.getInt64(site.size + site.other_component_size - 1);
    llvm::Value* limit = builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, object_size, last_byte);
    llvm::Value* component_offset = builder.getInt64(site.component_offset);
    llvm::Value* misalignment = builder.CreateAnd(builder.CreateSub(pointer, component_offset), site.alignment - 1);
    return builder.CreateAnd(builder.CreateICmpULT(builder.CreateSub(offset, component_offset), limit),
                             builder.CreateIsNull(misalignment));
}

}  // namespace

AccessEmitter::AccessEmitter(KernelModule& kernel, llvm::ArrayRef<CheckedAccess> accesses) : kernel_(kernel) {
    std::uint64_t max_size = 1;
    for (const CheckedAccess& access : accesses) {
        max_size = std::max(max_size, access.kind == AccessKind::write ? access.size : 0);
    }
    kernel.description.stack_size += max_size;
    write_buffer_ = kernel.allocate_bytes(max_size, llvm::Align(16));
    // Splitting the entry block must not separate an alloca from it.
    llvm::BasicBlock& block = kernel.entry->getEntryBlock();
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
        if (llvm::isa<llvm::AllocaInst>(instruction) && &instruction != write_buffer_) {
            instruction.moveAfter(write_buffer_);
        }
    }
    block.splitBasicBlock(block.getFirstNonPHIOrDbgOrAlloca());
    prologue_end_ = block.getTerminator();
}

void AccessEmitter::replace_private_variable(const PrivateVariableUses& uses, Tag tag) {
    llvm::AllocaInst& variable = *uses.variable;
    const std::uint64_t size = kernel_.description.variables[tag - 1].size;
    llvm::AllocaInst* storage = kernel_.allocate_bytes(2 * size, variable.getAlign());
    private_storage_[tag] = {storage, size, uses.escapes};
    Builder builder(prologue_end_);
    if (uses.escapes) {
        register_storage(builder, tag);
    }
    llvm::Value* patterns =
        load_invariant(builder, builder.getPtrTy(), kernel_.get_context(), offsetof(KernelContext, fill_patterns));
    llvm::Value* pattern = load_invariant(builder, builder.getInt8Ty(), patterns, tag);
    // Copying a structure copies its padding, which is no use of uninitialised memory.
    ByteRanges padding;
    find_padding(variable.getAllocatedType(), 0, variable.getDataLayout(), padding);
    std::vector<llvm::Instruction*> starts = uses.lifetime_starts;
    starts.push_back(prologue_end_);
    for (llvm::Instruction* start : starts) {
        builder.SetInsertPoint(start);
        fill_bytes(builder, storage, 0, size, pattern);
        fill_bytes(builder, storage, size, size, builder.getInt8(unwritten_byte));
        for (const auto& [offset, length] : padding) {
            fill_bytes(builder, storage, offset, length, builder.getInt8(0));
            fill_bytes(builder, storage, size + offset, length, builder.getInt8(initialised_byte));
        }
    }
    for (llvm::User* user : llvm::make_early_inc_range(variable.users())) {
        if (auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user)) {
            marker->eraseFromParent();
        }
    }
    variable.replaceAllUsesWith(get_tagged_pointer(tag, variable.getType()));
    variable.eraseFromParent();
}

void AccessEmitter::register_storage(Builder& builder, Tag tag) {
    llvm::Value* table =
        load_invariant(builder, builder.getPtrTy(), kernel_.get_work_item(), offsetof(WorkItemState, private_storage));
    builder.CreateStore(private_storage_[tag].address, builder.CreateConstGEP1_64(builder.getPtrTy(), table, tag));
}

llvm::Value* AccessEmitter::call_access_hook(Builder& builder, const CheckedAccess& access, llvm::Value* pointer) {
    // Registering lets the address escape, so it waits for the slow path, which the optimiser can often remove.
    const Tag tag = get_site(access).tag;
    if (private_storage_.contains(tag) && !private_storage_[tag].is_registered) {
        register_storage(builder, tag);
    }
    const std::string suffix =
        std::has_single_bit(access.size) && access.size <= 16 ? format_text("_{}", access.size) : "";
    if (access.kind == AccessKind::write) {
        return kernel_.call_hook(builder, std::string(hooks::write) + suffix, builder.getVoidTy(), access.site,
                                 {pointer, write_buffer_});
    }
    const std::string hook =
        access.kind == AccessKind::read ? std::string(hooks::read) + suffix : std::string(hooks::atomic);
    return kernel_.call_hook(builder, hook, builder.getPtrTy(), access.site, {pointer});
}

void AccessEmitter::emit_constant_private_access(const CheckedAccess& access, llvm::Value* pointer,
                                                 std::uint64_t offset) {
    llvm::Instruction& instruction = access.get_instruction();
    const PrivateStorage storage = private_storage_[get_site(access).tag];
    Builder builder(&instruction);
    redirect_access(access, builder.CreatePtrAdd(storage.address, builder.getInt64(offset)));
    if (access.kind == AccessKind::write) {
        builder.SetInsertPoint(instruction.getNextNode());
        fill_bytes(builder, storage.address, storage.size + offset, access.size, builder.getInt8(initialised_byte));
        return;
    }
    llvm::Value* shadow = builder.CreatePtrAdd(storage.address, builder.getInt64(storage.size + offset));
    builder.SetInsertPoint(insert_unlikely_block(load_is_uninitialised(builder, shadow, access.size), instruction));
    kernel_.call_hook(builder, hooks::uninitialised, builder.getVoidTy(), access.site, {pointer});
}

void AccessEmitter::emit_private_write(const CheckedAccess& access, llvm::Value* pointer) {
    llvm::Instruction& instruction = access.get_instruction();
    const Site& site = get_site(access);
    const PrivateStorage storage = private_storage_[site.tag];
    Builder builder(&instruction);
    llvm::Value* offset = builder.CreateSub(pointer, builder.getInt64(make_pointer(site.tag)));
    llvm::Value* is_valid = emit_is_valid(builder, site, pointer, offset, builder.getInt64(storage.size));
    llvm::Value* address = builder.CreatePtrAdd(storage.address, offset);
    redirect_access(access, builder.CreateSelect(is_valid, address, write_buffer_));
    llvm::Instruction* valid_end = nullptr;
    llvm::Instruction* invalid_end = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(is_valid, std::next(instruction.getIterator()), &valid_end, &invalid_end,
                                        llvm::MDBuilder(builder.getContext()).createLikelyBranchWeights());
    builder.SetInsertPoint(valid_end);
    fill_bytes(builder, address, storage.size, access.size, builder.getInt8(initialised_byte));
    builder.SetInsertPoint(invalid_end);
    call_access_hook(builder, access, pointer);
}

void AccessEmitter::emit_inline_read(const CheckedAccess& access, llvm::Value* pointer) {
    llvm::Instruction& instruction = access.get_instruction();
    const Site& site = get_site(access);
    Builder builder(&instruction);
    llvm::Value* address = nullptr;
    llvm::Value* needs_runtime = nullptr;
    if (private_storage_.contains(site.tag)) {
        const PrivateStorage storage = private_storage_[site.tag];
        llvm::Value* offset = builder.CreateSub(pointer, builder.getInt64(make_pointer(site.tag)));
        llvm::Value* is_valid = emit_is_valid(builder, site, pointer, offset, builder.getInt64(storage.size));
        address = builder.CreatePtrAdd(storage.address, builder.CreateSelect(is_valid, offset, builder.getInt64(0)));
        llvm::Value* shadow = builder.CreatePtrAdd(address, builder.getInt64(storage.size));
        needs_runtime =
            builder.CreateOr(builder.CreateNot(is_valid), load_is_uninitialised(builder, shadow, access.size));
    } else {
        Builder prologue(prologue_end_);
        llvm::Value* ranges =
            load_invariant(prologue, builder.getPtrTy(), kernel_.get_context(), offsetof(KernelContext, direct_ranges));
        const auto load_member = [&](llvm::Type* type, std::size_t offset) {
            return load_invariant(prologue, type, ranges, site.tag * sizeof(DirectRange) + offset);
        };
        llvm::Value* offset =
            builder.CreateSub(pointer, load_member(builder.getInt64Ty(), offsetof(DirectRange, base)));
        llvm::Value* size = load_member(builder.getInt64Ty(), offsetof(DirectRange, size));
        address = builder.CreatePtrAdd(load_member(builder.getPtrTy(), offsetof(DirectRange, data)), offset);
        needs_runtime = builder.CreateNot(emit_is_valid(builder, site, pointer, offset, size));
    }
    llvm::BasicBlock* head = instruction.getParent();
    builder.SetInsertPoint(insert_unlikely_block(needs_runtime, instruction));
    llvm::Value* checked_address = call_access_hook(builder, access, pointer);
    llvm::BasicBlock* slow_path = builder.GetInsertBlock();
    builder.SetInsertPoint(&instruction);
    llvm::PHINode* source = builder.CreatePHI(builder.getPtrTy(), 2);
    source->addIncoming(address, head);
    source->addIncoming(checked_address, slow_path);
    redirect_access(access, source);
}

void AccessEmitter::emit_check(const CheckedAccess& access) {
    llvm::Instruction& instruction = access.get_instruction();
    const Site& site = get_site(access);
    Builder builder(&instruction);
    llvm::Value* pointer = builder.CreatePtrToInt(access.pointer->get(), builder.getInt64Ty());
    const auto& variables = kernel_.description.variables;
    const bool is_private = private_storage_.contains(site.tag);
    const bool is_small = access.size <= max_type_alignment && access.kind != AccessKind::atomic;
    bool can_be_inline = kernel_.options.is_optimised && is_small && site.tag != 0;
    if (is_private) {
        can_be_inline &= access.size <= variables[site.tag - 1].size;
    } else if (site.tag > variables.size()) {
        const std::size_t index = site.tag - kernel_.description.get_argument_tag(0);
        can_be_inline &= kernel_.arguments[index]->getType()->getPointerAddressSpace() !=
                         static_cast<unsigned>(AddressSpace::local_memory);
    } else if (site.tag != 0) {
        can_be_inline &= variables[site.tag - 1].address_space == AddressSpace::constant_memory;
    }

    if (access.valid_offset && is_small) {
        emit_constant_private_access(access, pointer, *access.valid_offset);
    } else if (can_be_inline && access.kind == AccessKind::read) {
        emit_inline_read(access, pointer);
    } else if (can_be_inline && is_private) {
        emit_private_write(access, pointer);
    } else if (access.kind == AccessKind::write) {
        redirect_access(access, write_buffer_);
        builder.SetInsertPoint(instruction.getNextNode());
        call_access_hook(builder, access, pointer);
    } else {
        redirect_access(access, call_access_hook(builder, access, pointer));
    }
}

}  // namespace clvet::simulator
