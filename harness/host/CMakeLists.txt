clvet_add_component(host USES device LIBRARIES OpenCL::OpenCL)
clvet_link_headers("${PROJECT_BINARY_DIR}/include/host_private"
    harness/host/adapter/adapter.hpp harness/simulator/extension.hpp)
target_include_directories(clvet_host PRIVATE "${PROJECT_BINARY_DIR}/include/host_private")
clvet_embed_adapter(clvet_host common_adapter adapter)
clvet_extend_tests(host LIBRARIES clvet_commands clvet_properties PROGRAMS clvet)
if(CLVET_TESTS)
    clvet_embed_adapter(host_tests test_engine test_engine)
    # clvet compiles adapters at run time. This target exists so that they are linted.
    add_library(clvet_adapters OBJECT EXCLUDE_FROM_ALL adapter/entry.cpp adapter/layer.cpp test_engine/test_engine.cpp
        "${PROJECT_SOURCE_DIR}/properties/clblast/adapter/routines.cpp")
    target_include_directories(clvet_adapters PRIVATE "${PROJECT_SOURCE_DIR}")
    set_target_properties(clvet_adapters PROPERTIES UNITY_BUILD OFF CXX_STANDARD 17)
endif()
