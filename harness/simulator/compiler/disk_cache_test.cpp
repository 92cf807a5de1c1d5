#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public SimulatorTest {
public:
    DiskCacheTest() : saved_cache_(std::getenv("CLVET_CACHE_DIR")) {
        fs::create_directories(directory / "first");
        fs::create_directories(directory / "second");
        setenv("CLVET_CACHE_DIR", cache.c_str(), 1);
        std::ofstream(directory / "second/value.h") << "1";
    }

    ~DiskCacheTest() override {
        setenv("CLVET_CACHE_DIR", saved_cache_.c_str(), 1);
        fs::remove_all(directory);
    }

    // Builds and runs a kernel that returns the content of value.h.
    cl_int compute_value() {
        cl_kernel kernel = build_kernel("kernel void test(global int* y) { *y =\n#include \"value.h\"\n; }",
                                        std::format("-I {0}/first -I {0}/second", directory.string()));
        cl_mem result = create_buffer(sizeof(cl_int));
        set_arguments(kernel, result);
        launch_kernel(kernel, {1});
        return read_buffer<cl_int>(result).front();
    }

    [[nodiscard]] std::vector<fs::path> list_entries() const {
        std::vector<fs::path> entries;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache)) {
            if (entry.is_regular_file()) {
                entries.push_back(entry.path());
            }
        }
        return entries;
    }

    const fs::path directory = fs::path(testing::TempDir()) / std::format("clvet-cache-test-{}", getpid());
    const fs::path cache = directory / "cache";

private:
    std::string saved_cache_;
};

TEST_F(DiskCacheTest, ASecondBuildWritesNothing) {
    EXPECT_EQ(compute_value(), 1);
    // A rewritten entry is a new file, and so loses its second link.
    const std::vector<fs::path> entries = list_entries();
    for (const fs::path& entry : entries) {
        fs::create_hard_link(entry, directory / entry.filename());
    }
    EXPECT_EQ(compute_value(), 1);
    EXPECT_EQ(list_entries().size(), 3);
    for (const fs::path& entry : entries) {
        EXPECT_EQ(fs::hard_link_count(entry), 2);
    }
}

TEST_F(DiskCacheTest, AKernelKeepsItsObjectWhenOnlyAnotherFunctionChanges) {
    const auto count_new_entries = [&](const std::string& other_value, cl_int value) {
        const std::size_t entry_count = fs::exists(cache) ? list_entries().size() : 0;
        cl_kernel kernel =
            build_kernel(std::format("void other(global int* y) {{ *y = {}; }}\n"
                                     "kernel void test(global int* y) {{ *y = {}; }}",
                                     other_value, value));
        cl_mem result = create_buffer(sizeof(cl_int));
        set_arguments(kernel, result);
        launch_kernel(kernel, {1});
        EXPECT_EQ(read_buffer<cl_int>(result).front(), value);
        return list_entries().size() - entry_count;
    };
    // The entries are the program, the kernel with its description, and the object.
    EXPECT_EQ(count_new_entries("1", 1), 3);
    EXPECT_EQ(count_new_entries("\n2", 1), 2);
    EXPECT_EQ(count_new_entries("1", 2), 3);
}

TEST_F(DiskCacheTest, AChangedOrShadowedHeaderIsNoticed) {
    EXPECT_EQ(compute_value(), 1);
    std::ofstream(directory / "second/value.h") << "2";
    EXPECT_EQ(compute_value(), 2);
    std::ofstream(directory / "first/value.h") << "3";
    EXPECT_EQ(compute_value(), 3);
}

TEST_F(DiskCacheTest, AFailedBuildIsCachedUntilItsHeaderExists) {
    const auto build = [&] {
        const std::string options = std::format("-I {}/first", directory.string());
        return clBuildProgram(create_program("#include \"new.h\"\n"), 0, nullptr, options.c_str(), nullptr, nullptr);
    };
    EXPECT_EQ(build(), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_EQ(list_entries().size(), 1);
    EXPECT_EQ(build(), CL_BUILD_PROGRAM_FAILURE);
    std::ofstream(directory / "first/new.h") << "kernel void test() {}";
    EXPECT_EQ(build(), CL_SUCCESS);
}

TEST_F(DiskCacheTest, DamagedEntriesAreIgnored) {
    EXPECT_EQ(compute_value(), 1);
    for (const fs::path& entry : list_entries()) {
        std::fstream(entry).seekp(200) << std::string(300, 'x');
    }
    EXPECT_EQ(compute_value(), 1);
    for (const fs::path& entry : list_entries()) {
        fs::resize_file(entry, 10);
    }
    EXPECT_EQ(compute_value(), 1);
}

TEST_F(DiskCacheTest, AnUnwritableCacheIsIgnored) {
    std::ofstream(cache) << "a file in place of the directory";
    EXPECT_EQ(compute_value(), 1);
}

TEST_F(DiskCacheTest, TheLeastRecentlyUsedEntriesAreEvicted) {
    EXPECT_EQ(compute_value(), 1);
    const fs::path entry = list_entries().front();
    const fs::path old_entry = entry.parent_path() / "old";
    fs::rename(entry, old_entry);
    fs::resize_file(old_entry, 4 << 20);
    fs::last_write_time(old_entry, fs::last_write_time(old_entry) - std::chrono::hours(1));
    EXPECT_EQ(compute_value(), 1);
    EXPECT_TRUE(fs::exists(entry));
    EXPECT_FALSE(fs::exists(old_entry));
}

}  // namespace
}  // namespace clvet::simulator
