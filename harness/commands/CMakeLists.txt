find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
# The CMake package of libzip fails unless its command-line tools are installed.
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
clvet_add_component(commands USES manifest run SUBDIRECTORIES conform exec golden init mutate
    LIBRARIES cereal::cereal CLI11::CLI11 OpenCL::OpenCL PkgConfig::zip ${CMAKE_DL_LIBS})
clvet_embed(clvet_commands conform/standalone/repro.c "${PROJECT_SOURCE_DIR}/golden/mutants/equivalents.toml")

# The simulator runs in other processes, so `exec` sees only the format of their journals.
clvet_link_headers("${PROJECT_BINARY_DIR}/include/simulator_journal"
    harness/simulator/extension.hpp harness/simulator/source_map.hpp harness/simulator/journal/format.hpp)
target_include_directories(clvet_commands PRIVATE "${PROJECT_BINARY_DIR}/include/simulator_journal")
target_compile_definitions(clvet_commands PRIVATE CL_TARGET_OPENCL_VERSION=300)

# Only the headers: `mutate` loads the library when it needs it.
find_path(CLVET_LIBCLANG_22_INCLUDE clang-c/Index.h HINTS /usr/lib/llvm-22/include REQUIRED)
target_include_directories(clvet_commands SYSTEM PRIVATE "${CLVET_LIBCLANG_22_INCLUDE}")

# The program looks for its golden set in ../share/clvet/golden. In the build tree, that is the checkout's.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/clvet")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/golden" "${PROJECT_BINARY_DIR}/share/clvet/golden" SYMBOLIC)

if(CLVET_TESTS)
    add_executable(scripted_host exec/testing/scripted_host.cpp)
    target_link_libraries(scripted_host PRIVATE OpenCL::OpenCL)
    target_compile_options(scripted_host PRIVATE -O0)
    # A sanitized driver loads only into a sanitized program, so tests build their C programs with the same flag.
    string(REGEX MATCH "-fsanitize=[^ ]+" sanitizer_flag "${CMAKE_CXX_FLAGS}")
    target_compile_definitions(commands_tests PRIVATE
        CLVET_C_COMPILER="cc ${sanitizer_flag}" CLVET_SCRIPTED_HOST="$<TARGET_FILE:scripted_host>")
    add_test(NAME Golden.TheBuiltInKernelsPassTheCheck COMMAND clvet golden check)
    set_tests_properties(Golden.TheBuiltInKernelsPassTheCheck PROPERTIES PROCESSORS 2)
endif()
clvet_extend_tests(commands LIBRARIES clvet_properties PROGRAMS clvet faulty_icd scripted_host)
