# A project of its own, which states a kernel's contract in C++ and gets a GoogleTest test.
cmake_minimum_required(VERSION 4.4)
project(scale_tests LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

set(CLVET_GIT_URL "" CACHE STRING "Fetch clvet from this repository, in place of an installed one")
set(CLVET_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(CLVET_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(clvet GIT_REPOSITORY "${CLVET_GIT_URL}" GIT_TAG "${CLVET_GIT_TAG}" EXCLUDE_FROM_ALL)
    FetchContent_MakeAvailable(clvet)
else()
    find_package(clvet REQUIRED)
endif()
find_package(GTest REQUIRED)

add_executable(scale_tests scale_test.cpp)
target_compile_definitions(scale_tests PRIVATE SCALE_SOURCE="${PROJECT_SOURCE_DIR}/scale.cl")
target_link_libraries(scale_tests PRIVATE clvet::clvet GTest::gtest_main)

enable_testing()
include(GoogleTest)
gtest_discover_tests(scale_tests)
