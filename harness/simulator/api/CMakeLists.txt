find_package(cereal REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(OpenCL REQUIRED)
include("${source_root}/cmake/embed.cmake")

set(opencl_definitions CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS
    CL_USE_DEPRECATED_OPENCL_1_2_APIS CL_USE_DEPRECATED_OPENCL_2_0_APIS CL_USE_DEPRECATED_OPENCL_2_2_APIS)

clvet_simulator_part(clvet_simulator_api
    ../profile.cpp buffer_commands.cpp context.cpp device.cpp device_info.cpp entry.cpp error.cpp event.cpp icd.cpp
    image.cpp image_commands.cpp kernel.cpp launch.cpp memory.cpp object.cpp program.cpp queue.cpp records.cpp
    region.cpp sampler.cpp scheduler.cpp transfer.cpp unsupported.cpp
    ../journal/journal.cpp ../journal/journal_files.cpp ../journal/launch_capture.cpp ../../support/text.cpp)
# A driver uses the OpenCL headers, but must not link the loader.
target_include_directories(clvet_simulator_api SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(clvet_simulator_api PRIVATE CLVET_VERSION="${PROJECT_VERSION}" ${opencl_definitions})
target_link_libraries(clvet_simulator_api PRIVATE cereal::cereal tomlplusplus::tomlplusplus)
file(GLOB profiles CONFIGURE_DEPENDS ../profiles/*.toml)
clvet_embed(clvet_simulator_api ${profiles})

if(CLVET_TESTS)
    target_sources(simulator_tests PRIVATE ../testing/fixture.cpp)
    target_compile_definitions(simulator_tests PRIVATE ${opencl_definitions})
endif()
