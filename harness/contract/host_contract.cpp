#include "harness/contract/host_contract.hpp"

namespace clvet {

HostContract::HostContract(std::shared_ptr<const Host> host, std::string operator_name)
    : KernelContract(host->name + "." + operator_name, host->source),
      host_(std::move(host)),
      operator_name_(std::move(operator_name)) {}

Launch HostContract::launch(const Case& c) const {
    const auto get_host_type = [](Type type) { return type == Type::f16 ? Type::f32 : type; };
    const Problem tensors = problem(c);
    Launch call;
    call.has_hidden_images = uses_images(c);
    for (int index = 0; const Input& tensor : tensors.inputs) {
        call.arguments.push_back(input(tensor.name, index++, get_host_type(tensor.type), Layout::dense(tensor.shape)));
    }
    for (int index = 0; const Output& tensor : tensors.outputs) {
        call.arguments.push_back(output(tensor.name, index++, get_host_type(tensor.type), Layout::dense(tensor.shape)));
    }
    return call;
}

}  // namespace clvet
