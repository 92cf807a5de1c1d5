// Translates OpenCL C to unoptimised LLVM IR with Clang.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/CharInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "harness/simulator/compiler/disk_cache.hpp"
#include "harness/simulator/compiler/inline_includes.hpp"
#include "harness/simulator/compiler/opencl_header.hpp"
#include "harness/simulator/compiler/program_module.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

// Records the paths that a build depends on, missing ones too, since a new file can shadow an included one.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
    explicit RecordingFileSystem(std::map<std::string, std::string>& fingerprints)
        : ProxyFileSystem(llvm::vfs::getRealFileSystem()), fingerprints_(fingerprints) {}

    llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
        record_path(path.str());
        return ProxyFileSystem::status(path);
    }

    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
        record_path(path.str());
        return ProxyFileSystem::openFileForRead(path);
    }

private:
    void record_path(const std::string& path) {
        if (!fingerprints_.contains(path)) {
            fingerprints_[path] = compute_file_fingerprint(path);
        }
    }

    std::map<std::string, std::string>& fingerprints_;
};

template <typename Attribute>
void append_size_attribute(const clang::FunctionDecl& kernel, std::vector<std::string>& attributes) {
    if (const auto* attribute = kernel.getAttr<Attribute>()) {
        const auto evaluate = [&](const clang::Expr* size) {
            return size->EvaluateKnownConstInt(kernel.getASTContext()).getZExtValue();
        };
        attributes.push_back(format_text("{}({},{},{})", attribute->getSpelling(), evaluate(attribute->getXDim()),
                                         evaluate(attribute->getYDim()), evaluate(attribute->getZDim())));
    }
}

void annotate_attributes(const clang::FunctionDecl& kernel, llvm::Function& function) {
    std::vector<std::string> attributes;
    append_size_attribute<clang::ReqdWorkGroupSizeAttr>(kernel, attributes);
    append_size_attribute<clang::WorkGroupSizeHintAttr>(kernel, attributes);
    if (const auto* hint = kernel.getAttr<clang::VecTypeHintAttr>()) {
        attributes.push_back(format_text("vec_type_hint({})", hint->getTypeHint().getAsString()));
    }
    std::uint64_t sub_group_size = 0;
    if (const auto* attribute = kernel.getAttr<clang::OpenCLIntelReqdSubGroupSizeAttr>()) {
        sub_group_size = attribute->getSubGroupSize();
        attributes.push_back(format_text("intel_reqd_sub_group_size({})", sub_group_size));
    }
    for (const auto* annotation : kernel.specific_attrs<clang::AnnotateAttr>()) {
        if (annotation->getAnnotation() == llvm::StringRef(sub_group_size_annotation) && annotation->args_size() == 1) {
            sub_group_size = (*annotation->args_begin())->EvaluateKnownConstInt(kernel.getASTContext()).getZExtValue();
        }
    }
    function.addFnAttr(annotations::source_attributes, llvm::join(attributes, " "));
    function.addFnAttr(annotations::sub_group_size, std::to_string(sub_group_size));
}

void annotate_arguments(const clang::FunctionDecl& kernel, llvm::Function& function) {
    llvm::LLVMContext& context = function.getContext();
    const auto make_integer = [&](std::int64_t value) {
        return llvm::ConstantAsMetadata::get(llvm::ConstantInt::getSigned(llvm::Type::getInt64Ty(context), value));
    };
    llvm::SmallVector<llvm::Metadata*> sizes;
    llvm::SmallVector<llvm::Metadata*> alignments;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
        const clang::QualType pointee = parameter->getType()->getPointeeType();
        std::int64_t size = 1;
        std::int64_t alignment = max_type_alignment;
        if (!pointee.isNull() && !pointee->isIncompleteType()) {
            const clang::TypeInfoChars type = kernel.getASTContext().getTypeInfoInChars(pointee);
            size = std::max<std::int64_t>(type.Width.getQuantity(), 1);
            // Kernels use `local char*` as untyped storage for scalars.
            alignment = pointee->isCharType() ? 4 : type.Align.getQuantity();
        }
        sizes.push_back(make_integer(size));
        alignments.push_back(make_integer(alignment));
    }
    function.setMetadata(annotations::element_sizes, llvm::MDNode::get(context, sizes));
    function.setMetadata(annotations::local_alignments, llvm::MDNode::get(context, alignments));
}

// Replaces the addresses of declarations that Clang attaches to variables with their names.
void annotate_variables(llvm::Function& function) {
    llvm::LLVMContext& context = function.getContext();
    const unsigned declaration_kind = context.getMDKindID("clang.decl.ptr");
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
        if (const llvm::MDNode* address = instruction.getMetadata(declaration_kind)) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            const auto* declaration = reinterpret_cast<const clang::Decl*>(get_metadata_integer(*address, 0));
            llvm::Metadata* name = llvm::MDString::get(context, llvm::cast<clang::NamedDecl>(declaration)->getName());
            instruction.setMetadata(declaration_kind, nullptr);
            instruction.setMetadata(annotations::variable_name, llvm::MDNode::get(context, name));
        }
    }
}

class GenerateModuleAction : public clang::ASTFrontendAction {
public:
    GenerateModuleAction(llvm::LLVMContext& context, bool flushes_subnormals)
        : context_(context), flushes_subnormals_(flushes_subnormals) {}

    std::unique_ptr<llvm::Module> take_module() { return std::move(module_); }

protected:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                          llvm::StringRef file_name) override {
        auto generator = clang::CreateLLVMCodeGen(compiler, file_name, context_);
        generator_ = generator.get();
        return generator;
    }

    void EndSourceFileAction() override {
        if (getCompilerInstance().getDiagnostics().hasErrorOccurred()) {
            return;
        }
        llvm::Module& module = *generator_->GetModule();
        for (llvm::Function& function : module) {
            annotate_variables(function);
            // Vendors' compilers take `inline` for a definition, which C99 does not.
            if (function.hasAvailableExternallyLinkage()) {
                function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
            }
            if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration()) {
                const auto& kernel =
                    *llvm::cast<clang::FunctionDecl>(generator_->GetDeclForMangledName(function.getName()));
                annotate_attributes(kernel, function);
                annotate_arguments(kernel, function);
                function.addFnAttr(annotations::flush_to_zero, flushes_subnormals_ ? "true" : "false");
            }
        }
        if (llvm::NamedMDNode* addresses = module.getNamedMetadata("clang.global.decl.ptrs")) {
            module.eraseNamedMetadata(addresses);
        }
        if (llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations")) {
            annotations->eraseFromParent();
        }
        module_ = generator_->ReleaseModule();
    }

private:
    llvm::LLVMContext& context_;
    bool flushes_subnormals_;
    clang::CodeGenerator* generator_ = nullptr;
    std::unique_ptr<llvm::Module> module_;
};

// Qualcomm names the components 16 to 31 of a vector .sg to .sv, which Clang knows as .hi.s0 to .hi.sf.
std::string rewrite_wide_swizzles(std::string_view source) {
    std::string text(source);
    if (!source.contains("cl_qcom_extra_vector_types")) {
        return text;
    }
    for (std::size_t index = 0; (index = text.find(".s", index)) != std::string::npos; index += 2) {
        const char component = text[index + 2];
        if (component >= 'g' && component <= 'v' && !clang::isAsciiIdentifierContinue(text[index + 3])) {
            text.replace(index, 3, format_text(".hi.s{:x}", component - 'g'));
        }
    }
    return text;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> create_file_system(std::span<const Header> headers,
                                                                   CompilerOutput& output) {
    auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    const auto add_file = [&](std::string_view name, std::string_view content) {
        memory->addFile(llvm::Twine(header_directory) + name, 0, llvm::MemoryBuffer::getMemBufferCopy(content));
    };
    add_file("system/opencl-c-base.h", opencl_base_header);
    add_file("system/extensions.h", builtins::get_declarations());
    for (const Header& header : headers) {
        add_file(header.name, header.source);
    }
    auto overlay = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
        llvm::makeIntrusiveRefCnt<RecordingFileSystem>(output.file_fingerprints));
    overlay->pushOverlay(memory);
    return overlay;
}

}  // namespace

CompilerOutput run_front_end(std::string_view source, const CompileOptions& options, std::span<const Header> headers,
                             BinaryType type) {
    CompilerOutput output;
    llvm::raw_string_ostream log(output.log);
    const std::string user_directory(header_directory);
    const std::string system_directory = user_directory + "system";
    const std::string extensions_header = system_directory + "/extensions.h";
    std::vector<const char*> arguments{"-x",       "cl",
                                       "-I",       user_directory.c_str(),
                                       "-isystem", system_directory.c_str(),
                                       "-include", extensions_header.c_str()};
    for (const std::string& argument : options.clang_arguments) {
        arguments.push_back(argument.c_str());
    }

    clang::DiagnosticOptions diagnostic_options;
    diagnostic_options.ShowPresumedLoc = true;
    clang::TextDiagnosticPrinter printer(log, diagnostic_options);
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), diagnostic_options, &printer, false);
    llvm::LLVMContext context;
    clang::CompilerInstance compiler;
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, diagnostics)) {
        throw InvalidOptionError(output.log);
    }
    const std::string program_text = rewrite_wide_swizzles(source);
    compiler.getFrontendOpts().Inputs = {clang::FrontendInputFile(llvm::MemoryBufferRef(program_text, source_file_name),
                                                                  clang::InputKind(clang::Language::OpenCL))};
    compiler.getCodeGenOpts().EmitDeclMetadata = true;
    compiler.getCodeGenOpts().MainFileName = source_file_name;
    compiler.setVirtualFileSystem(create_file_system(headers, output));
    compiler.createDiagnostics(&printer, false);
    compiler.setVerboseOutputStream(log);

    GenerateModuleAction action(context, options.flushes_subnormals);
    compiler.ExecuteAction(action);
    if (const std::unique_ptr<llvm::Module> module = action.take_module()) {
        finish_program(*module, type, output);
        output.binary.units.push_back({inline_includes(compiler.getSourceManager(), source), ""});
    }
    return output;
}

}  // namespace clvet::simulator
