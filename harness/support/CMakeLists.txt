find_package(tomlplusplus REQUIRED GLOBAL)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
clvet_add_component(support LIBRARIES PkgConfig::xxhash)
target_link_libraries(clvet_support PUBLIC tomlplusplus::tomlplusplus)
