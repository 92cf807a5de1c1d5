// Instruments one kernel and translates it to machine code for the host.
#include <algorithm>
#include <mutex>

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "harness/simulator/compiler/disk_cache.hpp"
#include "harness/simulator/compiler/kernel_module.hpp"

namespace clvet::simulator {
namespace {

// Dead code is removed only after the accesses in it have got their checks.
constexpr llvm::StringLiteral quick_pipeline = "function(sroa,instsimplify,simplifycfg,dce)";
constexpr llvm::StringLiteral optimising_pipeline =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-unroll-full),simplifycfg,instcombine<no-verify-fixpoint>,"
    "simplifycfg,"
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg)";

std::string get_host_features() {
    std::vector<std::string> features;
    for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
        features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
    }
    std::ranges::sort(features);
    return llvm::join(features, ",");
}

// Creating one takes longer than compiling a small kernel. They are never destroyed, since hosts exit in any order.
llvm::TargetMachine& get_target_machine(bool is_optimised) {
    static std::array<llvm::TargetMachine*, 2> machines{};
    llvm::TargetMachine*& machine = machines.at(is_optimised);
    if (machine == nullptr) {
        llvm::InitializeNativeTarget();
        llvm::InitializeNativeTargetAsmPrinter();
        const llvm::Triple triple(llvm::sys::getProcessTriple());
        std::string error;
        const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
        if (target == nullptr) {
            throw SimulatorError("LLVM cannot generate code for this host: " + error);
        }
        machine = target->createTargetMachine(triple, llvm::sys::getHostCPUName(), get_host_features(), {},
                                              llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                              is_optimised ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None);
    }
    return *machine;
}

void run_pipeline(llvm::Module& module, llvm::TargetMachine& machine, llvm::StringRef pipeline) {
    llvm::LoopAnalysisManager loop_analyses;
    llvm::FunctionAnalysisManager function_analyses;
    llvm::CGSCCAnalysisManager call_graph_analyses;
    llvm::ModuleAnalysisManager module_analyses;
    llvm::PassBuilder builder(&machine);
    builder.registerModuleAnalyses(module_analyses);
    builder.registerFunctionAnalyses(function_analyses);
    builder.registerLoopAnalyses(loop_analyses);
    builder.crossRegisterProxies(loop_analyses, function_analyses, call_graph_analyses, module_analyses);
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
    passes.run(module, module_analyses);
}

std::string emit_object(llvm::Module& module, llvm::TargetMachine& machine) {
    llvm::SmallString<0> object;
    llvm::raw_svector_ostream stream(object);
    llvm::legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
        throw SimulatorError("LLVM cannot emit an object file for this host");
    }
    passes.run(module);
    return std::string(object);
}

// The instrumented code is the key, so a kernel keeps its object when other kernels, or its line numbers, change.
std::string compile_cached_object(llvm::Module& module, llvm::TargetMachine& machine, llvm::StringRef pipeline) {
    std::string key;
    llvm::raw_string_ostream(key) << pipeline << machine.getTargetCPU() << machine.getTargetFeatureString() << module;
    if (auto object = read_cache_entry(key)) {
        return std::move(*object);
    }
    run_pipeline(module, machine, pipeline);
    std::string object = emit_object(module, machine);
    write_cache_entry(key, object);
    return object;
}

// LLVM's default is to terminate the host program.
void throw_llvm_error(void* /*data*/, const char* reason, bool /*generate_crash_report*/) {
    throw SimulatorError(std::string("internal error in LLVM: ") + reason);
}

}  // namespace

std::string describe_host_processor() { return llvm::sys::getHostCPUName().str() + get_host_features(); }

KernelObject generate_code(std::string_view bitcode, const std::string& kernel_name, const CodeOptions& options) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const llvm::ScopedFatalErrorHandler error_handler(throw_llvm_error);
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    KernelModule kernel;
    kernel.options = options;
    kernel.module = load_module(bitcode, context);
    if (options.counts_coverage) {
        insert_counters(kernel);
    }
    build_entry_function(kernel, kernel_name);
    lower_constant_loads(kernel);
    define_arithmetic(kernel);
    lower_primitives(kernel);
    instrument_accesses(kernel);
    lower_counters(kernel);

    llvm::Module& module = *kernel.module;
    llvm::TargetMachine& machine = get_target_machine(options.is_optimised);
    llvm::StripDebugInfo(module);
    module.setTargetTriple(machine.getTargetTriple());
    module.setDataLayout(machine.createDataLayout());
    // The runtime stops a kernel by throwing an exception through it.
    kernel.entry->setAttributes({});
    kernel.entry->setUWTableKind(llvm::UWTableKind::Sync);
    kernel.entry->addFnAttr(llvm::Attribute::NullPointerIsValid);
    std::string errors;
    if (llvm::raw_string_ostream stream(errors); llvm::verifyFunction(*kernel.entry, &stream)) {
        throw SimulatorError("internal error: invalid instrumented code: " + errors);
    }
    return {std::move(kernel.description),
            compile_cached_object(module, machine, options.is_optimised ? optimising_pipeline : quick_pipeline)};
}

}  // namespace clvet::simulator
