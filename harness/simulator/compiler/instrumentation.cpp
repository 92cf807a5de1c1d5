// Routes every memory access through a check, and counts loop iterations. It runs before any optimisation, which could
// remove a dead load that is out of bounds.
#include <cstddef>
#include <functional>

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "harness/simulator/compiler/access_emitter.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

struct BackEdge {
    llvm::Instruction* branch;
    std::uint32_t site;
    bool must_reconverge;
};

bool is_non_uniform_collective(const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr || call->getCalledFunction()->getName() != llvm::StringRef(hooks::collective)) {
        return false;
    }
    const auto* scope = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(2));
    return scope == nullptr || scope->equalsInt(CLVET_SCOPE_ACTIVE_LANES);
}

std::vector<BackEdge> find_back_edges(KernelModule& kernel) {
    const llvm::DominatorTree dominators(*kernel.entry);
    const llvm::LoopInfo loops(dominators);
    std::vector<BackEdge> edges;
    for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
        Site site;
        bool must_reconverge = false;
        for (const llvm::BasicBlock* block : loop->blocks()) {
            site.order = std::max(site.order, kernel.block_orders.lookup(block));
            kernel.description.may_spin |= llvm::any_of(*block, std::mem_fn(&llvm::Instruction::isAtomic));
            must_reconverge = must_reconverge || llvm::any_of(*block, is_non_uniform_collective);
        }
        // An iteration ends after all blocks of its loop, and after the iterations of inner loops.
        site.order += block_order_step - std::min(loop->getLoopDepth(), block_order_step - 1);
        const std::uint32_t site_index = kernel.add_site(*loop->getHeader()->getTerminator(), site);
        llvm::SmallVector<llvm::BasicBlock*> latches;
        loop->getLoopLatches(latches);
        for (llvm::BasicBlock* latch : latches) {
            edges.push_back({latch->getTerminator(), site_index, must_reconverge});
        }
    }
    // A cycle that a goto enters in the middle is no loop to LoopInfo, but must reach the timeout too.
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> cycle_edges;
    llvm::FindFunctionBackedges(*kernel.entry, cycle_edges);
    for (const auto [source, target] : cycle_edges) {
        if (!dominators.dominates(target, source)) {
            auto* branch = const_cast<llvm::Instruction*>(source->getTerminator());
            edges.push_back({branch, kernel.add_site(*branch), false});
        }
    }
    return edges;
}

void instrument_back_edge(const KernelModule& kernel, const BackEdge& edge) {
    Builder builder(edge.branch);
    if (edge.must_reconverge) {
        kernel.call_hook(builder, hooks::reconverge, builder.getVoidTy(), edge.site, {});
    }
    llvm::Value* counter =
        builder.CreatePtrAdd(kernel.get_context(), builder.getInt64(offsetof(KernelContext, remaining_steps)));
    llvm::Value* remaining = builder.CreateSub(builder.CreateLoad(builder.getInt64Ty(), counter), builder.getInt64(1));
    builder.CreateStore(remaining, counter);
    builder.SetInsertPoint(insert_unlikely_block(builder.CreateIsNeg(remaining), *edge.branch));
    kernel.call_hook(builder, hooks::step, builder.getVoidTy(), edge.site, {});
}

// Instrumentation replaces the pointers of memcpy and memset with host addresses, which are in address space 0.
void remove_intrinsic_address_spaces(llvm::Function& function) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
        auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
        if (call == nullptr) {
            continue;
        }
        Builder builder(call);
        llvm::SmallVector<llvm::Type*> types;
        for (llvm::Use& operand : call->args()) {
            if (operand->getType()->isPointerTy()) {
                operand = builder.CreateAddrSpaceCast(operand, builder.getPtrTy());
                types.push_back(builder.getPtrTy());
            }
        }
        types.push_back(call->getLength()->getType());
        call->setCalledFunction(
            llvm::Intrinsic::getOrInsertDeclaration(function.getParent(), call->getIntrinsicID(), types));
    }
}

bool is_release(const llvm::Instruction& instruction) {
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        return llvm::isReleaseOrStronger(store->getOrdering());
    }
    if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
        return llvm::isReleaseOrStronger(update->getOrdering());
    }
    const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction);
    return exchange != nullptr && llvm::isReleaseOrStronger(exchange->getSuccessOrdering());
}

// Decides which accesses need a check, and which objects each can reach.
class AccessAnalysis {
public:
    explicit AccessAnalysis(KernelModule& kernel) : kernel_(kernel), globals_(describe_global_variables(kernel)) {
        for (llvm::Argument& argument : kernel.entry->args()) {
            unchecked_objects_.insert(&argument);
        }
        for (const auto [index, variable] : llvm::enumerate(globals_)) {
            tags_[variable] = static_cast<Tag>(index + 1);
        }
        for (llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
            if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
                add_private_variable(find_uses(*variable));
            }
        }
        for (const auto [index, argument] : llvm::enumerate(kernel.arguments)) {
            tags_.try_emplace(argument, kernel.description.get_argument_tag(index));
        }
        if (kernel.description.get_argument_tag(kernel.arguments.size()) > max_tag) {
            throw SimulatorError(format_text("unsupported kernel with more than {} variables", max_tag));
        }
        for (llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
            for (llvm::Use& operand : instruction.operands()) {
                if (const auto access = operand->getType()->isPointerTy() ? get_memory_access(operand) : std::nullopt) {
                    add_access(*access);
                }
            }
        }
        mark_atomic_reads();
    }

    void emit_checks() {
        AccessEmitter emitter(kernel_, accesses_);
        replace_global_variables(kernel_, globals_);
        for (const PrivateVariableUses& uses : private_variables_) {
            emitter.replace_private_variable(uses, tags_[uses.variable]);
        }
        for (const CheckedAccess& access : accesses_) {
            emitter.emit_check(access);
        }
    }

private:
    void add_private_variable(PrivateVariableUses uses) {
        llvm::AllocaInst& variable = *uses.variable;
        if (!variable.isStaticAlloca() || (uses.is_host_storage && uses.escapes)) {
            throw SimulatorError("unsupported use of private memory");
        }
        if (uses.is_host_storage || !uses.needs_checks()) {
            unchecked_objects_.insert(&variable);
            return;
        }
        const llvm::MDNode* name = variable.getMetadata(annotations::variable_name);
        kernel_.description.variables.push_back(describe_variable(
            name != nullptr ? llvm::cast<llvm::MDString>(name->getOperand(0))->getString() : "(temporary)",
            AddressSpace::private_memory, variable.getAllocatedType(), variable.getDataLayout()));
        tags_[&variable] = static_cast<Tag>(kernel_.description.variables.size());
        for (const auto& access : uses.accesses) {
            valid_offsets_[access.pointer] = access.valid_offset;
        }
        private_variables_.push_back(std::move(uses));
    }

    void mark_written(const llvm::Value& object) {
        const Tag tag = tags_.lookup(&object);
        for (const auto [index, argument] : llvm::enumerate(kernel_.description.arguments)) {
            argument.may_be_written |= tag == 0 || tag == kernel_.description.get_argument_tag(index);
        }
    }

    void add_access(const MemoryAccess& access) {
        llvm::SmallVector<const llvm::Value*> objects;
        llvm::getUnderlyingObjects(access.pointer->get(), objects, nullptr, 0);
        if (access.size == 0 || (objects.size() == 1 && unchecked_objects_.contains(objects.front()))) {
            return;
        }
        for (const llvm::Value* object : objects) {
            if (access.kind != AccessKind::read) {
                mark_written(*object);
            }
        }
        const llvm::Instruction& instruction = access.get_instruction();
        Site site;
        site.size = static_cast<std::uint32_t>(access.size);
        site.tag = objects.size() == 1 ? tags_.lookup(objects.front()) : 0;
        site.alignment = static_cast<std::uint32_t>(access.alignment.value());
        site.component_offset = static_cast<std::uint32_t>(access.component_offset);
        site.other_component_size = static_cast<std::uint32_t>(access.other_component_size);
        site.is_atomic_store = access.kind == AccessKind::atomic && llvm::isa<llvm::StoreInst>(instruction);
        site.is_release = is_release(instruction);
        accesses_.push_back({{access, valid_offsets_.lookup(access.pointer)}, kernel_.add_site(instruction, site)});
    }

    // OpenCL C 1.2 has no atomic load. Kernels use a volatile one, or a plain one to start a compare-and-swap loop.
    void mark_atomic_reads() {
        llvm::SmallDenseSet<Tag> exchanged_tags;
        bool has_atomics = false;
        for (const CheckedAccess& access : accesses_) {
            has_atomics |= access.kind == AccessKind::atomic;
            if (llvm::isa<llvm::AtomicCmpXchgInst>(access.get_instruction())) {
                exchanged_tags.insert(kernel_.description.sites[access.site].tag);
            }
        }
        for (const CheckedAccess& access : accesses_) {
            Site& site = kernel_.description.sites[access.site];
            if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&access.get_instruction())) {
                site.is_atomic_read =
                    load->isAtomic() || (load->isVolatile() && has_atomics) || exchanged_tags.contains(site.tag);
            }
        }
    }

    KernelModule& kernel_;
    std::vector<llvm::GlobalVariable*> globals_;
    std::vector<PrivateVariableUses> private_variables_;
    std::vector<CheckedAccess> accesses_;
    llvm::DenseMap<const llvm::Value*, Tag> tags_;
    llvm::DenseMap<const llvm::Use*, std::optional<std::uint64_t>> valid_offsets_;
    llvm::DenseSet<const llvm::Value*> unchecked_objects_;
};

}  // namespace

void instrument_accesses(KernelModule& kernel) {
    remove_intrinsic_address_spaces(*kernel.entry);
    const std::vector<BackEdge> back_edges = find_back_edges(kernel);
    AccessAnalysis analysis(kernel);
    // The quick code generator gives each value a stack slot, of up to the size of the largest vector.
    kernel.description.stack_size = std::uint64_t{kernel.entry->getInstructionCount()} * max_type_alignment;
    for (const llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
        if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
            // The variable, its record of uninitialised bytes, and a copy on its way to memory.
            kernel.description.stack_size +=
                3 * variable->getDataLayout().getTypeAllocSize(variable->getAllocatedType());
        }
    }
    analysis.emit_checks();
    for (const BackEdge& edge : back_edges) {
        instrument_back_edge(kernel, edge);
    }
}

}  // namespace clvet::simulator
