cmake_minimum_required(VERSION 4.4)
project(clvet VERSION 0.2.0 DESCRIPTION "Correctness and conformance suite for OpenCL kernels" LANGUAGES C CXX)

option(CLVET_TESTS "Build clvet's own tests" ${PROJECT_IS_TOP_LEVEL})
option(CLVET_SIMULATOR "Build the simulator, which needs Clang and LLVM 22" ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Parsing the standard headers is most of a small file's cost, so each target is one translation unit by default.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# Fused multiply-adds would make fills differ between processors.
add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off -fno-semantic-interposition)
# Nothing reads floating-point exception flags, and loops with selections are vectorised only with this.
add_compile_options(-fno-trapping-math)
# Most code runs once for a command, and -O1 saves 30% of its compile time. Code that runs for each case is hot.
add_compile_options($<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:$<TARGET_PROPERTY:CLVET_IS_HOT>>>>:-O1>)
add_compile_definitions(CLVET_VERSION="${PROJECT_VERSION}")
# GCC takes the sources of a unity build for headers.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

find_package(PkgConfig REQUIRED)
find_package(OpenCL REQUIRED)
find_package(rapidcheck REQUIRED)
if(CLVET_TESTS)
    enable_testing()
    find_package(GTest REQUIRED)
    include(GoogleTest)
endif()
include(cmake/components.cmake)
include(cmake/embed.cmake)
include(cmake/public_headers.cmake)

add_subdirectory(reference)
foreach(directory IN ITEMS support contract source oracle manifest device host executor report run commands)
    add_subdirectory(harness/${directory})
endforeach()
add_subdirectory(properties)
set_target_properties(clvet_reference clvet_contract clvet_oracle clvet_manifest clvet_properties
    PROPERTIES CLVET_IS_HOT ON)

add_executable(clvet harness/commands/main.cpp)
target_link_libraries(clvet PRIVATE clvet_commands clvet_properties)

# What another project links. As a shared library, it needs none of clvet's dependencies at build time.
add_library(clvet_library SHARED)
set_target_properties(clvet_library PROPERTIES OUTPUT_NAME clvet EXPORT_NAME clvet)
foreach(component IN ITEMS reference support contract source oracle device host executor report run)
    target_sources(clvet_library PRIVATE $<TARGET_OBJECTS:clvet_${component}>)
endforeach()
target_link_libraries(clvet_library PRIVATE clvet_run)
target_include_directories(clvet_library INTERFACE "$<BUILD_INTERFACE:${clvet_public_include_directory}>")
target_compile_features(clvet_library INTERFACE cxx_std_23)
add_library(clvet::clvet ALIAS clvet_library)

if(CLVET_SIMULATOR)
    add_subdirectory(harness/simulator)
    set_target_properties(clvet_simulator_runtime clvet_simulator_builtins clvet_simulator_builtin_data
        PROPERTIES CLVET_IS_HOT ON)
    # Workers load it at run time.
    add_dependencies(clvet clvet_simulator)
    add_dependencies(clvet_library clvet_simulator)
endif()

if(CLVET_TESTS)
    add_subdirectory(harness/testing)
    add_subdirectory(ci/benchmark)
    set_target_properties(clvet_matmul clvet_yardsticks PROPERTIES CLVET_IS_HOT ON)
    # The library example is a project of its own. This target exists so that it is linted.
    add_library(clvet_example OBJECT EXCLUDE_FROM_ALL examples/library/scale_test.cpp)
    target_compile_definitions(clvet_example PRIVATE SCALE_SOURCE="")
    target_link_libraries(clvet_example PRIVATE clvet::clvet GTest::gtest)
endif()
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/install.cmake)
    include(cmake/packages.cmake)
endif()
