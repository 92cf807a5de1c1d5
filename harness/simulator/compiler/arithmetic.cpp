// Gives every operation one defined result, so that nothing traps and optimisation cannot change a value.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

void replace_instruction(llvm::Instruction& instruction, llvm::Value* value) {
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
}

void remove_assumptions(llvm::Instruction& instruction) {
    instruction.dropPoisonGeneratingAnnotations();
    if (llvm::isa<llvm::FPMathOperator>(instruction)) {
        instruction.copyFastMathFlags(llvm::FastMathFlags());
    }
    for (const unsigned kind :
         {llvm::LLVMContext::MD_tbaa, llvm::LLVMContext::MD_tbaa_struct, llvm::LLVMContext::MD_alias_scope,
          llvm::LLVMContext::MD_noalias, llvm::LLVMContext::MD_noundef, llvm::LLVMContext::MD_invariant_load}) {
        instruction.setMetadata(kind, nullptr);
    }
    for (llvm::Use& operand : instruction.operands()) {
        auto* constant = llvm::dyn_cast<llvm::Constant>(operand);
        if (constant != nullptr &&
            (llvm::isa<llvm::UndefValue>(constant) || constant->containsUndefOrPoisonElement())) {
            llvm::Type* type = constant->getType();
            operand =
                llvm::PatternMatch::match(constant, llvm::PatternMatch::m_Undef())
                    ? llvm::Constant::getNullValue(type)
                    : llvm::Constant::replaceUndefsWith(constant, llvm::Constant::getNullValue(type->getScalarType()));
        }
    }
    if (auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
        llvm::SmallVector<int> mask(shuffle->getShuffleMask());
        llvm::replace(mask, llvm::PoisonMaskElem, 0);
        shuffle->setShuffleMask(mask);
    }
}

// Division by zero, and of the most negative value by -1, gives an unspecified value in OpenCL C.
void guard_division(llvm::Instruction& division, bool is_signed) {
    Builder builder(&division);
    llvm::Type* type = division.getType();
    llvm::Value* divisor = division.getOperand(1);
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(divisor);
        constant != nullptr && !constant->isZero() && !constant->isMinusOne()) {
        return;
    }
    llvm::Value* traps = builder.CreateIsNull(divisor);
    if (is_signed) {
        llvm::Value* minimum =
            llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
        traps = builder.CreateOr(
            traps, builder.CreateAnd(builder.CreateICmpEQ(division.getOperand(0), minimum),
                                     builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type))));
    }
    division.setOperand(1, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
}

// Like GPUs: saturate to at least 32 bits, then truncate.
void saturate_conversion(llvm::Instruction& conversion, llvm::Intrinsic::ID intrinsic) {
    Builder builder(&conversion);
    llvm::Type* type = conversion.getType();
    const bool is_narrow = type->getScalarSizeInBits() < 32;
    llvm::Value* value =
        builder.CreateIntrinsic(is_narrow ? type->getWithNewBitWidth(32) : type,
                                is_narrow ? llvm::Intrinsic::fptosi_sat : intrinsic, {conversion.getOperand(0)});
    replace_instruction(conversion, builder.CreateTrunc(value, type));
}

void wrap_vector_index(llvm::Instruction& instruction) {
    llvm::Use& index = instruction.getOperandUse(instruction.getNumOperands() - 1);
    const unsigned count = llvm::cast<llvm::FixedVectorType>(instruction.getOperand(0)->getType())->getNumElements();
    Builder builder(&instruction);
    index = builder.CreateURem(builder.CreateZExt(index, builder.getInt64Ty()), builder.getInt64(count));
}

// LLVM would leave it to the processor whether `a * b + c` is fused. Here it is, except in half precision.
llvm::Value* emit_multiply_add(llvm::IntrinsicInst& call) {
    Builder builder(&call);
    if (call.getType()->getScalarType()->isHalfTy()) {
        return builder.CreateFAdd(builder.CreateFMul(call.getArgOperand(0), call.getArgOperand(1)),
                                  call.getArgOperand(2));
    }
    return builder.CreateFMA(call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2));
}

void define_intrinsic(llvm::IntrinsicInst& call) {
    switch (call.getIntrinsicID()) {
        case llvm::Intrinsic::fmuladd:
            replace_instruction(call, emit_multiply_add(call));
            break;
        case llvm::Intrinsic::assume:
        case llvm::Intrinsic::experimental_noalias_scope_decl:
            call.eraseFromParent();
            break;
        case llvm::Intrinsic::trap:
        case llvm::Intrinsic::debugtrap:
            throw SimulatorError("unsupported call of __builtin_trap");
        default:
            break;
    }
}

void define_instruction(llvm::Instruction& instruction) {
    switch (instruction.getOpcode()) {
        case llvm::Instruction::SDiv:
        case llvm::Instruction::SRem:
            guard_division(instruction, true);
            break;
        case llvm::Instruction::UDiv:
        case llvm::Instruction::URem:
            guard_division(instruction, false);
            break;
        case llvm::Instruction::FPToSI:
            saturate_conversion(instruction, llvm::Intrinsic::fptosi_sat);
            break;
        case llvm::Instruction::FPToUI:
            saturate_conversion(instruction, llvm::Intrinsic::fptoui_sat);
            break;
        case llvm::Instruction::ExtractElement:
        case llvm::Instruction::InsertElement:
            wrap_vector_index(instruction);
            break;
        case llvm::Instruction::Unreachable:
            Builder(&instruction).CreateRetVoid();
            instruction.eraseFromParent();
            break;
        default:
            if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
                define_intrinsic(*call);
            }
    }
}

void flush_half_result(llvm::Instruction& operation) {
    Builder builder(operation.getNextNode());
    llvm::Type* type = operation.getType()->getWithNewType(builder.getInt16Ty());
    llvm::Value* bits = builder.CreateBitCast(&operation, type);
    llvm::Value* is_subnormal = builder.CreateIsNull(builder.CreateAnd(bits, 0x7C00));
    llvm::Value* result = builder.CreateSelect(is_subnormal, builder.CreateAnd(bits, 0x8000), bits);
    operation.replaceUsesWithIf(builder.CreateBitCast(result, operation.getType()),
                                [&](const llvm::Use& use) { return use.getUser() != bits; });
}

}  // namespace

void define_arithmetic(KernelModule& kernel) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*kernel.entry))) {
        remove_assumptions(instruction);
        define_instruction(instruction);
    }
    for (llvm::Instruction& instruction : llvm::instructions(*kernel.entry)) {
        if (kernel.options.flushes_half_subnormals && instruction.isBinaryOp() &&
            instruction.getType()->getScalarType()->isHalfTy()) {
            flush_half_result(instruction);
        }
    }
}

}  // namespace clvet::simulator
