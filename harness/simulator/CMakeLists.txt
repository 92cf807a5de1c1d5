# The simulator: an OpenCL driver that checks every access of the kernels that it runs.
find_program(CLVET_LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND "${CLVET_LLVM_CONFIG}" --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_program(CLVET_CLANG clang PATHS "${llvm_prefix}/bin" NO_DEFAULT_PATH REQUIRED)
find_library(CLVET_LLVM_LIBRARY LLVM PATHS "${llvm_prefix}/lib" NO_DEFAULT_PATH REQUIRED)
find_library(CLVET_CLANG_LIBRARY clang-cpp PATHS "${llvm_prefix}/lib" NO_DEFAULT_PATH REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
cmake_path(SET source_root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")

# The flags that decide the IR's types and calling convention. Programs and built-in functions must agree on them.
set(CLVET_OPENCL_ABI_FLAGS -triple x86_64-unknown-linux-gnu -ffake-address-space-map
    -finclude-default-header -fdeclare-opencl-builtins)

add_library(clvet_simulator SHARED)
set_target_properties(clvet_simulator PROPERTIES
    OUTPUT_NAME clvet-simulator LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# The build id is part of the keys of the disk cache.
target_link_options(clvet_simulator PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined LINKER:--build-id)
# A host program has usually loaded the system's C++ library, which may be older than the one that this needs.
target_link_options(clvet_simulator PRIVATE -static-libstdc++)

# Adds an object library to the simulator. The linker keeps the first copy of an inline function, so hot parts go first.
function(clvet_simulator_part name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_include_directories(${name} PUBLIC "${source_root}")
    target_link_libraries(clvet_simulator PRIVATE ${name})
endfunction()

if(CLVET_TESTS)
    find_package(GTest REQUIRED)
    find_package(OpenCL REQUIRED)
    include(GoogleTest)
    file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
    add_executable(simulator_tests ${test_sources})
    target_include_directories(simulator_tests PRIVATE "${source_root}")
    target_compile_definitions(simulator_tests PRIVATE CLVET_SIMULATOR_LIBRARY="$<TARGET_FILE:clvet_simulator>")
    target_link_libraries(simulator_tests PRIVATE OpenCL::OpenCL GTest::gmock_main)
    add_dependencies(simulator_tests clvet_simulator)
    gtest_discover_tests(simulator_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
    add_subdirectory(benchmark)
endif()

add_subdirectory(runtime)
add_subdirectory(builtins)
add_subdirectory(api)
add_subdirectory(compiler)
