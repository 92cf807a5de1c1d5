// The interface between the OpenCL API and the engine that compiles and runs kernels. It includes no LLVM header.
// All functions may be called from any thread. The caller serialises operations that use the same Memory.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/simulator/source_map.hpp"

namespace clvet::simulator {

using Size3 = std::array<std::uint64_t, 3>;

// An unsupported feature or an internal error: neither a finding nor a compile error.
struct SimulatorError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The values are the address spaces of the LLVM IR.
enum class AddressSpace : std::uint8_t { private_memory, global_memory, constant_memory, local_memory };

// ---- Findings

enum class FindingKind : std::uint8_t {
    out_of_bounds,
    race,
    divergence,
    uninitialised,
    misaligned,
    undefined_behaviour,
    hang
};
enum class AccessKind : std::uint8_t { none, read, write, atomic };

// What one work-item did.
struct Access {
    AccessKind kind = AccessKind::none;
    SourceLocation location;
    Size3 global_id{};
    Size3 local_id{};
    Size3 group_id{};
};

// One record for each kind, object and line of a launch. It describes the first occurrence.
struct Finding {
    FindingKind kind = FindingKind::out_of_bounds;
    bool is_note = false;    // Not a fault: writes of one value, or reliance on lock-step execution.
    std::string program_id;  // See get_program_id.
    std::string kernel;
    std::string message;  // A complete sentence, for people.
    std::string object;   // The argument or variable; empty if there is none.
    int argument_index = -1;
    std::uint32_t object_tag = 0;  // Distinguishes variables of one name.
    AddressSpace address_space = AddressSpace::global_memory;
    std::int64_t byte_offset = 0;  // Of the first offending byte, from the start of the object.
    std::int64_t index = 0;        // byte_offset in elements of the object's declared type.
    std::uint64_t access_size = 0;
    std::uint64_t object_size = 0;
    Access access;
    std::optional<Access> other_access;  // The earlier access of a race, or the other side of a divergence.
    std::uint64_t count = 1;
};

// ---- Programs

enum class ArgumentKind : std::uint8_t { value, buffer, local, image, sampler };
enum class ImageAccess : std::uint8_t { none, read_only, write_only, read_write };

struct ArgumentInfo {
    ArgumentKind kind = ArgumentKind::value;
    AddressSpace address_space = AddressSpace::private_memory;
    ImageAccess image_access = ImageAccess::none;
    std::string name;
    std::string type_name;        // As CL_KERNEL_ARG_TYPE_NAME gives it.
    std::string base_type_name;   // With typedefs resolved, such as "image2d_t".
    std::string type_qualifiers;  // Any of "const", "restrict" and "volatile", separated by spaces.
    std::uint64_t size = 0;       // Of a value argument, in bytes.
};

struct KernelInfo {
    std::string name;
    SourceLocation location;  // Of its name in its definition.
    std::string attributes;   // As CL_KERNEL_ATTRIBUTES gives them.
    std::vector<ArgumentInfo> arguments;
    Size3 required_work_group_size{};           // Zeros without reqd_work_group_size.
    std::uint32_t required_sub_group_size = 0;  // From Intel's or Qualcomm's attribute; 0 without one.
    bool requires_uniform_work_groups = true;
    bool uses_sub_groups = false;         // Whether it calls a sub-group function.
    std::uint64_t local_memory_size = 0;  // Of its __local variables, without arguments.
    std::uint64_t private_memory_size = 0;
};

// What the compiler needs to know about the device.
struct CompilerTarget {
    std::vector<std::string> extensions;  // Extensions and OpenCL C features: "cl_khr_fp16", "__opencl_c_images".
    std::uint32_t opencl_version = 300;   // __OPENCL_VERSION__
    // What qcom_reqd_sub_group_size("half") and ("full") mean; 0 if the device ignores the attribute.
    std::uint32_t half_sub_group_size = 0;
    std::uint32_t full_sub_group_size = 0;
};

struct Header {
    std::string name;
    std::string source;
};

enum class BinaryType : std::uint8_t { object, library, executable };

// An immutable result of compiling or linking. Its machine code is freed with it.
class Program;

enum class BuildStatus : std::uint8_t { success, invalid_options, failure };

struct BuildResult {
    BuildStatus status = BuildStatus::failure;
    std::string log;
    std::shared_ptr<Program> program;  // Null unless status is success.
};

// clBuildProgram, clCompileProgram and clLinkProgram. "-create-library" in the options of link_programs gives a
// library.
BuildResult build_program(std::string_view source, std::string_view options, const CompilerTarget& target);
BuildResult compile_program(std::string_view source, std::string_view options, std::span<const Header> headers,
                            const CompilerTarget& target);
BuildResult link_programs(std::span<const std::shared_ptr<Program>> inputs, std::string_view options);

std::string serialise_program(const Program& program);
// Null if `binary` is damaged, or comes from another build of the simulator.
std::shared_ptr<Program> deserialise_program(std::string_view binary);

BinaryType get_binary_type(const Program& program);
std::span<const KernelInfo> get_kernels(const Program& program);
std::uint64_t get_global_variable_size(const Program& program);
std::span<const SourceUnit> get_source_units(const Program& program);
// A hash of the source and the code, which is equal for equal builds.
const std::string& get_program_id(const Program& program);
std::vector<CoveragePoint> list_coverage_points(const Program& program);

// ---- Memory

struct MemoryState;

// The storage of a buffer or image, with a record of which bytes are initialised. Sub-buffers and images over a buffer
// share its Memory. The host reads and writes get_data() directly, and calls the functions below to keep the record.
class Memory {
public:
    // Uninitialised storage that reads as zeros, aligned to 128 bytes. Throws std::bad_alloc.
    explicit Memory(std::uint64_t size);
    // The host's own storage (CL_MEM_USE_HOST_PTR), which counts as initialised.
    Memory(void* host_data, std::uint64_t size);
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory();

    [[nodiscard]] std::byte* get_data() const;
    [[nodiscard]] std::uint64_t get_size() const;

    // After the host writes or fills a range, or unmaps one that it mapped for writing.
    void mark_initialised(std::uint64_t offset, std::uint64_t size);
    // Copies bytes together with their state. The ranges may overlap.
    void copy_from(const Memory& source, std::uint64_t source_offset, std::uint64_t offset, std::uint64_t size);
    // When the host reads a range: the `uninitialised` findings of kernels that computed any of its bytes from
    // uninitialised memory. Bytes that nothing has written give no finding.
    [[nodiscard]] std::vector<Finding> check_host_read(std::uint64_t offset, std::uint64_t size) const;

    // The offset and size of each run of bytes in a range that are unwritten, or computed from such bytes.
    [[nodiscard]] std::vector<std::array<std::uint64_t, 2>> find_uninitialised_runs(std::uint64_t offset,
                                                                                    std::uint64_t size) const;

    [[nodiscard]] MemoryState& get_state() const { return *state_; }

private:
    std::unique_ptr<MemoryState> state_;
};

// ---- Launches

// A cl_mem. Arguments with equal members get equal pointers.
struct BufferArgument {
    Memory* memory = nullptr;  // Null for a null pointer.
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    bool is_read_only = false;   // CL_MEM_READ_ONLY
    bool is_write_only = false;  // CL_MEM_WRITE_ONLY

    bool operator==(const BufferArgument&) const = default;
};

struct ImageDescriptor {
    std::uint32_t type = 0;           // cl_mem_object_type
    std::uint32_t channel_order = 0;  // cl_channel_order
    std::uint32_t channel_type = 0;   // cl_channel_type
    std::uint32_t pixel_size = 0;     // In bytes.
    std::uint64_t width = 1;          // A dimension that the type lacks is 1.
    std::uint64_t height = 1;
    std::uint64_t depth = 1;
    std::uint64_t array_size = 1;
    std::uint64_t row_pitch = 0;    // In bytes, never 0.
    std::uint64_t slice_pitch = 0;  // In bytes, between the slices of a 3-D image or the layers of any array.
};

struct ImageArgument {
    BufferArgument storage;
    ImageDescriptor descriptor;
};

struct SamplerArgument {
    bool has_normalised_coordinates = false;
    std::uint32_t addressing_mode = 0;  // cl_addressing_mode
    std::uint32_t filter_mode = 0;      // cl_filter_mode
};

struct LocalArgument {
    std::uint64_t size = 0;
};

using ValueArgument = std::vector<std::byte>;
using Argument = std::variant<ValueArgument, BufferArgument, LocalArgument, ImageArgument, SamplerArgument>;

// A launch that the API has validated.
struct Launch {
    std::size_t kernel_index = 0;  // In get_kernels().
    std::span<const Argument> arguments;
    std::uint32_t dimension_count = 1;
    Size3 global_offset{};
    Size3 global_size{1, 1, 1};
    Size3 local_size{1, 1, 1};  // Need not divide global_size.
    std::uint32_t sub_group_size = 1;
    bool is_lock_step = false;        // Whether the device runs each sub-group in lock-step.
    bool flushes_subnormals = false;  // Whether the device lacks CL_FP_DENORM in single precision.
    bool flushes_half_subnormals = false;
    bool are_checks_enabled = true;      // If not, the launch only computes values, and has no findings.
    std::uint32_t base_alignment = 128;  // CL_DEVICE_MEM_BASE_ADDR_ALIGN, in bytes.
    std::uint32_t thread_count = 1;      // The most threads that run its work-groups. It changes no result.
    bool counts_coverage = false;
    std::chrono::duration<double> timeout{};  // The CPU time after which a work-group is a hang; 0 for no limit.
};

struct LaunchResult {
    std::vector<Finding> findings;  // With notes. For `uninitialised`, see also Memory::check_host_read.
    std::string printed_text;       // From printf.
    std::uint64_t step_count = 0;   // Work-items plus loop iterations: a deterministic measure of the work done.
    // Its reads of uninitialised memory, if any changed its results. They are findings once the host reads those.
    std::vector<Finding> taint_origins;
    std::vector<std::uint64_t> counters;  // By CoveragePoint::counter_index; empty without counts_coverage.
    bool has_timed_out = false;           // The launch was abandoned, and `findings` has the hang.
};

// Sees a launch's result. After it calls `undo_launch`, and until it returns, memory is as it was before the launch.
using LaunchObserver = std::function<void(const LaunchResult& result, const std::function<void()>& undo_launch)>;

// Runs a kernel of an executable program. Throws SimulatorError or std::bad_alloc.
LaunchResult run_kernel(Program& program, const Launch& launch, const LaunchObserver& observer = {});

}  // namespace clvet::simulator
