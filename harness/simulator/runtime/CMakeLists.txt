find_package(Boost CONFIG REQUIRED COMPONENTS context)

clvet_simulator_part(clvet_simulator_runtime
    execution.cpp finding_log.cpp hooks.cpp launch.cpp memory.cpp memory_access.cpp object_table.cpp
    parallel_run.cpp race_detector.cpp scheduler.cpp shadow_memory.cpp)
target_link_libraries(clvet_simulator_runtime PRIVATE Boost::context)
