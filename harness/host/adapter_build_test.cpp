#include "harness/host/adapter_build.hpp"

#include <gmock/gmock.h>

#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

class AdapterBuild : public ::testing::Test {
protected:
    AdapterBuild() {
        host.installation.include_directories = {checkout.path() / "with $pace #1"};
        write_header("constexpr int version = 1;");
    }

    void write_header(std::string_view text) const { checkout.write("with $pace #1/engine.hpp", text); }
    AdapterLibraries update_adapter() {
        return build_adapter(host, [this] { ++compile_count; });
    }

    TemporaryDirectory checkout;
    Host host{"test",
              {{"adapter.cpp",
                "#include <engine.hpp>\n#include \"harness/host/adapter/adapter.hpp\"\n"
                "void clvet::adapter::run_operator(const Call&) { static_assert(version > 0); }\n"}},
              {},
              {},
              std::make_shared<const Source>(checkout.path(), "")};
    int compile_count = 0;
};

TEST_F(AdapterBuild, CompilesAgainOnlyIfAHeaderOrALibraryChanged) {
    update_adapter();
    const AdapterLibraries libraries = update_adapter();
    EXPECT_EQ(compile_count, 1);
    write_header("constexpr int version = 22;");
    update_adapter();
    EXPECT_EQ(compile_count, 2);
    std::filesystem::remove(libraries.adapter);
    EXPECT_TRUE(std::filesystem::exists(update_adapter().adapter));
}

TEST_F(AdapterBuild, NamesTheFirstCompilerError) {
    write_header("constexpr int release = 1;");
    EXPECT_THAT([&] { update_adapter(); }, ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("version")));
}

}  // namespace
}  // namespace clvet::testing
