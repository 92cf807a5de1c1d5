# Makes `root`, an include directory in which only the given headers of the source tree exist.
function(clvet_link_headers root)
    file(REMOVE_RECURSE "${root}")
    foreach(header IN LISTS ARGN)
        cmake_path(GET header PARENT_PATH directory)
        file(MAKE_DIRECTORY "${root}/${directory}")
        file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${header}" "${root}/${header}" SYMBOLIC)
    endforeach()
endfunction()

# clvet_add_component(NAME [USES component...] [LIBRARIES target...] [SUBDIRECTORIES directory...])
#
# Makes the current directory the library clvet_NAME, and its *_test.cpp files the program NAME_tests. The library
# sees only its own headers and those of the components that it uses, so any other include fails to compile.
function(clvet_add_component name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES;SUBDIRECTORIES")
    list(TRANSFORM arg_SUBDIRECTORIES APPEND "/*.?pp" OUTPUT_VARIABLE patterns)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" *.?pp ${patterns})
    list(TRANSFORM files PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE sources)
    set(tests ${sources})
    list(FILTER files INCLUDE REGEX "\\.hpp$")
    list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
    list(FILTER sources EXCLUDE REGEX "(_test\\.cpp|/main\\.cpp|\\.hpp)$")

    add_library(clvet_${name} STATIC ${sources})
    clvet_link_headers("${PROJECT_BINARY_DIR}/include/${name}" ${files})
    target_include_directories(clvet_${name} PUBLIC "${PROJECT_BINARY_DIR}/include/${name}")
    list(TRANSFORM arg_USES PREPEND clvet_)
    target_link_libraries(clvet_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})

    if(CLVET_TESTS AND tests)
        add_executable(${name}_tests ${tests})
        target_link_libraries(${name}_tests PRIVATE clvet_${name} clvet_testing ${arg_LIBRARIES})
        # Tests spend their time in the libraries and drivers, and are not installed.
        target_compile_options(${name}_tests PRIVATE -O0)
        gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
            PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 600)
    endif()
endfunction()

# Gives the tests of a component more libraries or programs than the component itself may use.
function(clvet_extend_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;PROGRAMS")
    if(TARGET ${name}_tests)
        target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES})
        if(arg_PROGRAMS)
            add_dependencies(${name}_tests ${arg_PROGRAMS})
        endif()
    endif()
endfunction()
