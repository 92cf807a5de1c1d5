find_package(Boost CONFIG REQUIRED COMPONENTS context)
clvet_add_component(device USES oracle source LIBRARIES OpenCL::OpenCL Boost::context)
# The simulator is loaded as a driver, so this component sees only the header of its extension.
clvet_link_headers("${PROJECT_BINARY_DIR}/include/simulator_extension" harness/simulator/extension.hpp)
target_include_directories(clvet_device PRIVATE "${PROJECT_BINARY_DIR}/include/simulator_extension")
file(GLOB kernels CONFIGURE_DEPENDS *.cl)
clvet_embed(clvet_device ${kernels})
find_package(cereal REQUIRED)
clvet_extend_tests(device LIBRARIES cereal::cereal PROGRAMS clvet faulty_icd)
