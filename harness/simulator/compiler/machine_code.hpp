#pragma once

#include <memory>

#include "harness/simulator/compiler/compiler.hpp"

namespace clvet::simulator {

// A kernel that is loaded into executable memory for as long as this object lives.
class MachineCode {
public:
    explicit MachineCode(KernelObject object);
    MachineCode(const MachineCode&) = delete;
    MachineCode& operator=(const MachineCode&) = delete;
    ~MachineCode();

    [[nodiscard]] KernelFunction get_function() const { return function_; }
    [[nodiscard]] const KernelDescription& get_description() const { return description_; }

private:
    class Sections;

    KernelDescription description_;
    std::unique_ptr<Sections> sections_;
    KernelFunction function_ = nullptr;
};

}  // namespace clvet::simulator
