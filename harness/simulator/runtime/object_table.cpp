#include "harness/simulator/runtime/object_table.hpp"

#include <algorithm>
#include <cstring>

namespace clvet::simulator {
namespace {

// The CLK_* constants of OpenCL C, from the CL_* constants of the API.
std::uint64_t encode_sampler(const SamplerArgument& sampler) {
    constexpr std::uint32_t cl_address_none = 0x1130;
    constexpr std::uint32_t cl_filter_nearest = 0x1140;
    return std::uint32_t{sampler.has_normalised_coordinates} | ((sampler.addressing_mode - cl_address_none) << 1) |
           (0x10U << (sampler.filter_mode - cl_filter_nearest));
}

// Worthwhile only if the search takes less time than the checks that it saves.
bool is_known_initialised(const MemoryObject& object, const Launch& launch) {
    const std::uint64_t work_item_count = launch.global_size[0] * launch.global_size[1] * launch.global_size[2];
    return object.size / page_size <= work_item_count && object.size > 0 && object.states[0] == initialised_byte &&
           std::memcmp(object.states, object.states + 1, object.size - 1) == 0;
}

}  // namespace

ObjectTable::ObjectTable(Program& program, const KernelDescription& kernel, const Launch& launch)
    : objects_(kernel.get_argument_tag(launch.arguments.size())),
      direct_ranges_(objects_.size()),
      argument_block_(kernel.argument_block_size),
      images_(launch.arguments.size()) {
    for (Tag tag = 1; tag <= kernel.variables.size(); ++tag) {
        bind_variable(program, tag, kernel.variables[tag - 1]);
    }
    const KernelInfo& info = program.get_binary().kernels[launch.kernel_index];
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        bind_argument(kernel, launch, index, info.arguments[index]);
    }
    attach_storage(launch);
}

ObjectTable::ObjectTable(const ObjectTable& primary, ForOtherThread /*tag*/)
    : objects_(primary.objects_),
      direct_ranges_(primary.direct_ranges_),
      argument_block_(primary.argument_block_),
      local_size_(primary.local_size_),
      local_memory_(primary.local_memory_.size()) {
    for (const ShadowMemory& shadow : primary.shadows_) {
        ShadowMemory& own_shadow = shadows_.emplace_back(shadow.share_with_thread());
        for (MemoryObject& object : objects_) {
            object.shadow = object.shadow == &shadow ? &own_shadow : object.shadow;
        }
    }
    attach_local_memory();
}

void ObjectTable::bind_variable(Program& program, Tag tag, const VariableDescription& variable) {
    MemoryObject& object = objects_[tag];
    object.base = make_pointer(tag);
    object.size = variable.size;
    object.address_space = variable.address_space;
    object.name = variable.name;
    object.element_size = variable.element_size;
    if (variable.address_space == AddressSpace::global_memory) {
        bind_memory(object, {&program.get_variable(tag, variable), 0, variable.size}, true);
    } else if (variable.address_space == AddressSpace::local_memory) {
        bind_local_memory(object, variable.size);
    } else if (variable.address_space == AddressSpace::constant_memory) {
        // An object without a shadow is never written.
        object.data = const_cast<std::byte*>(reinterpret_cast<const std::byte*>(variable.initial_bytes.data()));
        object.is_read_only = true;
    }
}

void ObjectTable::bind_argument(const KernelDescription& kernel, const Launch& launch, std::size_t index,
                                const ArgumentInfo& info) {
    const Argument& argument = launch.arguments[index];
    const ArgumentDescription& description = kernel.arguments[index];
    const Tag tag = kernel.get_argument_tag(index);
    MemoryObject& object = objects_[tag];
    object.base = make_pointer(tag);
    object.name = info.name;
    object.argument_index = static_cast<int>(index);
    object.element_size = description.element_size;
    object.address_space = info.address_space;
    std::uint64_t value = 0;
    if (const auto* bytes = std::get_if<ValueArgument>(&argument)) {
        std::copy_n(bytes->begin(), std::min<std::size_t>(bytes->size(), info.size),
                    &argument_block_[description.offset]);
        return;
    }
    if (const auto* sampler = std::get_if<SamplerArgument>(&argument)) {
        value = encode_sampler(*sampler);
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
        // An odd multiple of the alignment that the specification promises, and so no more aligned than that.
        value = object.base += description.local_alignment;
        bind_local_memory(object, local->size);
    } else if (const auto* image = std::get_if<ImageArgument>(&argument)) {
        object.element_size = image->descriptor.pixel_size;
        bind_memory(object, image->storage, info.image_access != ImageAccess::read_only);
        images_[index] = {image->descriptor, object.base};
        value = reinterpret_cast<std::uint64_t>(&images_[index]);
    } else if (const auto& buffer = std::get<BufferArgument>(argument); buffer.memory != nullptr) {
        // Kernels compare pointers, so a buffer that is passed twice has the tag of its first argument.
        const auto first = std::ranges::find_if(launch.arguments, [&](const Argument& other) {
            const auto* other_buffer = std::get_if<BufferArgument>(&other);
            return other_buffer != nullptr && *other_buffer == buffer;
        });
        value = object.base =
            make_pointer(kernel.get_argument_tag(first - launch.arguments.begin())) + launch.base_alignment;
        bind_memory(object, buffer, description.may_be_written && info.address_space == AddressSpace::global_memory);
    }
    std::memcpy(&argument_block_[description.offset], &value, sizeof value);
}

void ObjectTable::bind_memory(MemoryObject& object, const BufferArgument& buffer, bool may_be_written) {
    object.memory = &buffer.memory->get_state();
    object.data = object.memory->data + buffer.offset;
    object.size = buffer.size;
    object.shadow_offset = buffer.offset;
    object.is_read_only = buffer.is_read_only;
    object.is_write_only = buffer.is_write_only;
    if (may_be_written && std::ranges::find(shadows_, object.memory, &ShadowMemory::get_memory) == shadows_.end()) {
        shadows_.emplace_back(object.memory, object.memory->size);
    }
}

void ObjectTable::bind_local_memory(MemoryObject& object, std::uint64_t size) {
    object.size = size;
    object.shadow_offset = local_size_;
    local_size_ += (size + max_type_alignment) / max_type_alignment * max_type_alignment;
}

void ObjectTable::attach_local_memory() {
    for (MemoryObject& object : objects_) {
        if (object.address_space == AddressSpace::local_memory) {
            object.data = &local_memory_[object.shadow_offset];
            object.states = reinterpret_cast<std::uint8_t*>(object.data + local_size_);
        }
    }
}

void ObjectTable::attach_storage(const Launch& launch) {
    local_memory_.resize(2 * local_size_);
    attach_local_memory();
    ShadowMemory* local_shadow = local_size_ > 0 ? &shadows_.emplace_back(nullptr, local_size_) : nullptr;
    for (std::size_t tag = 0; tag < objects_.size(); ++tag) {
        MemoryObject& object = objects_[tag];
        if (object.address_space == AddressSpace::local_memory) {
            object.shadow = local_shadow;
        } else if (object.memory != nullptr) {
            const auto shadow = std::ranges::find(shadows_, object.memory, &ShadowMemory::get_memory);
            object.shadow = shadow != shadows_.end() ? &*shadow : nullptr;
            if (!object.memory->is_initialised()) {
                object.states = object.memory->get_states() + object.shadow_offset;
                object.states = is_known_initialised(object, launch) ? nullptr : object.states;
            }
        }
        if (object.data != nullptr && object.shadow == nullptr && object.states == nullptr && !object.is_write_only) {
            direct_ranges_[tag] = {object.base, object.size, object.data};
        }
    }
}

void ObjectTable::reset_local_memory() {
    static_assert(unwritten_byte == 0);
    std::ranges::fill(local_memory_, std::byte{0});
}

}  // namespace clvet::simulator
