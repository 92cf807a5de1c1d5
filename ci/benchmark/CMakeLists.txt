add_executable(clvet_yardsticks EXCLUDE_FROM_ALL yardsticks.cpp)
target_link_libraries(clvet_yardsticks PRIVATE clvet_commands clvet_properties OpenCL::OpenCL)

add_executable(clvet_matmul EXCLUDE_FROM_ALL matmul_contract.cpp)
target_link_libraries(clvet_matmul PRIVATE clvet_commands)
clvet_embed(clvet_matmul "${PROJECT_SOURCE_DIR}/examples/matmul/matmul.cl")
