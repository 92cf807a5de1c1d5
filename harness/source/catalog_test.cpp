#include "harness/source/catalog.hpp"

#include <gmock/gmock.h>

#include "harness/source/entry_points.hpp"
#include "harness/source/files.hpp"
#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::TemporaryDirectory;
using ::testing::ThrowsMessage;

class NamedContract : public Contract {
public:
    using Contract::Contract;

    [[nodiscard]] bool offers(const Case& /*variant*/, Domain /*domain*/) const override { return true; }
    void generate(Case& /*c*/, Draw& /*draw*/) const override {}
    void derive(Case& /*c*/) const override {}
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] Problem problem(const Case& /*c*/) const override { return {}; }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {}; }
};

/// The family of src/NAME.cl, whose one kernel is `name`.
Family make_test_family(const std::string& name) {
    return {"src/" + name + ".cl",
            "",
            {name},
            [name](const auto& source) { return Contracts{std::make_shared<NamedContract>(name, source)}; },
            [name](const Source&) { return SourceInspection{{name + " assumed"}, {}, {name + ".cpp"}}; }};
}

ContractCatalog locate_test_kernels(const std::filesystem::path& path, const std::string& glob = "*") {
    return locate_kernels({make_test_family("add"), make_test_family("scale")}, path, glob);
}

TEST(Catalog, PrefersTheUpstreamPathThenTheFileNameThenTheContent) {
    const TemporaryDirectory directory;
    for (const char* file : {"a/other.cl", "b/add.cl", "src/add.cl"}) {
        const std::string path = directory.write(file, format_text("kernel void add() {{}}  // {}", file));
        const ContractCatalog catalog = locate_test_kernels(directory.path());
        EXPECT_EQ(catalog.contracts.at(0)->source().path, path);
        EXPECT_THAT(catalog.not_found, ElementsAre("scale"));
    }
}

TEST(Catalog, RejectsTwoDifferentSourcesButIgnoresComments) {
    const TemporaryDirectory directory;
    directory.write("a.cl", "kernel void add() {}");
    directory.write("b.cl", "// add\n");
    directory.write("binary.cl", std::string_view("\0", 1));
    EXPECT_THAT(list_names(locate_test_kernels(directory.path()).contracts), ElementsAre("add"));
    directory.write("c.cl", "kernel void add() { return; }");
    EXPECT_THAT([&] { locate_test_kernels(directory.path()); }, ThrowsMessage<InputError>(HasSubstr("both")));
}

TEST(Catalog, ListsAllEntryPointsButInspectsOnlySelectedFamilies) {
    const TemporaryDirectory directory;
    const std::string add = directory.write("add.cl", "#include \"common.h\"\nkernel void add() {}");
    const std::string header = directory.write("common.h", "");
    const std::string other = directory.write("other.cl", "kernel void add() {} kernel void scale() {}");
    directory.write(".git/hidden.cl", "kernel void hidden() {}");
    const ContractCatalog catalog = locate_test_kernels(directory.path(), "a*");
    EXPECT_THAT(catalog.entry_points, ElementsAre(FieldsAre(add, "add", "add"), FieldsAre(other, "add", ""),
                                                  FieldsAre(other, "scale", "scale")));
    EXPECT_THAT(catalog.assumptions, ElementsAre("add assumed"));
    EXPECT_THAT(catalog.input_files, ::testing::IsSupersetOf<std::filesystem::path>({add, header, other, "add.cpp"}));
    EXPECT_THAT(list_names(catalog.known_contracts), ElementsAre("add", "scale"));
}

TEST(EntryPoints, AreFoundBehindAttributesDirectivesAndMacros) {
    EXPECT_THAT(list_entry_points(R"(
        __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void a(int kernel_size) {}
        kernel
        #ifdef SIZE
        __attribute__((vec_type_hint(int)))
        #endif
        void __attribute__((unused)) b() {}
        kernel void TEMPLATE(c, float)(int n) {}
        #define NAMED(name, n) kernel void name() {}
        #define PASTED(type) kernel void e_##type() {}
        NAMED(d, 1) PASTED(int))"),
                ElementsAre("PASTED(int)", "a", "b", "c", "d"));
    for (const char* source : {"// kernel void a() {}", "void helper() {}", "kernel void", "#define A kernel void a(",
                               "#define KERNEL __kernel\nvoid helper() {}"}) {
        EXPECT_THAT(list_entry_points(source), IsEmpty()) << source;
    }
}

TEST(SourceHash, CoversPreludesAndIncludedFiles) {
    const TemporaryDirectory directory;
    const std::string kernel = directory.write("kernel.cl", "#include \"outer.h\"\nkernel void k() {}");
    const std::string prelude = directory.write("prelude.h", "#define A 1");
    directory.write("outer.h", "#pragma once\n#include <inner.h>\n#include \"outer.h\"");
    directory.write("include/inner.h", "#define B 1");
    const auto compute_hash = [&] {
        return compute_source_hash(*load_source(kernel, {{prelude}, {directory.path() / "include"}}));
    };
    std::set hashes{compute_hash(), compute_hash()};
    for (const char* file : {"prelude.h", "include/inner.h"}) {
        directory.write(file, "#define C 2");
        hashes.insert(compute_hash());
    }
    EXPECT_EQ(hashes.size(), 3);
}

TEST(SourceHash, IsTheHashOfTheTextWithoutPreludesAndIncludes) {
    const TemporaryDirectory directory;
    directory.write("commented.h", "#define A 1");
    const std::string text = "/*\n#include \"commented.h\"\n*/\r\nkernel void k() {}";
    EXPECT_EQ(compute_source_hash(*load_source(directory.write("kernel.cl", text))),
              format_text("xxh3:{:016x}", hash_bytes(text)));
}

}  // namespace
}  // namespace clvet
