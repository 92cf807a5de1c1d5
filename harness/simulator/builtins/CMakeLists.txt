# The built-in functions of OpenCL C: a library in OpenCL C, embedded as bitcode, and its native helpers.
set(families convert math common load_store integer relational geometric image collective atomic async_copy
    intel_sub_group qcom_sub_group)

add_executable(clvet_write_archive write_archive.cpp)
set_target_properties(clvet_write_archive PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(clvet_write_archive PRIVATE "${source_root}")
target_include_directories(clvet_write_archive SYSTEM PRIVATE "${llvm_prefix}/include")
target_link_libraries(clvet_write_archive PRIVATE "${CLVET_LLVM_LIBRARY}")
target_compile_options(clvet_write_archive PRIVATE -O0)

execute_process(COMMAND "${CLVET_CLANG}" -print-resource-dir
    OUTPUT_VARIABLE resource_directory OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# The library takes its declarations from opencl-c.h: a definition would hide the overloads that Clang declares itself.
set(flags ${CLVET_OPENCL_ABI_FLAGS})
list(REMOVE_ITEM flags -fdeclare-opencl-builtins)
list(APPEND flags -internal-isystem "${resource_directory}/include" -cl-std=CL3.0 -cl-ext=+all
    -D__opencl_c_named_address_space_builtins -cl-fp32-correctly-rounded-divide-sqrt -ffp-contract=off
    -fwrapv -fwrapv-pointer -relaxed-aliasing -no-enable-noundef-analysis -discard-value-names -O1 -Werror -Wno-psabi)

foreach(family IN LISTS families)
    set(archive "${CMAKE_CURRENT_BINARY_DIR}/${family}.archive")
    add_custom_command(OUTPUT "${archive}" DEPFILE "${archive}.d" BYPRODUCTS "${family}.bc"
        COMMAND "${CLVET_CLANG}" -cc1 ${flags} "-DFAMILY=\"${family}.cl\"" -dependency-file "${archive}.d" -MT "${archive}"
                -emit-llvm-bc -o "${family}.bc" "${CMAKE_CURRENT_SOURCE_DIR}/library/instantiate.cl"
        COMMAND clvet_write_archive "${family}.bc" "${archive}"
        DEPENDS clvet_write_archive VERBATIM)
    list(APPEND archives "${archive}")
    string(APPEND family_table " X(${family})")
endforeach()
file(CONFIGURE OUTPUT builtin_families.h CONTENT "#define CLVET_FOR_EACH_FAMILY(X)${family_table}\n")

# This part does not call the engine, so tests can link it.
clvet_simulator_part(clvet_simulator_builtin_data archive.cpp pixel_format.cpp)
set_source_files_properties(archive.cpp PROPERTIES
    INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR};${CMAKE_CURRENT_SOURCE_DIR}"
    OBJECT_DEPENDS "${archives};${CMAKE_CURRENT_SOURCE_DIR}/declarations.cl")
target_compile_definitions(clvet_simulator_builtin_data PUBLIC CL_TARGET_OPENCL_VERSION=300)

clvet_simulator_part(clvet_simulator_builtins collective.cpp image.cpp math.cpp native_helpers.cpp printf.cpp)
target_link_libraries(clvet_simulator_builtins PRIVATE clvet_simulator_builtin_data)

if(CLVET_TESTS)
    target_link_libraries(simulator_tests PRIVATE
        clvet_simulator_builtin_data "${CLVET_CLANG_LIBRARY}" "${CLVET_LLVM_LIBRARY}")
    target_include_directories(simulator_tests SYSTEM PRIVATE "${llvm_prefix}/include")
    set_source_files_properties(archive_test.cpp TARGET_DIRECTORY simulator_tests PROPERTIES
        COMPILE_DEFINITIONS "CLVET_CLANG_RESOURCE_DIRECTORY=\"${resource_directory}\"")
endif()
