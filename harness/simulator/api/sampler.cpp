#include "harness/simulator/api/memory.hpp"

namespace clvet::simulator::api {
namespace {

void set_property(SamplerArgument& state, cl_sampler_properties name, cl_sampler_properties value) {
    if (name == CL_SAMPLER_NORMALIZED_COORDS && (value == CL_TRUE || value == CL_FALSE)) {
        state.has_normalised_coordinates = value == CL_TRUE;
    } else if (name == CL_SAMPLER_ADDRESSING_MODE && value >= CL_ADDRESS_NONE && value <= CL_ADDRESS_MIRRORED_REPEAT) {
        state.addressing_mode = static_cast<cl_addressing_mode>(value);
    } else if (name == CL_SAMPLER_FILTER_MODE && (value == CL_FILTER_NEAREST || value == CL_FILTER_LINEAR)) {
        state.filter_mode = static_cast<cl_filter_mode>(value);
    } else {
        throw_error(CL_INVALID_VALUE, "sampler property {:#x} with value {:#x} is not supported", name, value);
    }
}

cl_sampler create_sampler_with_properties(Context& context, const cl_sampler_properties* properties) {
    const auto sampler = std::make_shared<Sampler>(context);
    sampler->properties = read_properties(properties, CL_INVALID_VALUE,
                                          [&](auto name, auto value) { set_property(sampler->state, name, value); });
    return publish_object(sampler);
}

cl_sampler create_sampler(Context& context, cl_bool is_normalised, cl_addressing_mode addressing_mode,
                          cl_filter_mode filter_mode) {
    const auto sampler = std::make_shared<Sampler>(context);
    set_property(sampler->state, CL_SAMPLER_NORMALIZED_COORDS, is_normalised);
    set_property(sampler->state, CL_SAMPLER_ADDRESSING_MODE, addressing_mode);
    set_property(sampler->state, CL_SAMPLER_FILTER_MODE, filter_mode);
    return publish_object(sampler);
}

void get_sampler_info(Sampler& sampler, cl_sampler_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_SAMPLER_REFERENCE_COUNT: output.set<cl_uint>(sampler.get_reference_count()); break;
        case CL_SAMPLER_CONTEXT: output.set<cl_context>(get_handle(sampler.context)); break;
        case CL_SAMPLER_NORMALIZED_COORDS: output.set<cl_bool>(sampler.state.has_normalised_coordinates); break;
        case CL_SAMPLER_ADDRESSING_MODE: output.set<cl_addressing_mode>(sampler.state.addressing_mode); break;
        case CL_SAMPLER_FILTER_MODE: output.set<cl_filter_mode>(sampler.state.filter_mode); break;
        case CL_SAMPLER_PROPERTIES: output.set_array(sampler.properties); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

}  // namespace

void add_sampler_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateSampler, create_sampler);
    CLVET_DISPATCH(clCreateSamplerWithProperties, create_sampler_with_properties);
    CLVET_DISPATCH(clRetainSampler, retain_object<Sampler>);
    CLVET_DISPATCH(clReleaseSampler, release_object<Sampler>);
    CLVET_DISPATCH(clGetSamplerInfo, get_sampler_info);
}

}  // namespace clvet::simulator::api
