cmake_minimum_required(VERSION 3.20)

file(STRINGS pyproject.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
project(tilelab VERSION ${version} LANGUAGES C)

option(TILELAB_PYTHON "Build the Python module in place" OFF)
option(TILELAB_TESTS "Build the C tests" OFF)
option(TILELAB_WERROR "Treat warnings as errors" OFF)
option(TILELAB_SANITIZE "Build with ASan and UBSan" OFF)
option(TILELAB_TSAN "Build with ThreadSanitizer" OFF)
option(TILELAB_FUZZ "Build the fuzzers; needs clang, TILELAB_TESTS and TILELAB_SANITIZE" OFF)
option(TILELAB_CCACHE "Compile through ccache if it is installed" ON)
set(TILELAB_OPTIMIZE "-O2" CACHE STRING "The optimisation flag, whatever the build type")

include(cmake/Compiler.cmake)
include(cmake/Engine.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tilelab-exec ${cli_sources})
target_link_libraries(tilelab-exec PRIVATE tilelab_static)

if(TILELAB_PYTHON OR SKBUILD)
  include(cmake/PythonModule.cmake)
endif()

if(TILELAB_TESTS)
  enable_testing()
  include(cmake/Tests.cmake)
endif()

if(SKBUILD)
  include(cmake/InstallWheel.cmake)
else()
  include(cmake/InstallLibrary.cmake)
endif()
