// Without this pass, two work-items that write v.x and v.y would race, and writing v.x would read v.y uninitialised.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

struct ComponentRange {
    unsigned first = 0;
    unsigned count = 0;
};

std::vector<ComponentRange> find_ranges(const std::vector<bool>& is_selected) {
    std::vector<ComponentRange> ranges;
    for (unsigned index = 0; index < is_selected.size(); ++index) {
        if (is_selected[index]) {
            if (index == 0 || !is_selected[index - 1]) {
                ranges.push_back({index, 0});
            }
            ++ranges.back().count;
        }
    }
    return ranges;
}

void set_component_metadata(llvm::Instruction& access, llvm::Align alignment, std::uint64_t offset,
                            llvm::Type* vector_type) {
    Builder builder(access.getContext());
    const auto wrap = [&](std::uint64_t value) { return llvm::ConstantAsMetadata::get(builder.getInt64(value)); };
    const std::uint64_t size = access.getDataLayout().getTypeStoreSize(vector_type);
    access.setMetadata(component_metadata,
                       llvm::MDNode::get(access.getContext(), {wrap(alignment.value()), wrap(offset), wrap(size)}));
}

// For *(float4*)&array[i] and *(float4*)&p->member, Clang states the alignment that it knows from the declaration, and
// not the one that OpenCL C requires. In other cases a lesser alignment is the program's choice, as in a packed
// structure.
void restore_vector_alignment(llvm::Instruction& access) {
    const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
    if (pointer == nullptr || !llvm::getLoadStoreType(&access)->isVectorTy()) {
        return;
    }
    bool is_member = false;
    while (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(pointer)) {
        if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
            if (element->getSourceElementType()->isAggregateType() && element->getResultElementType()->isVectorTy()) {
                return;
            }
            is_member |= element->getSourceElementType()->isStructTy();
        }
        pointer = llvm::cast<llvm::Operator>(pointer)->getOperand(0);
    }
    const llvm::Align alignment = access.getDataLayout().getABITypeAlign(llvm::getLoadStoreType(&access));
    if (llvm::getLoadStoreAlignment(&access) < alignment &&
        (is_member || llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(pointer))) {
        set_component_metadata(access, alignment, 0, llvm::getLoadStoreType(&access));
    }
}

// Emits accesses to components of the vector that `load` reads, before `position`.
class ComponentBuilder {
public:
    ComponentBuilder(llvm::LoadInst& load, llvm::Instruction& position)
        : builder_(&position), load_(load), element_type_(load.getType()->getScalarType()) {}

    llvm::Value* load_components(llvm::Value* first, llvm::Type* type) {
        return annotate(builder_.CreateAlignedLoad(type, get_address(first), get_element_alignment()), first);
    }

    void store_components(llvm::Value* first, llvm::Value* value) {
        annotate(builder_.CreateAlignedStore(value, get_address(first), get_element_alignment()), first);
    }

    Builder& get_builder() { return builder_; }

private:
    [[nodiscard]] std::uint64_t get_element_size() const { return element_type_->getScalarSizeInBits() / 8; }
    [[nodiscard]] llvm::Align get_element_alignment() const {
        return llvm::commonAlignment(load_.getAlign(), get_element_size());
    }
    llvm::Value* get_address(llvm::Value* index) {
        return builder_.CreateGEP(element_type_, load_.getPointerOperand(), index);
    }

    llvm::Instruction* annotate(llvm::Instruction* access, llvm::Value* first) {
        if (const auto* index = llvm::dyn_cast<llvm::ConstantInt>(first)) {
            set_component_metadata(*access,
                                   get_memory_access(load_.getOperandUse(0)).value_or(MemoryAccess{}).alignment,
                                   index->getZExtValue() * get_element_size(), load_.getType());
        }
        return access;
    }

    Builder builder_;
    llvm::LoadInst& load_;
    llvm::Type* element_type_;
};

unsigned get_component_count(const llvm::Value& vector) {
    return llvm::cast<llvm::FixedVectorType>(vector.getType())->getNumElements();
}

// The store that writes back to where `load` read, if no other memory access lies between them.
llvm::StoreInst* find_write_back(llvm::LoadInst& load) {
    llvm::Instruction* next = load.getNextNode();
    while (llvm::isa<llvm::InsertElementInst, llvm::ShuffleVectorInst>(next)) {
        next = next->getNextNode();
    }
    auto* store = llvm::dyn_cast<llvm::StoreInst>(next);
    return store != nullptr && store->getPointerOperand() == load.getPointerOperand() ? store : nullptr;
}

// v.x = s, v[i] = s, v.xz = u
bool narrow_write(llvm::LoadInst& load, llvm::Instruction& user, llvm::StoreInst& store) {
    ComponentBuilder components(load, store);
    Builder& builder = components.get_builder();
    if (llvm::isa<llvm::InsertElementInst>(user)) {
        components.store_components(user.getOperand(2), user.getOperand(1));
    } else {
        const auto& shuffle = llvm::cast<llvm::ShuffleVectorInst>(user);
        std::vector<bool> is_written;
        for (const auto [index, source] : llvm::enumerate(shuffle.getShuffleMask())) {
            is_written.push_back(std::cmp_greater_equal(source, get_component_count(load)));
            if (!is_written.back() && std::cmp_not_equal(source, index)) {
                return false;
            }
        }
        for (const auto [first, count] : find_ranges(is_written)) {
            components.store_components(
                builder.getInt32(first),
                builder.CreateShuffleVector(&user, llvm::createSequentialMask(first, count, 0)));
        }
    }
    store.eraseFromParent();
    load.replaceAllUsesWith(llvm::Constant::getNullValue(load.getType()));
    return true;
}

// v.xz
bool narrow_swizzle(llvm::LoadInst& load, const llvm::ShuffleVectorInst& shuffle) {
    const unsigned component_count = get_component_count(load);
    std::vector<bool> is_read(component_count);
    for (const int source : shuffle.getShuffleMask()) {
        if (source >= 0 && std::cmp_less(source, component_count)) {
            is_read[source] = true;
        }
    }
    if (llvm::all_of(is_read, std::identity{})) {
        return false;
    }
    ComponentBuilder components(load, load);
    Builder& builder = components.get_builder();
    llvm::Value* vector = llvm::Constant::getNullValue(load.getType());
    for (const auto [first, count] : find_ranges(is_read)) {
        llvm::Value* part = components.load_components(
            builder.getInt32(first), llvm::FixedVectorType::get(load.getType()->getScalarType(), count));
        for (unsigned index = 0; index < count; ++index) {
            vector = builder.CreateInsertElement(vector, builder.CreateExtractElement(part, index), first + index);
        }
    }
    load.replaceAllUsesWith(vector);
    return true;
}

// Returns whether `load` has become unnecessary.
bool narrow_access(llvm::LoadInst& load) {
    llvm::StoreInst* store = find_write_back(load);
    if (load.use_empty()) {
        return store != nullptr;  // v.wzyx = u
    }
    auto* user = llvm::cast<llvm::Instruction>(load.user_back());
    if (!load.hasOneUse() || user->getOperand(0) != &load) {
        return false;
    }
    if (store != nullptr && store->getValueOperand() == user && narrow_write(load, *user, *store)) {
        return true;
    }
    if (llvm::isa<llvm::ExtractElementInst>(user)) {
        // A variable index is computed after the load.
        ComponentBuilder components(load, llvm::isa<llvm::Constant>(user->getOperand(1)) ? load : *user);
        user->replaceAllUsesWith(components.load_components(user->getOperand(1), user->getType()));
        user->eraseFromParent();
        return true;
    }
    const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(user);
    return shuffle != nullptr && narrow_swizzle(load, *shuffle);
}

bool has_variable_index(const llvm::User* user) {
    return llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(user) &&
           !llvm::isa<llvm::Constant>(user->getOperand(user->getNumOperands() - 1));
}

}  // namespace

void narrow_component_accesses(llvm::Function& function) {
    std::vector<llvm::LoadInst*> loads;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
        restore_vector_alignment(instruction);
        if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
            load != nullptr && load->getType()->isVectorTy()) {
            loads.push_back(load);
        }
    }
    // Narrowing prevents promotion, so the vector variables that can be promoted are left as they are.
    llvm::DenseMap<llvm::AllocaInst*, bool> is_initialised;
    llvm::erase_if(loads, [&](llvm::LoadInst* load) {
        auto* variable = llvm::dyn_cast<llvm::AllocaInst>(load->getPointerOperand());
        if (variable == nullptr || llvm::any_of(load->users(), has_variable_index)) {
            return false;
        }
        if (!is_initialised.contains(variable)) {
            is_initialised[variable] = !find_uses(*variable).needs_checks();
        }
        return is_initialised[variable];
    });
    for (llvm::LoadInst* load : loads) {
        if (narrow_access(*load)) {
            load->eraseFromParent();
        }
    }
    promote_private_variables(function);
}

}  // namespace clvet::simulator
