#include "harness/simulator/compiler/machine_code.hpp"

#include <dlfcn.h>

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>

namespace clvet::simulator {

class MachineCode::Sections : public llvm::SectionMemoryManager {
public:
    // One reservation keeps code and constants within reach of 32-bit offsets.
    Sections() : SectionMemoryManager(nullptr, true) {}
    Sections(const Sections&) = delete;
    Sections& operator=(const Sections&) = delete;
    ~Sections() override { RTDyldMemoryManager::deregisterEHFrames(); }

    // The loader's sizes omit the offset table entries of its call stubs, which would then be mapped out of reach.
    // `code_size` includes the stubs, and an entry is less than twice the size of its stub.
    void reserveAllocationSpace(std::uintptr_t code_size, llvm::Align code_alignment, std::uintptr_t constant_size,
                                llvm::Align constant_alignment, std::uintptr_t data_size,
                                llvm::Align data_alignment) override {
        SectionMemoryManager::reserveAllocationSpace(code_size, code_alignment, constant_size, constant_alignment,
                                                     data_size + (2 * code_size), data_alignment);
    }

    std::uint64_t getSymbolAddress(const std::string& name) override {
        void* address = find_hook(name);
        if (address == nullptr) {
            address = builtins::find_native_helper(name);
        }
        if (address == nullptr) {
            address = dlsym(RTLD_DEFAULT, name.c_str());
        }
        return reinterpret_cast<std::uint64_t>(address);
    }
};

MachineCode::MachineCode(KernelObject object)
    : description_(std::move(object.description)), sections_(std::make_unique<Sections>()) {
    auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object.object_code, "kernel"));
    if (!file) {
        throw SimulatorError("cannot read machine code: " + llvm::toString(file.takeError()));
    }
    // The loader terminates the process if it cannot resolve a symbol.
    for (const llvm::object::SymbolRef& symbol : (*file)->symbols()) {
        const std::string name = llvm::cantFail(symbol.getName()).str();
        if ((llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) != 0 &&
            sections_->getSymbolAddress(name) == 0) {
            throw SimulatorError("machine code needs the missing symbol " + name);
        }
    }
    llvm::RuntimeDyld loader(*sections_, *sections_);
    loader.loadObject(**file);
    loader.finalizeWithMemoryManagerLocking();
    if (loader.hasError()) {
        throw SimulatorError("cannot load machine code: " + loader.getErrorString().str());
    }
    function_ = reinterpret_cast<KernelFunction>(loader.getSymbolLocalAddress(entry_symbol));
}

MachineCode::~MachineCode() = default;

}  // namespace clvet::simulator
