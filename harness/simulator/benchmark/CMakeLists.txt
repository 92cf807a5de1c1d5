find_package(nlohmann_json REQUIRED)

add_executable(simulator_benchmark main.cpp)
target_include_directories(simulator_benchmark PRIVATE "${source_root}")
target_link_libraries(simulator_benchmark PRIVATE OpenCL::OpenCL nlohmann_json::nlohmann_json)
