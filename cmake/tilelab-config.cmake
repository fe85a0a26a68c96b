# Defines tilelab::tilelab (shared) and tilelab::tilelab_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tilelab-targets.cmake)
