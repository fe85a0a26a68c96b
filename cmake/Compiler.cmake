# The flags that every C file of the project gets.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE TL_VERSION="${PROJECT_VERSION}")
# Contraction into FMA would make results differ between instruction sets, and tiles of
# different types share the same bytes.
add_compile_options(${TILELAB_OPTIMIZE} -ffp-contract=off -fno-strict-aliasing -fno-math-errno)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(TILELAB_WERROR)
  add_compile_options(-Werror)
endif()

if(TILELAB_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
  add_compile_definitions(TL_ADDRESS_SANITIZER)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Checks as calls, not inline code, are much quicker to compile.
    add_compile_options(--param=asan-instrumentation-with-call-threshold=0)
  endif()
endif()

if(TILELAB_TSAN)
  add_compile_options(-fsanitize=thread -g1)
  add_link_options(-fsanitize=thread)
endif()

if(TILELAB_CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM)
    # Paths are hashed relative to the checkout, so checkouts share their results.
    set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  ${CCACHE_PROGRAM})
  endif()
endif()
