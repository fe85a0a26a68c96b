# tilelab._engine, with the engine linked in.

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.c)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
Python_add_library(_engine MODULE WITH_SOABI ${binding_sources})
target_link_libraries(_engine PRIVATE tilelab_static)

# The limited API has the buffer protocol from 3.11 on. Free-threaded builds have no limited API.
if(Python_VERSION VERSION_GREATER_EQUAL 3.11 AND Python_SOABI MATCHES "^cpython-[0-9]+d?-")
  target_compile_definitions(_engine PRIVATE Py_LIMITED_API=0x030B0000)
  set_target_properties(_engine PROPERTIES SUFFIX .abi3.so)
endif()

if(NOT APPLE)
  # Keeps the module's engine apart from a libtilelab in the same process.
  target_link_options(_engine PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(NOT SKBUILD)
  set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                        ${PROJECT_SOURCE_DIR}/python/tilelab)
endif()
