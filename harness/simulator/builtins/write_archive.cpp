// A build tool: splits the bitcode of one family into a module for each function name, and writes them with an index.
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>
#include <string>
#include <vector>

#include "harness/simulator/builtins/archive_format.hpp"

namespace {

using clvet::simulator::builtins::ArchiveEntry;
using clvet::simulator::builtins::ArchiveRange;
using Overloads = std::vector<const llvm::Function*>;

/// Declares each function in the new module when the first use of it is copied.
class FunctionDeclarer final : public llvm::ValueMaterializer {
public:
    explicit FunctionDeclarer(llvm::Module& module) : module_(&module) {}

    llvm::Value* materialize(llvm::Value* value) override {
        const auto* function = llvm::dyn_cast<llvm::Function>(value);
        if (function == nullptr || function->hasLocalLinkage()) {
            return nullptr;
        }
        return module_->getOrInsertFunction(function->getName(), function->getFunctionType(), function->getAttributes())
            .getCallee();
    }

private:
    llvm::Module* module_;
};

/// "_Z3madfff" gives "mad".
llvm::StringRef get_function_name(llvm::StringRef symbol) {
    unsigned size = 0;
    return symbol.consume_front("_Z") && !symbol.consumeInteger(10, size) ? symbol.take_front(size) : symbol;
}

std::string extract_bitcode(const llvm::Module& family, llvm::StringRef name, const Overloads& overloads) {
    llvm::Module module(name, family.getContext());
    module.setTargetTriple(family.getTargetTriple());
    module.setDataLayout(family.getDataLayout());
    FunctionDeclarer declarer(module);
    for (const llvm::Function* function : overloads) {
        auto* copy = llvm::cast<llvm::Function>(declarer.materialize(family.getFunction(function->getName())));
        llvm::ValueToValueMapTy mapping;
        for (const llvm::Argument& argument : function->args()) {
            mapping[&argument] = copy->getArg(argument.getArgNo());
        }
        llvm::SmallVector<llvm::ReturnInst*> returns;
        llvm::CloneFunctionInto(copy, function, mapping, llvm::CloneFunctionChangeType::ClonedModule, returns, "",
                                nullptr, nullptr, &declarer);
    }
    // This also rejects the use of a variable or a static function of the family, which are not copied.
    if (llvm::verifyModule(module, &llvm::errs())) {
        llvm::reportFatalUsageError("the module of " + name + " is not valid");
    }
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    llvm::WriteBitcodeToFile(module, stream);
    return bitcode;
}

void write_archive(const llvm::Module& family, llvm::raw_ostream& output) {
    std::map<llvm::StringRef, Overloads> overloads_by_name;
    std::uint32_t entry_count = 0;
    for (const llvm::Function& function : family) {
        if (!function.isDeclaration() && !function.hasLocalLinkage()) {
            overloads_by_name[get_function_name(function.getName())].push_back(&function);
            ++entry_count;
        }
    }

    std::string contents;
    const auto append = [&](llvm::StringRef bytes) {
        contents.resize(llvm::alignTo(contents.size(), alignof(ArchiveEntry)));
        const std::size_t offset = sizeof entry_count + entry_count * sizeof(ArchiveEntry) + contents.size();
        contents += bytes;
        return ArchiveRange{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(bytes.size())};
    };
    // The symbols are contiguous, so that a search touches few pages.
    std::map<llvm::StringRef, ArchiveEntry> entries;
    for (const auto& [name, overloads] : overloads_by_name) {
        for (const llvm::Function* function : overloads) {
            entries[function->getName()].symbol = append(function->getName());
        }
    }
    for (const auto& [name, overloads] : overloads_by_name) {
        const ArchiveRange bitcode = append(extract_bitcode(family, name, overloads));
        for (const llvm::Function* function : overloads) {
            entries[function->getName()].bitcode = bitcode;
        }
    }

    output.write(reinterpret_cast<const char*>(&entry_count), sizeof entry_count);
    for (const auto& [symbol, entry] : entries) {
        output.write(reinterpret_cast<const char*>(&entry), sizeof entry);
    }
    output << contents;
}

}  // namespace

int main(int argument_count, char** arguments) {
    if (argument_count != 3) {
        llvm::errs() << "usage: " << arguments[0] << " BITCODE ARCHIVE\n";
        return 1;
    }
    llvm::LLVMContext context;
    llvm::SMDiagnostic diagnostic;
    const std::unique_ptr<llvm::Module> family = llvm::parseIRFile(arguments[1], diagnostic, context);
    if (family == nullptr) {
        diagnostic.print(arguments[0], llvm::errs());
        return 1;
    }
    llvm::ExitOnError()(llvm::writeToOutput(arguments[2], [&](llvm::raw_ostream& output) {
        write_archive(*family, output);
        return llvm::Error::success();
    }));
    return 0;
}
