// Counters for line and branch coverage. They are numbered across the whole program, before any inlining.
#include <cstddef>
#include <set>

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

// The block's own counter is followed by one for each outcome of its branch.
struct CountedBlock {
    llvm::BasicBlock* block;
    std::uint32_t function_index;
    std::uint32_t counter_index;
    std::uint32_t outcome_count;
};

bool has_source_line(const llvm::Instruction& instruction) {
    return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0 && !instruction.isLifetimeStartOrEnd();
}

// Clang leaves a scope through a switch on a variable of its own, which is no branch of the source.
bool is_cleanup_switch(const llvm::Instruction& terminator) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(terminator.getOperand(0));
    const auto* variable = load != nullptr ? llvm::dyn_cast<llvm::AllocaInst>(load->getPointerOperand()) : nullptr;
    return variable != nullptr && !variable->hasMetadata(annotations::variable_name);
}

std::uint32_t count_outcomes(const llvm::Instruction& terminator) {
    const bool is_branch =
        terminator.getNumSuccessors() > 1 && has_source_line(terminator) && !is_cleanup_switch(terminator);
    return is_branch ? terminator.getNumSuccessors() : 0;
}

std::vector<CountedBlock> list_counted_blocks(llvm::Module& module) {
    llvm::cantFail(module.materializeAll());
    std::vector<CountedBlock> blocks;
    std::uint32_t counter_count = 0;
    for (const auto [function_index, function] : llvm::enumerate(module)) {
        if (find_kernel_body(function) != nullptr) {
            continue;
        }
        for (llvm::BasicBlock& block : function) {
            blocks.push_back({&block, static_cast<std::uint32_t>(function_index), counter_count,
                              count_outcomes(*block.getTerminator())});
            counter_count += 1 + blocks.back().outcome_count;
        }
    }
    return blocks;
}

llvm::Value* select_outcome_counter(Builder& builder, const CountedBlock& counted) {
    const auto get_counter = [&](unsigned outcome) { return builder.getInt64(counted.counter_index + 1 + outcome); };
    llvm::Instruction* terminator = counted.block->getTerminator();
    auto* selection = llvm::dyn_cast<llvm::SwitchInst>(terminator);
    if (selection == nullptr) {
        return builder.CreateSelect(llvm::cast<llvm::BranchInst>(terminator)->getCondition(), get_counter(0),
                                    get_counter(1));
    }
    llvm::Value* counter = get_counter(0);
    for (const auto& option : selection->cases()) {
        counter = builder.CreateSelect(builder.CreateICmpEQ(selection->getCondition(), option.getCaseValue()),
                                       get_counter(option.getSuccessorIndex()), counter);
    }
    return counter;
}

}  // namespace

std::vector<CoveragePoint> find_coverage_points(std::string_view bitcode) {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module = load_module(bitcode, context);
    std::vector<CoveragePoint> points;
    std::map<std::pair<std::uint32_t, SourceLocation>, std::uint32_t> branch_counts;
    for (const auto& [block, function_index, counter_index, outcome_count] : list_counted_blocks(*module)) {
        std::set<SourceLocation> lines;
        for (const llvm::Instruction& instruction : *block) {
            if (has_source_line(instruction) && lines.insert(get_source_location(instruction)).second) {
                points.push_back({get_source_location(instruction), counter_index, function_index});
            }
        }
        if (outcome_count > 0) {
            const SourceLocation location = get_source_location(*block->getTerminator());
            const std::uint32_t branch_index = branch_counts[{function_index, location}]++;
            for (std::uint32_t outcome = 0; outcome < outcome_count; ++outcome) {
                points.push_back({location, counter_index + 1 + outcome, function_index, true, branch_index, outcome});
            }
        }
    }
    return points;
}

void insert_counters(KernelModule& kernel) {
    const std::vector<CountedBlock> blocks = list_counted_blocks(*kernel.module);
    Builder builder(kernel.module->getContext());
    const llvm::FunctionCallee count =
        kernel.module->getOrInsertFunction(counter_function, builder.getVoidTy(), builder.getInt64Ty());
    for (const CountedBlock& counted : blocks) {
        builder.SetInsertPoint(counted.block->getFirstNonPHIOrDbgOrAlloca());
        builder.CreateCall(count, builder.getInt64(counted.counter_index));
        if (counted.outcome_count > 0) {
            builder.SetInsertPoint(counted.block->getTerminator());
            builder.CreateCall(count, select_outcome_counter(builder, counted));
        }
        kernel.description.counter_count = counted.counter_index + 1 + counted.outcome_count;
    }
}

void lower_counters(KernelModule& kernel) {
    llvm::Function* function = kernel.module->getFunction(counter_function);
    if (function == nullptr) {
        return;
    }
    for (llvm::User* user : llvm::make_early_inc_range(function->users())) {
        auto* call = llvm::cast<llvm::CallInst>(user);
        Builder builder(call);
        llvm::Value* counters =
            load_invariant(builder, builder.getPtrTy(), kernel.get_context(), offsetof(KernelContext, counters));
        llvm::Value* counter = builder.CreateGEP(builder.getInt64Ty(), counters, call->getArgOperand(0));
        builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), counter), builder.getInt64(1)),
                            counter);
        call->eraseFromParent();
    }
}

}  // namespace clvet::simulator
