// One kernel as a single LLVM function, and the passes that prepare and instrument it.
#pragma once

#include <optional>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "harness/simulator/compiler/program_module.hpp"

namespace clvet::simulator {

using Builder = llvm::IRBuilder<>;

// Leaves room between the orders of consecutive blocks for the ends of the loops around them.
inline constexpr std::uint32_t block_order_step = 64;

struct KernelModule {
    CodeOptions options;
    std::unique_ptr<llvm::Module> module;
    llvm::Function* entry = nullptr;  // A KernelFunction.
    KernelDescription description;
    std::vector<llvm::Value*> arguments;  // The values of the kernel's arguments in `entry`.
    llvm::DenseMap<const llvm::BasicBlock*, std::uint32_t> block_orders;

    [[nodiscard]] llvm::Value* get_context() const { return entry->getArg(0); }
    [[nodiscard]] llvm::Value* get_work_item() const { return entry->getArg(1); }
    [[nodiscard]] llvm::Value* get_argument_block() const { return entry->getArg(2); }

    // Adds a site at the source line of `instruction`, which must still be in its original block.
    std::uint32_t add_site(const llvm::Instruction& instruction, Site site = {});
    llvm::CallInst* call_hook(Builder& builder, std::string_view name, llvm::Type* result_type, std::uint32_t site,
                              llvm::ArrayRef<llvm::Value*> operands) const;
    [[nodiscard]] llvm::AllocaInst* allocate_bytes(std::uint64_t size, llvm::Align alignment) const;
};

// Loads a member that does not change while a work-item runs.
llvm::Value* load_invariant(Builder& builder, llvm::Type* type, llvm::Value* structure, llvm::Value* offset);
llvm::Value* load_invariant(Builder& builder, llvm::Type* type, llvm::Value* structure, std::uint64_t offset);
// Inserts a block before `next` that runs if the unlikely `condition` holds, and returns its terminator.
llvm::Instruction* insert_unlikely_block(llvm::Value* condition, llvm::Instruction& next);

// A pointer operand of an instruction that reads or writes memory.
struct MemoryAccess {
    llvm::Use* pointer = nullptr;
    AccessKind kind = AccessKind::read;
    std::uint64_t size = 0;
    llvm::Align alignment;  // Required of the pointer minus component_offset.
    std::uint64_t component_offset = 0;
    std::uint64_t other_component_size = 0;

    [[nodiscard]] llvm::Instruction& get_instruction() const {
        return *llvm::cast<llvm::Instruction>(pointer->getUser());
    }
};

std::optional<MemoryAccess> get_memory_access(llvm::Use& use);

// How a function uses one of its private variables.
struct PrivateVariableUses {
    struct OffsetAccess : MemoryAccess {
        std::optional<std::uint64_t> valid_offset;  // Set if the offset is constant, in bounds and aligned.
    };
    llvm::AllocaInst* variable = nullptr;
    std::vector<OffsetAccess> accesses;
    std::vector<llvm::Instruction*> lifetime_starts;
    bool escapes = false;          // Whether `accesses` may be incomplete.
    bool is_host_storage = false;  // Whether a native helper or a hook gets its address.

    // False if every access is known to be valid, and to read only what was written before.
    [[nodiscard]] bool needs_checks() const;
};

PrivateVariableUses find_uses(llvm::AllocaInst& variable);
// Turns the variables that need no checks into SSA values.
void promote_private_variables(llvm::Function& function);

// Metadata of an access to a vector or to some of its components: the vector's alignment, their offset in it, and its
// size.
inline constexpr llvm::StringLiteral component_metadata = "clvet.component";
// Clang accesses a whole vector for `v.x`. This narrows such accesses, and promotes the variables that it can.
// Bounds and alignment remain those of the whole vector, which real compilers may access.
void narrow_component_accesses(llvm::Function& function);

// A call of this function stands for the increment of a coverage counter, until the accesses have their checks.
inline constexpr llvm::StringLiteral counter_function = "__clvet_count";

// The passes, in their order.
void insert_counters(KernelModule& kernel);
void build_entry_function(KernelModule& kernel, const std::string& kernel_name);
void lower_constant_loads(KernelModule& kernel);
void define_arithmetic(KernelModule& kernel);
void lower_primitives(KernelModule& kernel);
void instrument_accesses(KernelModule& kernel);
void lower_counters(KernelModule& kernel);

// For instrument_accesses: describes the program-scope and local variables, and returns them in the order of their
// tags.
std::vector<llvm::GlobalVariable*> describe_global_variables(KernelModule& kernel);
void replace_global_variables(KernelModule& kernel, llvm::ArrayRef<llvm::GlobalVariable*> variables);
VariableDescription describe_variable(llvm::StringRef name, AddressSpace space, llvm::Type* type,
                                      const llvm::DataLayout& layout);
llvm::Constant* get_tagged_pointer(Tag tag, llvm::Type* pointer_type);

}  // namespace clvet::simulator
