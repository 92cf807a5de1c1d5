#include "harness/simulator/compiler/program_module.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Linker/Linker.h>

#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

void add_references(llvm::Value* value, References& references) {
    if (auto* function = llvm::dyn_cast<llvm::Function>(value)) {
        references.functions.insert(function);
    } else if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
        if (references.variables.insert(variable) && variable->hasInitializer()) {
            add_references(variable->getInitializer(), references);
        }
    } else if (auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
        for (llvm::Value* operand : constant->operands()) {
            add_references(operand, references);
        }
    }
}

// `is_finished` is false for the functions on the call stack.
const llvm::Function* find_recursion(const llvm::Function& function,
                                     llvm::DenseMap<const llvm::Function*, bool>& is_finished) {
    if (const auto [entry, is_new] = is_finished.try_emplace(&function, false); !is_new) {
        return entry->second ? nullptr : &function;
    }
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
        if (const llvm::Function* recursive = callee != nullptr ? find_recursion(*callee, is_finished) : nullptr) {
            return recursive;
        }
    }
    is_finished[&function] = true;
    return nullptr;
}

std::string find_link_errors(const llvm::Function& kernel, const References& references) {
    std::string errors;
    const auto add_error = [&](std::string_view description, const llvm::GlobalValue& symbol) {
        errors += format_text("error: kernel '{}' uses the {} '{}'\n", kernel.getName().str(), description,
                              llvm::demangle(symbol.getName()));
    };
    for (const llvm::Function* function : references.functions) {
        // The names of built-in functions are mangled or reserved.
        const llvm::StringRef name = function->getName();
        if (function->isDeclaration() && !function->isIntrinsic() && !name.starts_with("_Z") &&
            !name.starts_with("__") && name != "printf" && builtins::find_bitcode(name).empty()) {
            add_error("undefined function", *function);
        }
    }
    for (const llvm::GlobalVariable* variable : references.variables) {
        if (variable->isDeclaration()) {
            add_error("undefined variable", *variable);
        }
    }
    llvm::DenseMap<const llvm::Function*, bool> is_finished;
    if (const llvm::Function* function = find_recursion(kernel, is_finished)) {
        add_error("recursive function", *function);
    }
    return errors;
}

std::uint64_t get_variable_size(const llvm::GlobalVariable& variable, AddressSpace space) {
    return variable.getAddressSpace() == static_cast<unsigned>(space)
               ? variable.getDataLayout().getTypeAllocSize(variable.getValueType()).getFixedValue()
               : 0;
}

ArgumentInfo describe_argument(const llvm::Argument& argument) {
    const llvm::Function& kernel = *argument.getParent();
    const auto get_text = [&](llvm::StringRef kind) {
        return llvm::cast<llvm::MDString>(kernel.getMetadata(kind)->getOperand(argument.getArgNo()))->getString().str();
    };
    ArgumentInfo info;
    info.name = get_text("kernel_arg_name");
    info.type_name = get_text("kernel_arg_type");
    info.base_type_name = get_text("kernel_arg_base_type");
    info.type_qualifiers = get_text("kernel_arg_type_qual");
    info.address_space = static_cast<AddressSpace>(
        get_metadata_integer(*kernel.getMetadata("kernel_arg_addr_space"), argument.getArgNo()));
    if (const std::string access = get_text("kernel_arg_access_qual"); access != "none") {
        info.kind = ArgumentKind::image;
        info.image_access = ImageAccess::read_write;
        if (access != "read_write") {
            info.image_access = access == "read_only" ? ImageAccess::read_only : ImageAccess::write_only;
        }
    } else if (info.base_type_name == "sampler_t") {
        info.kind = ArgumentKind::sampler;
    } else if (info.address_space == AddressSpace::local_memory) {
        info.kind = ArgumentKind::local;
    } else if (info.address_space != AddressSpace::private_memory) {
        info.kind = ArgumentKind::buffer;
    } else {
        info.size = kernel.getDataLayout().getTypeAllocSize(get_value_type(argument));
    }
    return info;
}

SourceLocation make_location(const llvm::Module& module, const llvm::DILocalScope& scope, unsigned line) {
    llvm::StringRef file = scope.getFilename();
    file.consume_front(header_directory);
    // The linker lists the compile units in the order of its inputs.
    const auto units = module.getNamedMetadata("llvm.dbg.cu")->operands();
    const auto unit_index = std::distance(units.begin(), llvm::find(units, scope.getSubprogram()->getUnit()));
    return {file == llvm::StringRef(source_file_name) ? "" : file.str(), line, static_cast<std::uint32_t>(unit_index)};
}

KernelInfo describe_kernel(const llvm::Function& kernel, const References& references) {
    KernelInfo info;
    info.name = kernel.getName();
    const llvm::Function* body = find_kernel_body(kernel);
    if (const llvm::DISubprogram* definition = (body != nullptr ? *body : kernel).getSubprogram()) {
        info.location = make_location(*kernel.getParent(), *definition, definition->getLine());
    }
    info.attributes = kernel.getFnAttribute(annotations::source_attributes).getValueAsString();
    for (const llvm::Argument& argument : kernel.args()) {
        info.arguments.push_back(describe_argument(argument));
    }
    if (const llvm::MDNode* size = kernel.getMetadata("reqd_work_group_size")) {
        info.required_work_group_size = {get_metadata_integer(*size, 0), get_metadata_integer(*size, 1),
                                         get_metadata_integer(*size, 2)};
    }
    info.required_sub_group_size =
        static_cast<std::uint32_t>(kernel.getFnAttributeAsParsedInteger(annotations::sub_group_size));
    info.requires_uniform_work_groups = kernel.getFnAttribute("uniform-work-group-size").getValueAsBool();
    for (const llvm::GlobalVariable* variable : references.variables) {
        info.local_memory_size += get_variable_size(*variable, AddressSpace::local_memory);
    }
    for (const llvm::Function* function : references.functions) {
        info.uses_sub_groups |= function->isDeclaration() && function->getName().contains("sub_group");
        for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
            if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
                info.private_memory_size += kernel.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
            }
        }
    }
    return info;
}

void append_diagnostic(const llvm::DiagnosticInfo* diagnostic, void* log) {
    llvm::raw_string_ostream stream(*static_cast<std::string*>(log));
    llvm::DiagnosticPrinterRawOStream printer(stream);
    stream << llvm::LLVMContext::getDiagnosticMessagePrefix(diagnostic->getSeverity()) << ": ";
    diagnostic->print(printer);
    stream << '\n';
}

void throw_if_failed(llvm::Error error) {
    if (error) {
        throw SimulatorError("cannot read bitcode: " + llvm::toString(std::move(error)));
    }
}

}  // namespace

References find_references(llvm::Function& function) {
    References references;
    references.functions.insert(&function);
    for (std::size_t index = 0; index < references.functions.size(); ++index) {
        throw_if_failed(references.functions[index]->materialize());
        for (llvm::Instruction& instruction : llvm::instructions(*references.functions[index])) {
            for (llvm::Value* operand : instruction.operands()) {
                add_references(operand, references);
            }
        }
    }
    return references;
}

SourceLocation get_source_location(const llvm::Instruction& instruction) {
    const llvm::DILocation* location = instruction.getDebugLoc();
    return location != nullptr ? make_location(*instruction.getModule(), *location->getScope(), location->getLine())
                               : SourceLocation{};
}

const llvm::Function* find_kernel_body(const llvm::Function& function) {
    return function.getParent()->getFunction(("__clang_ocl_kern_imp_" + function.getName()).str());
}

std::uint64_t get_metadata_integer(const llvm::MDNode& node, unsigned index) {
    return llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(index))->getZExtValue();
}

llvm::Type* get_value_type(const llvm::Argument& argument) {
    return argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
}

std::unique_ptr<llvm::Module> load_module(std::string_view bitcode, llvm::LLVMContext& context) {
    auto module = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode, "program"), context);
    throw_if_failed(module.takeError());
    return std::move(*module);
}

void finish_program(llvm::Module& module, BinaryType type, CompilerOutput& output) {
    std::string errors;
    for (llvm::Function& function : module) {
        if (type == BinaryType::executable && function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL &&
            !function.isDeclaration()) {
            const References references = find_references(function);
            errors += find_link_errors(function, references);
            output.binary.kernels.push_back(describe_kernel(function, references));
        }
    }
    if (!errors.empty()) {
        output.log += errors;
        return;
    }
    for (const llvm::GlobalVariable& variable : module.globals()) {
        output.binary.global_variable_size += get_variable_size(variable, AddressSpace::global_memory);
    }
    output.binary.type = type;
    llvm::SmallVector<char, 0> buffer;
    llvm::BitcodeWriter writer(buffer);
    writer.writeModule(module);
    writer.writeStrtab();
    output.binary.bitcode.assign(buffer.begin(), buffer.end());
}

CompilerOutput run_linker(std::span<const std::string_view> bitcodes, BinaryType type) {
    CompilerOutput output;
    llvm::LLVMContext context;
    context.setDiagnosticHandlerCallBack(append_diagnostic, &output.log);
    llvm::Module module("program", context);
    llvm::Linker linker(module);
    for (const std::string_view bitcode : bitcodes) {
        if (linker.linkInModule(load_module(bitcode, context))) {
            return output;
        }
    }
    finish_program(module, type, output);
    return output;
}

}  // namespace clvet::simulator
