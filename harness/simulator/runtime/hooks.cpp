// The functions that generated code and native helpers call.
#include <algorithm>
#include <array>

#include "harness/simulator/runtime/memory_access.hpp"

namespace clvet::simulator {
namespace {

Execution& get_execution(KernelContext* context) { return static_cast<Execution&>(*context); }

std::uint32_t get_native_site(Execution& execution) {
    return execution.get_scheduler().get_current_work_item().native_site;
}

Fences decode_fences(std::uint32_t flags) {
    constexpr std::uint32_t local_fence = 1;
    constexpr std::uint32_t global_or_image_fence = 2 | 4;
    return {(flags & global_or_image_fence) != 0, (flags & local_fence) != 0};
}

// A size of 0 stands for that of the site.
template <std::uint64_t size>
const std::byte* read_value(KernelContext* context, std::uint32_t site, DevicePointer pointer) {
    Execution& execution = get_execution(context);
    return execution.read_value(site, pointer, size != 0 ? size : execution.get_site(site).size);
}

template <std::uint64_t size>
void write_value(KernelContext* context, std::uint32_t site, DevicePointer pointer, const std::byte* value) {
    Execution& execution = get_execution(context);
    execution.write_value(site, pointer, value, size != 0 ? size : execution.get_site(site).size);
}

std::byte* begin_atomic(KernelContext* context, std::uint32_t site, DevicePointer pointer) {
    return get_execution(context).begin_atomic(site, pointer);
}

void record_uninitialised_read(KernelContext* context, std::uint32_t site, DevicePointer pointer) {
    Execution& execution = get_execution(context);
    execution.record_uninitialised_read(site, pointer, execution.get_site(site).size);
}

void wait_for_reconvergence(KernelContext* context, std::uint32_t site) {
    get_execution(context).get_scheduler().wait_for_others({.wait = Wait::reconvergence, .site = site});
}

void count_steps(KernelContext* context, std::uint32_t site) {
    Execution& execution = get_execution(context);
    execution.count_steps(0);
    execution.check_timeout(site);
    execution.get_scheduler().yield_if_spinning();
    if (execution.is_lock_step()) {
        wait_for_reconvergence(context, site);
    }
}

void wait_at_barrier(KernelContext* context, std::uint32_t site, std::uint32_t scope, std::uint32_t flags) {
    get_execution(context).get_scheduler().wait_for_others(
        {static_cast<Wait>(scope), false, decode_fences(flags), site});
}

void record_fence(KernelContext* context, std::uint32_t /*site*/, std::uint32_t flags) {
    if (flags != 0) {
        get_execution(context).get_races().record_fence();
    }
}

std::uint64_t run_collective(KernelContext* context, std::uint32_t site, std::uint32_t scope, std::uint32_t operation,
                             std::uint64_t value, std::uint64_t operand) {
    return get_execution(context).get_scheduler().run_collective({static_cast<Wait>(scope), true, {}, site, operation},
                                                                 value, operand);
}

DevicePointer cast_pointer(KernelContext* context, std::uint32_t /*site*/, DevicePointer pointer, std::uint32_t space) {
    const auto objects = get_execution(context).get_objects().get_objects();
    // A buffer that is also passed as `constant` can have that argument's tag.
    const AddressSpace actual = objects[identify_object({}, pointer, objects.size())].address_space;
    return (actual == AddressSpace::constant_memory ? AddressSpace::global_memory : actual) ==
                   static_cast<AddressSpace>(space)
               ? pointer
               : 0;
}

int print_formatted(KernelContext* context, std::uint32_t site, DevicePointer format, const PrintfArgument* arguments,
                    std::uint32_t count) {
    Execution& execution = get_execution(context);
    execution.get_scheduler().get_current_work_item().native_site = site;
    // A kernel may print in a loop until its timeout.
    constexpr std::size_t max_printed_size = 64 << 20;
    std::string& text = execution.get_printed_text();
    return text.size() > max_printed_size ? -1 : builtins::format_printf(read_string(format), {arguments, count}, text);
}

struct Hook {
    template <typename Function>
    Hook(std::string_view hook_name, Function* function, std::string_view hook_suffix = {})
        : name(hook_name), suffix(hook_suffix), address(reinterpret_cast<void*>(function)) {}

    std::string_view name;
    std::string_view suffix;
    void* address;
};

}  // namespace

void* find_hook(std::string_view symbol) {
    static const auto table = std::to_array<Hook>({
        {hooks::read, read_value<0>},         {hooks::read, read_value<1>, "_1"},
        {hooks::read, read_value<2>, "_2"},   {hooks::read, read_value<4>, "_4"},
        {hooks::read, read_value<8>, "_8"},   {hooks::read, read_value<16>, "_16"},
        {hooks::write, write_value<0>},       {hooks::write, write_value<1>, "_1"},
        {hooks::write, write_value<2>, "_2"}, {hooks::write, write_value<4>, "_4"},
        {hooks::write, write_value<8>, "_8"}, {hooks::write, write_value<16>, "_16"},
        {hooks::atomic, begin_atomic},        {hooks::uninitialised, record_uninitialised_read},
        {hooks::step, count_steps},           {hooks::reconverge, wait_for_reconvergence},
        {hooks::barrier, wait_at_barrier},    {hooks::fence, record_fence},
        {hooks::collective, run_collective},  {hooks::cast, cast_pointer},
        {hooks::print, print_formatted},
    });
    const auto* match = std::ranges::find_if(table, [&](const Hook& hook) {
        return symbol.starts_with(hook.name) && symbol.substr(hook.name.size()) == hook.suffix;
    });
    return match != table.end() ? match->address : nullptr;
}

void read_memory(DevicePointer pointer, void* destination, std::size_t size) {
    Execution& execution = Execution::get_current();
    std::memcpy(destination, execution.read_value(get_native_site(execution), pointer, size), size);
}

void write_memory(DevicePointer pointer, const void* source, std::size_t size) {
    Execution& execution = Execution::get_current();
    execution.write_value(get_native_site(execution), pointer, static_cast<const std::byte*>(source), size);
}

std::string read_string(DevicePointer pointer) {
    const auto objects = Execution::get_current().get_objects().get_objects();
    const MemoryObject& object = objects[identify_object({}, pointer, objects.size())];
    std::string text;
    for (;; ++pointer) {
        char character = 0;
        read_memory(pointer, &character, 1);
        if (character == 0 || pointer - object.base >= object.size) {
            return text;
        }
        text += character;
    }
}

void report_undefined_behaviour(std::string_view description, DevicePointer object) {
    Execution& execution = Execution::get_current();
    execution.get_log().report_undefined_behaviour(execution.get_position(get_native_site(execution)), description,
                                                   object);
}

void report_image_out_of_bounds(const ImageHandle& image, AccessKind kind, std::array<std::int64_t, 3> coordinates) {
    Execution& execution = Execution::get_current();
    execution.get_log().report_image_out_of_bounds(execution.get_position(get_native_site(execution)), image, kind,
                                                   coordinates);
}

}  // namespace clvet::simulator
