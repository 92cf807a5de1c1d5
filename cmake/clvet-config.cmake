# Read by find_package(clvet). Gives the target clvet::clvet.
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")
