#pragma once

#include <map>
#include <optional>
#include <unordered_set>

#include "harness/device/opencl.hpp"

namespace clvet {

/// One build of one text.
struct ProgramBuild {
    const std::string* text = nullptr;  ///< Empty if the program has no source.
    std::string options;
    cl::Program program{};           ///< The first that the engine made for it.
    std::optional<cl_int> status{};  ///< Empty while the build is deferred.
};

/// An engine builds its programs again for each case. This gives all programs with the same context, text and options
/// one build, so that only the first of them is compiled.
class ProgramCache {
public:
    /// Binds `program` to the build for `options`, which may not have run yet.
    ProgramBuild& bind_program(cl_program program, const std::string& options);
    /// Null if `program` is not bound.
    [[nodiscard]] ProgramBuild* find_build(cl_program program) const;
    /// Forgets the programs that the engine has released, and the builds that keep a state in global variables.
    void prune_programs(cl_device_id device);

    [[nodiscard]] const std::string& get_empty_text() const { return *texts_.find(""); }

private:
    using BuildKey = std::tuple<cl_context, const std::string*, std::string>;

    std::unordered_set<std::string> texts_{""};
    std::map<BuildKey, std::shared_ptr<ProgramBuild>> builds_;
    std::vector<BuildKey> new_keys_;  ///< Since the last pruning.
    /// Each program is retained, so that no other can get its handle.
    std::map<cl_program, std::pair<cl::Program, std::shared_ptr<ProgramBuild>>> bindings_;
};

}  // namespace clvet
