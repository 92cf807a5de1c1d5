# Makes each text file available to `target` as clvet::embedded::NAME in "embedded/NAME.hpp", NAME being its stem.
function(clvet_embed target)
    foreach(file IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH file)
        cmake_path(GET file STEM name)
        file(READ "${file}" text)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
        file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/embedded/${name}.hpp" @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace clvet::embedded {
inline constexpr std::string_view @name@ = R"clvet_embedded(@text@)clvet_embedded";
}
]])
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
endfunction()

# Makes the sources in `directory` available to `target` as clvet::embedded::NAME in "embedded/NAME.hpp": an array of
# AdapterFile, each with its path in the project.
function(clvet_embed_adapter target name directory)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${directory}/*.?pp")
    set(entries "")
    foreach(file IN LISTS files)
        file(READ "${PROJECT_SOURCE_DIR}/${file}" text)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${file}")
        string(APPEND entries "    AdapterFile{\"${file}\", R\"clvet_embedded(${text})clvet_embedded\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/embedded/${name}.hpp" @ONLY CONTENT [[
#pragma once
#include "harness/contract/host_engine.hpp"
namespace clvet::embedded {
inline constexpr std::array @name@{
@entries@};
}
]])
    target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
endfunction()
