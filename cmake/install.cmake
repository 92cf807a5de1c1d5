# What `cmake --install` and the packages hold, by component:
#   program      bin/clvet, the golden files, the examples and the manual
#   toolchain    the compiler's own C++ runtime, which is newer than most systems'
#   libraries    the other shared libraries, less glibc and the OpenCL ICD loader
#   simulator    the checking OpenCL driver
#   llvm         the shared libraries that only the simulator needs
#   development  headers, the shared library and the CMake package
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(private_libraries lib/clvet)
set_target_properties(clvet PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_libraries}")
# Unlike a RUNPATH, an RPATH also serves the libraries that the bundled ones need.
target_link_options(clvet PRIVATE LINKER:--disable-new-dtags)

install(TARGETS clvet RUNTIME_DEPENDENCY_SET clvet_needs DESTINATION bin COMPONENT program)
install(DIRECTORY golden examples DESTINATION share/clvet COMPONENT program OPTIONAL USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION share/doc/clvet COMPONENT program OPTIONAL)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/clvet COMPONENT program OPTIONAL)

set(system_libraries "^ld-linux" "^lib(c|m|dl|pthread|rt|OpenCL)\\.so")
set(toolchain "^lib(stdc\\+\\+|gcc_s)\\.so")
install(RUNTIME_DEPENDENCY_SET clvet_needs DESTINATION ${private_libraries} COMPONENT toolchain
    PRE_INCLUDE_REGEXES "${toolchain}" PRE_EXCLUDE_REGEXES ".")
install(RUNTIME_DEPENDENCY_SET clvet_needs DESTINATION ${private_libraries} COMPONENT libraries
    PRE_EXCLUDE_REGEXES "${toolchain}" ${system_libraries})

if(CLVET_SIMULATOR)
    set_target_properties(clvet_simulator PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/lib")
    target_link_options(clvet_simulator PRIVATE LINKER:--disable-new-dtags)
    install(TARGETS clvet_simulator RUNTIME_DEPENDENCY_SET simulator_needs DESTINATION ${private_libraries}
        COMPONENT simulator)
    # LLVM's libraries have the RUNPATH $ORIGIN/../lib, so they find their dependencies only in a directory of that name.
    install(RUNTIME_DEPENDENCY_SET simulator_needs DESTINATION ${private_libraries}/lib COMPONENT llvm EXCLUDE_FROM_ALL
        PRE_EXCLUDE_REGEXES "${toolchain}" ${system_libraries})
endif()

set_target_properties(clvet_library PROPERTIES INSTALL_RPATH "$ORIGIN/clvet")
install(TARGETS clvet_library EXPORT clvet DESTINATION lib COMPONENT development
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/clvet")
foreach(header IN LISTS clvet_public_headers)
    cmake_path(GET header PARENT_PATH directory)
    install(FILES ${header} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/clvet/${directory}" COMPONENT development)
endforeach()

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/clvet")
install(EXPORT clvet NAMESPACE clvet:: FILE targets.cmake DESTINATION "${package_directory}" COMPONENT development)
write_basic_package_version_file(clvet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/clvet-config.cmake "${PROJECT_BINARY_DIR}/clvet-config-version.cmake"
    DESTINATION "${package_directory}" COMPONENT development)
