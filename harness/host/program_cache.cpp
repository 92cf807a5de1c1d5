#include "harness/host/program_cache.hpp"

#include "harness/host/next_dispatch.hpp"

namespace clvet {
namespace {

constexpr cl_program_build_info global_variable_total_size = 0x1185;  // Since OpenCL 2.0.

}  // namespace

ProgramBuild& ProgramCache::bind_program(cl_program program, const std::string& options) {
    const std::string& text =
        *texts_.insert(query_text(next_dispatch.clGetProgramInfo, program, CL_PROGRAM_SOURCE)).first;
    const BuildKey key{query_value<cl_context>(next_dispatch.clGetProgramInfo, program, CL_PROGRAM_CONTEXT), &text,
                       options};
    auto& [retained, build] = bindings_[program];
    if (build && build->program() == program) {
        // Building this program again changes what its first build refers to.
        std::erase_if(builds_, [&](const auto& entry) { return entry.second == build; });
    }
    retained = cl::Program(program, true);
    if (const auto cached = builds_.find(key); cached != builds_.end()) {
        build = cached->second;
        return *build;
    }
    build = std::make_shared<ProgramBuild>(&text, options, retained);
    if (!text.empty()) {
        builds_.emplace(key, build);
        new_keys_.push_back(key);
    }
    return *build;
}

ProgramBuild* ProgramCache::find_build(cl_program program) const {
    const auto binding = bindings_.find(program);
    return binding == bindings_.end() ? nullptr : binding->second.second.get();
}

void ProgramCache::prune_programs(cl_device_id device) {
    for (const BuildKey& key : std::exchange(new_keys_, {})) {
        const auto entry = builds_.find(key);
        // A deferred build is dropped too, as its global variables are unknown.
        if (entry != builds_.end() &&
            (!entry->second->status ||
             query_value<std::size_t>(next_dispatch.clGetProgramBuildInfo, entry->second->program(), device,
                                      global_variable_total_size) > 0)) {
            builds_.erase(entry);
        }
    }
    std::erase_if(bindings_, [](const auto& binding) {
        const std::shared_ptr<ProgramBuild>& build = binding.second.second;
        const bool is_first = build->program() == binding.first;
        return (!is_first || build.use_count() == 1) &&
               query_value<cl_uint>(next_dispatch.clGetProgramInfo, binding.first, CL_PROGRAM_REFERENCE_COUNT) ==
                   (is_first ? 2 : 1);
    });
}

}  // namespace clvet
