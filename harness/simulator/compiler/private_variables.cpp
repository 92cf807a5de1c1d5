// Finds the private variables that need no checks at run time.
#include <map>

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

void add_uses(llvm::Value& pointer, std::optional<std::int64_t> offset, PrivateVariableUses& uses) {
    const llvm::DataLayout& layout = uses.variable->getDataLayout();
    const std::uint64_t size = layout.getTypeAllocSize(uses.variable->getAllocatedType());
    for (llvm::Use& use : pointer.uses()) {
        auto* user = llvm::cast<llvm::Instruction>(use.getUser());
        if (const auto access = get_memory_access(use)) {
            const std::uint64_t start = offset.value_or(0) - access->component_offset;
            const bool is_valid = offset && start < size &&
                                  access->size + access->other_component_size <= size - start &&
                                  llvm::isAligned(access->alignment, start);
            uses.accesses.push_back({*access, is_valid ? std::optional<std::uint64_t>(*offset) : std::nullopt});
        } else if (const auto* element = llvm::dyn_cast<llvm::GetElementPtrInst>(user)) {
            llvm::APInt total(64, offset.value_or(0), true);
            const bool is_constant = offset && element->accumulateConstantOffset(layout, total);
            add_uses(*user, is_constant ? std::optional(total.getSExtValue()) : std::nullopt, uses);
        } else if (llvm::isa<llvm::AddrSpaceCastInst>(user)) {
            add_uses(*user, offset, uses);
        } else if (const auto* marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user)) {
            if (marker->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
                uses.lifetime_starts.push_back(user);
            }
        } else if (llvm::isa<llvm::CallInst>(user)) {
            uses.is_host_storage = true;
        } else {
            uses.escapes = true;
        }
    }
}

// Searches backwards from reads of one range of bytes for a path on which no single write covers the range.
class InitialisationSearch {
public:
    InitialisationSearch(const PrivateVariableUses& uses, std::uint64_t offset, std::uint64_t size) {
        for (const llvm::Instruction* start : uses.lifetime_starts) {
            events_[start->getParent()].push_back(start);
        }
        for (const auto& access : uses.accesses) {
            if (access.kind == AccessKind::write && access.valid_offset && *access.valid_offset <= offset &&
                offset + size <= *access.valid_offset + access.size) {
                events_[access.get_instruction().getParent()].push_back(&access.get_instruction());
            }
        }
    }

    bool may_be_uninitialised(const llvm::Instruction& read) {
        llvm::SmallVector<const llvm::Instruction*> positions{&read};
        while (!positions.empty()) {
            const llvm::Instruction* position = positions.pop_back_val();
            const llvm::Instruction* event = find_previous_event(*position);
            if (event != nullptr ? llvm::isa<llvm::LifetimeIntrinsic>(event) : position->getParent()->isEntryBlock()) {
                return true;
            }
            for (const llvm::BasicBlock* block : llvm::predecessors(position->getParent())) {
                if (event == nullptr && visited_blocks_.insert(block).second) {
                    positions.push_back(block->getTerminator());
                }
            }
        }
        return false;
    }

private:
    [[nodiscard]] const llvm::Instruction* find_previous_event(const llvm::Instruction& position) const {
        const llvm::Instruction* latest = nullptr;
        for (const llvm::Instruction* event : events_.lookup(position.getParent())) {
            if (event->comesBefore(&position) && (latest == nullptr || latest->comesBefore(event))) {
                latest = event;
            }
        }
        return latest;
    }

    llvm::SmallDenseMap<const llvm::BasicBlock*, llvm::SmallVector<const llvm::Instruction*, 2>> events_;
    llvm::SmallPtrSet<const llvm::BasicBlock*, 8> visited_blocks_;
};

MemoryAccess describe_load_or_store(llvm::Use& use, AccessKind kind) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const std::uint64_t size = user->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(user));
    if (const llvm::MDNode* component = user->getMetadata(component_metadata)) {
        const std::uint64_t offset = get_metadata_integer(*component, 1);
        const std::uint64_t vector_size = std::max(get_metadata_integer(*component, 2), offset + size);
        return {&use, kind, size, llvm::Align(get_metadata_integer(*component, 0)), offset, vector_size - size};
    }
    // Clang states the alignment of an array or a structure for its first element. Built-in functions use a volatile
    // access to ask for more alignment than its size.
    const llvm::Align max_alignment(user->isVolatile() ? max_type_alignment
                                                       : llvm::PowerOf2Ceil(std::max<std::uint64_t>(size, 1)));
    return {&use, kind, size, std::min(llvm::getLoadStoreAlignment(user), max_alignment)};
}

}  // namespace

std::optional<MemoryAccess> get_memory_access(llvm::Use& use) {
    const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const unsigned index = use.getOperandNo();
    if (llvm::isa<llvm::LoadInst>(user)) {
        return describe_load_or_store(use, AccessKind::read);
    }
    if (llvm::isa<llvm::StoreInst>(user) && index == llvm::StoreInst::getPointerOperandIndex()) {
        return describe_load_or_store(use, user->isAtomic() ? AccessKind::atomic : AccessKind::write);
    }
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user) && index == 0) {
        const std::uint64_t size = user->getDataLayout().getTypeStoreSize(user->getOperand(1)->getType());
        return MemoryAccess{&use, AccessKind::atomic, size, llvm::Align(size)};
    }
    const auto* call = llvm::dyn_cast<llvm::MemIntrinsic>(user);
    if (call == nullptr || !call->isArgOperand(&use) || !use->getType()->isPointerTy()) {
        return std::nullopt;
    }
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(call->getLength());
    if (length == nullptr) {
        throw SimulatorError("unsupported memcpy or memset of variable length");
    }
    return MemoryAccess{&use, index == 0 ? AccessKind::write : AccessKind::read, length->getZExtValue(),
                        call->getParamAlign(index).valueOrOne()};
}

PrivateVariableUses find_uses(llvm::AllocaInst& variable) {
    PrivateVariableUses uses;
    uses.variable = &variable;
    add_uses(variable, 0, uses);
    return uses;
}

bool PrivateVariableUses::needs_checks() const {
    if (escapes) {
        return true;
    }
    std::map<std::pair<std::uint64_t, std::uint64_t>, InitialisationSearch> searches;
    return llvm::any_of(accesses, [&](const OffsetAccess& access) {
        if (!access.valid_offset || access.kind == AccessKind::write) {
            return !access.valid_offset;
        }
        auto& search =
            searches.try_emplace({*access.valid_offset, access.size}, *this, *access.valid_offset, access.size)
                .first->second;
        return search.may_be_uninitialised(access.get_instruction());
    });
}

void promote_private_variables(llvm::Function& function) {
    llvm::DominatorTree dominators(function);
    // Promoting a pointer can make the variable that it points to promotable.
    for (;;) {
        std::vector<llvm::AllocaInst*> promotable;
        for (llvm::Instruction& instruction : function.getEntryBlock()) {
            auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
            if (variable != nullptr && llvm::isAllocaPromotable(variable) && !find_uses(*variable).needs_checks()) {
                promotable.push_back(variable);
            }
        }
        if (promotable.empty()) {
            return;
        }
        llvm::PromoteMemToReg(promotable, dominators);
    }
}

}  // namespace clvet::simulator
