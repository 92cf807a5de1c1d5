clvet_add_component(properties SUBDIRECTORIES caffe mnn)
# The built-in contracts see only the headers that a user's contracts see.
target_include_directories(clvet_properties PUBLIC "${clvet_public_include_directory}")
target_link_libraries(clvet_properties PRIVATE $<LINK_ONLY:clvet_source>)
# The families use the same file-local names.
set_target_properties(clvet_properties PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(family IN ITEMS caffe mnn)
    file(GLOB sources CONFIGURE_DEPENDS ${family}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${family})
endforeach()
file(GLOB kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.cl")
clvet_embed(clvet_properties ${kernels})
clvet_extend_tests(properties LIBRARIES clvet_run PROGRAMS clvet)
