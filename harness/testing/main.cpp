#include <gmock/gmock.h>

#include <cstdlib>

#include "harness/testing/program.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): an exception should terminate the test program
int main(int argc, char** argv) {
    ::testing::InitGoogleMock(&argc, argv);
    // Keeps planted failures out of the user's cache, and additional drivers out of the tests.
    const clvet::testing::TemporaryDirectory cache_directory;
    setenv("CLVET_CACHE_DIR", cache_directory.path().c_str(), 1);
    setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors", 0);
    return RUN_ALL_TESTS();
}
