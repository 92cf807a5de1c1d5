# What all test programs share. Tests may include any header.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(clvet_testing STATIC ${sources})
target_include_directories(clvet_testing PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(clvet_testing PUBLIC
    CLVET_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/clvet" CLVET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(clvet_testing PUBLIC clvet_support GTest::gmock rapidcheck)

add_library(faulty_icd MODULE faulty_icd/faulty_icd.cpp)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/faulty.icd" CONTENT "$<TARGET_FILE:faulty_icd>\n")
add_library(faulty_launch MODULE faulty_launch/faulty_launch.cpp)
