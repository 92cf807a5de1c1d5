#include "harness/commands/init/declaration.hpp"

#include "harness/support/c_lexer.hpp"
#include "harness/support/regex.hpp"

namespace clvet::manifest {
namespace {

ArgumentDeclaration make_declaration(const std::string& name, const std::string& type_name) {
    static const Regex builtin_type(R"((u?(?:char|short|int|long)|half|float|double)(\d*)(\*?))");
    static const Regex unsigned_prefix("unsigned ");
    ArgumentDeclaration argument{name, unsigned_prefix.replace_all(type_name, "u"), "real"};
    argument.is_memory = argument.declared_type.contains('*') || argument.declared_type.contains("image");
    if (const auto groups = builtin_type.match(argument.declared_type)) {
        argument.type = groups->at(1) + (argument.is_memory ? "" : groups->at(2));
    }
    return argument;
}

/// The tokens between the braces of the structure with this tag or typedef; empty if there is none.
std::vector<std::string> find_structure_body(const std::string& type_name, const std::string& source_text) {
    std::vector<std::string> tokens;
    for (const Token& token : tokenize_source(source_text)) {
        tokens.push_back(token.get_spelling(source_text));
    }
    const std::string name = type_name.substr(type_name.rfind(' ') + 1);
    for (auto keyword = tokens.begin(); (keyword = std::find(keyword, tokens.end(), "struct")) != tokens.end();
         ++keyword) {
        const auto open = std::find(keyword, tokens.end(), "{");
        const auto close = std::find(open, tokens.end(), "}");
        if (open - keyword <= 2 && tokens.end() - close > 1 && (keyword[1] == name || close[1] == name)) {
            return {open + 1, close};
        }
    }
    return {};
}

/// Empty unless each member is declared as "TYPE NAME;" or "TYPE NAME, NAME;" with a built-in type.
std::vector<ArgumentDeclaration> parse_members(const std::vector<std::string>& body) {
    std::vector<ArgumentDeclaration> members;
    std::string type_name;
    for (auto token = body.begin(); body.end() - token > 1; ++token) {
        if (token[1] == ";" || token[1] == ",") {
            const ArgumentDeclaration& member = members.emplace_back(make_declaration(*token, type_name));
            if (member.type != member.declared_type) {
                return {};
            }
            type_name = *++token == ";" ? "" : type_name;
        } else {
            type_name += (type_name.empty() ? "" : " ") + *token;
        }
    }
    return members;
}

}  // namespace

KernelDeclaration query_declaration(const cl::Kernel& kernel, const std::string& source_text) {
    const cl::Device device = kernel.getInfo<CL_KERNEL_CONTEXT>().getInfo<CL_CONTEXT_DEVICES>().front();
    KernelDeclaration declaration{kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(),
                                  kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device)};
    for (cl_uint index = 0; index < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++index) {
        ArgumentDeclaration& argument = declaration.arguments.emplace_back(make_declaration(
            kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index), kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index)));
        const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
        argument.is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
        argument.is_read_only =
            space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
            (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index) & CL_KERNEL_ARG_TYPE_CONST) != 0 ||
            kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) == CL_KERNEL_ARG_ACCESS_READ_ONLY;
        if (!argument.is_memory && argument.type == "real") {
            const std::vector<std::string> body = find_structure_body(argument.declared_type, source_text);
            argument.is_structure = !body.empty();
            argument.members = parse_members(body);
        }
    }
    return declaration;
}

}  // namespace clvet::manifest
