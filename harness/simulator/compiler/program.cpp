#include "harness/simulator/compiler/program.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "harness/simulator/compiler/disk_cache.hpp"
#include "harness/simulator/compiler/serialisation.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

CompilerOutput run_cached_front_end(std::string_view source, const CompileOptions& options,
                                    std::span<const Header> headers, BinaryType type) {
    const std::string key =
        encode_values(std::string("program"), std::string(source), options.clang_arguments, options.flushes_subnormals,
                      std::vector(headers.begin(), headers.end()), type);
    if (auto entry = read_cache_entry(key)) {
        auto output = decode_value<CompilerOutput>(std::move(*entry));
        if (std::ranges::all_of(output.file_fingerprints,
                                [](const auto& file) { return compute_file_fingerprint(file.first) == file.second; })) {
            return output;
        }
    }
    CompilerOutput output = run_front_end(source, options, headers, type);
    write_cache_entry(key, encode_values(output));
    return output;
}

CompilerOutput compile_source(std::string_view source, std::string_view options, std::span<const Header> headers,
                              const CompilerTarget& target, BinaryType type) {
    CompilerOutput output = run_cached_front_end(source, parse_compile_options(options, target), headers, type);
    // Options that differ only in what the compiler ignores share a cache entry.
    for (SourceUnit& unit : output.binary.units) {
        unit.options = options;
    }
    return output;
}

BuildResult run_build_step(const auto& step) {
    try {
        CompilerOutput output = step();
        if (output.binary.bitcode.empty()) {
            return {BuildStatus::failure, std::move(output.log), nullptr};
        }
        return {BuildStatus::success, std::move(output.log), std::make_shared<Program>(std::move(output.binary))};
    } catch (const InvalidOptionError& error) {
        return {BuildStatus::invalid_options, format_text("error: {}\n", error.what()), nullptr};
    }
}

}  // namespace

TieredKernel::TieredKernel(const Program& program, std::size_t kernel_index, CodeOptions options)
    : program_(program), name_(program.get_binary().kernels.at(kernel_index).name), options_(options) {
    options_.is_optimised = true;
    first_code_ = load_cached_code();
    if (!first_code_ && std::getenv("CLVET_SIMULATOR_OPTIMISE") == nullptr) {
        options_.is_optimised = false;
        first_code_ = load_cached_code();
    }
    if (!first_code_) {
        first_code_ = compile_code();
    }
    function_ = first_code_->get_function();
    quick_function_ = options_.is_optimised ? nullptr : first_code_->get_function();
    has_started_optimising_ = options_.is_optimised;
}

const std::string& TieredKernel::get_program_id() const { return program_.get_id(); }

std::chrono::nanoseconds TieredKernel::estimate_optimisation_time() const {
    using namespace std::chrono_literals;
    return 10ms + 500us * get_description().sites.size();
}

void TieredKernel::add_run_time(std::chrono::nanoseconds duration) {
    if (!has_started_optimising_ && std::chrono::nanoseconds(run_nanoseconds_.fetch_add(duration.count())) + duration >
                                        estimate_optimisation_time()) {
        optimise_code();
    }
}

void TieredKernel::optimise_code() {
    if (!has_started_optimising_.exchange(true)) {
        options_.is_optimised = true;
        try {
            optimised_code_ = compile_code();
        } catch (const SimulatorError&) {
            // No better code will follow.
            quick_function_ = nullptr;
            throw;
        }
        function_ = optimised_code_->get_function();
    }
}

std::string TieredKernel::get_cache_key() const {
    static const auto* const processor = new std::string(describe_host_processor());
    return encode_values(std::string("kernel"), program_.get_hash(), name_, *processor, options_.is_optimised,
                         options_.flushes_half_subnormals, options_.counts_coverage);
}

std::unique_ptr<MachineCode> TieredKernel::load_cached_code() const {
    auto entry = read_cache_entry(get_cache_key());
    return entry ? std::make_unique<MachineCode>(decode_value<KernelObject>(std::move(*entry))) : nullptr;
}

std::unique_ptr<MachineCode> TieredKernel::compile_code() const {
    KernelObject object = generate_code(program_.get_binary().bitcode, name_, options_);
    write_cache_entry(get_cache_key(), encode_values(object));
    return std::make_unique<MachineCode>(std::move(object));
}

Program::Program(ProgramBinary binary)
    : binary_(std::move(binary)),
      hash_(compute_hash(binary_.bitcode)),
      id_(compute_hash(encode_values(hash_, binary_.units))) {}

TieredKernel& Program::get_kernel(std::size_t kernel_index, const CodeOptions& options) {
    return kernels_.try_emplace({kernel_index, options}, *this, kernel_index, options).first->second;
}

Memory& Program::get_variable(Tag tag, const VariableDescription& variable) {
    const auto [entry, is_new] = variables_.try_emplace(tag, variable.size);
    Memory& memory = entry->second;
    if (is_new) {
        std::memcpy(memory.get_data(), variable.initial_bytes.data(), variable.size);
        memory.mark_initialised(0, variable.size);
    }
    return memory;
}

BuildResult build_program(std::string_view source, std::string_view options, const CompilerTarget& target) {
    return run_build_step([&] { return compile_source(source, options, {}, target, BinaryType::executable); });
}

BuildResult compile_program(std::string_view source, std::string_view options, std::span<const Header> headers,
                            const CompilerTarget& target) {
    return run_build_step([&] { return compile_source(source, options, headers, target, BinaryType::object); });
}

BuildResult link_programs(std::span<const std::shared_ptr<Program>> inputs, std::string_view options) {
    std::vector<std::string_view> bitcodes;
    for (const std::shared_ptr<Program>& input : inputs) {
        bitcodes.emplace_back(input->get_binary().bitcode);
    }
    return run_build_step([&] {
        CompilerOutput output = run_linker(bitcodes, parse_link_options(options));
        for (const std::shared_ptr<Program>& input : inputs) {
            std::ranges::copy(input->get_binary().units, std::back_inserter(output.binary.units));
        }
        return output;
    });
}

std::string serialise_program(const Program& program) { return add_checksum(encode_values(program.get_binary())); }

std::shared_ptr<Program> deserialise_program(std::string_view binary) {
    const auto payload = remove_checksum(binary);
    return payload ? std::make_shared<Program>(decode_value<ProgramBinary>(std::string(*payload))) : nullptr;
}

BinaryType get_binary_type(const Program& program) { return program.get_binary().type; }
std::span<const KernelInfo> get_kernels(const Program& program) { return program.get_binary().kernels; }
std::uint64_t get_global_variable_size(const Program& program) { return program.get_binary().global_variable_size; }
std::span<const SourceUnit> get_source_units(const Program& program) { return program.get_binary().units; }
const std::string& get_program_id(const Program& program) { return program.get_id(); }

std::vector<CoveragePoint> list_coverage_points(const Program& program) {
    return find_coverage_points(program.get_binary().bitcode);
}

}  // namespace clvet::simulator
