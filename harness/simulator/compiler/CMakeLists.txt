find_package(cereal REQUIRED)

# Embedded, so that the simulator needs only Clang's library at run time.
file(READ "${llvm_prefix}/lib/clang/22/include/opencl-c-base.h" opencl_base_header)
configure_file(opencl_header.hpp.in generated/harness/simulator/compiler/opencl_header.hpp @ONLY)

clvet_simulator_part(clvet_simulator_compiler
    access_emitter.cpp arithmetic.cpp code_generator.cpp component_accesses.cpp constant_loads.cpp coverage.cpp
    disk_cache.cpp front_end.cpp global_variables.cpp inline_includes.cpp instrumentation.cpp kernel_module.cpp
    machine_code.cpp options.cpp primitives.cpp private_variables.cpp program.cpp program_module.cpp)
target_include_directories(clvet_simulator_compiler SYSTEM PRIVATE
    "${llvm_prefix}/include" "${CMAKE_CURRENT_BINARY_DIR}/generated")
list(JOIN CLVET_OPENCL_ABI_FLAGS " " abi_flags)
target_compile_definitions(clvet_simulator_compiler PRIVATE CLVET_OPENCL_ABI_FLAGS="${abi_flags}")
target_link_libraries(clvet_simulator_compiler PRIVATE
    "${CLVET_CLANG_LIBRARY}" "${CLVET_LLVM_LIBRARY}" PkgConfig::xxhash cereal::cereal ${CMAKE_DL_LIBS})
