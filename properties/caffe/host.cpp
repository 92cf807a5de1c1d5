#include "properties/caffe/host.hpp"

#include <numeric>

#include "harness/support/text.hpp"
#include "properties/local_size.hpp"

namespace clvet::caffe {
namespace {

Shape draw_dividing_size(const Shape& global, Draw& draw) {
    const bool is_driver_choice = draw.one_in(3);
    Index size_budget = 64;
    Shape local;
    for (const Index extent : global) {
        const Index divisor = std::gcd(extent, draw.one_of({1, 2, 3, 4, 5, 6, 8, 12, 16, 64}));
        const Index size = divisor <= size_budget ? divisor : 1;
        size_budget /= size;
        local.push_back(is_driver_choice ? 0 : size);
    }
    return local;
}

}  // namespace

bool offers_precision(const Case& variant, Domain domain) {
    const Precision precision = Contract::precision_of(variant);
    return precision == Precision::fp32 || (precision == Precision::fp64 && domain == Domain::full);
}

Program make_program(std::string_view kernel, const Case& variant) {
    const Type type = Contract::storage_type(variant);
    return {.entry_point = format_text("{}_{}", kernel, get_traits(type).name),
            .options = "-DFFT",
            .preamble = format_text(
                "{0}#define Dtype {1}\n#define Dtype2 {1}2\n#define Dtype4 {1}4\n#define int_tp int\n"
                "#define CLVET_JOIN(name, type) name##_##type\n"
                "#define TEMPLATE(name, type) CLVET_JOIN(name, type)\n",
                type == Type::f64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "", get_traits(type).name)};
}

void CaffeContract::generate(Case& k, Draw& draw) const {
    // The full domain includes the host's, whose sizes a free draw would seldom hit.
    draw_shape(k, draw, draw.model() || (launched_ && (draw.host() || (!draw.tiny() && draw.one_in(4)))));
    set_constants(k);
    if (!tiled_) {
        set_local_size(k, draw_dividing_size(get_global_size(k), draw));
    }
}

void CaffeContract::derive(Case& k) const {
    set_constants(k);
    derive_features(k);
    set_constants(k);
}

bool CaffeContract::admits(const Case& k, Domain domain) const {
    const Shape local = get_local_size(k);
    if (!is_local_size(local) || (!tiled_ && has_surplus(get_global_size(k), local)) || !meets_preconditions(k)) {
        return false;
    }
    const auto addressable = [](const Argument& argument) {
        return argument.layout.size <= get_traits(Type::i32).largest;
    };
    return (domain == Domain::full || !launched_ || is_in_host_domain(k)) &&
           std::ranges::all_of(launch(k).arguments, addressable);
}

Field CaffeContract::declare_parameter_if(bool present, std::string name, Index low, Index high) {
    return present ? parameter(std::move(name), low, high) : declare_constant(std::move(name), low);
}

Field CaffeContract::declare_feature_if(bool present, std::string name) {
    return present ? feature(std::move(name)) : declare_constant(std::move(name), 0);
}

void CaffeContract::declare_local_size(int rank, bool tiled) {
    tiled_ = tiled;
    for (int axis = 0; axis < rank; ++axis) {
        local_.push_back(parameter({'l', std::string_view("xyz").at(axis)}, tiled ? 1 : 0, 1024));
    }
}

Shape CaffeContract::get_local_size(const Case& k) const {
    Shape local;
    for (const Field dimension : local_) {
        local.push_back(k[dimension]);
    }
    return local;
}

void CaffeContract::set_local_size(Case& k, const Shape& local) const {
    for (int axis = 0; axis < std::ssize(local_); ++axis) {
        k[local_[axis]] = local[axis];
    }
}

Launch CaffeContract::make_launch(const Case& k, std::vector<Argument> arguments) const {
    return {.arguments = std::move(arguments),
            .global = get_global_size(k),
            .local = get_launch_local_size(get_local_size(k))};
}

Field CaffeContract::declare_constant(std::string name, Index value) {
    return constants_.emplace_back(quantity(std::move(name)), value).first;
}

void CaffeContract::set_constants(Case& k) const {
    for (const auto& [field, value] : constants_) {
        k[field] = value;
    }
}

}  // namespace clvet::caffe
