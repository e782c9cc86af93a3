cmake_minimum_required(VERSION 3.22)
project(sheaf VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Google Sheets' formula language as a fast, offline engine")

option(SHEAF_COMMAND "Build the sheaf command, and the rules that install and package it" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_PYTHON "Build the Python package, with the nanobind of Python_EXECUTABLE" OFF)
option(SHEAF_STATIC "Link ICU, RE2 and libedit into the command where there are archives of them" ON)
option(SHEAF_UNITY "Compile some folders as one file each, which compile_commands.json then lists as such" ON)
option(SHEAF_WERROR "Treat warnings as errors" OFF)
set(SHEAF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# -O3 only for the register programs, below: elsewhere it costs build time and gains nothing.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# No fused multiply-add, so that every path gives the same bits. No SLP vectoriser, which copies a Value as one
# 16-byte load just after its two 8-byte stores and stalls.
# No interposition, so that position-independent code may still inline.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-tree-slp-vectorize -fno-semantic-interposition
                    -fvisibility-inlines-hidden -Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${SHEAF_WERROR}>:-Werror>)
# g++ is a tenth faster when it collects its garbage less often.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=500000>)
if(SHEAF_SANITIZE)
  add_compile_options(-fsanitize=${SHEAF_SANITIZE} -fno-sanitize-recover=all -DSHEAF_SANITIZED)
  add_link_options(-fsanitize=${SHEAF_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/libraries.cmake)
include(cmake/precompile.cmake)
include(cmake/unity.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS engine/*.cpp functions/*.cpp)
add_library(sheaf_engine STATIC ${engine_sources} ${bundled_libraries_source})
target_include_directories(sheaf_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(sheaf_engine PUBLIC fmt::fmt PRIVATE ${engine_dependencies})
set_source_files_properties(engine/run/typed/blocks.cpp engine/value/simd.cpp
                            PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
set_source_files_properties(engine/run/thread_pool.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
sheaf_precompile(sheaf_engine)
sheaf_unite(sheaf_engine engine/edit engine/edit/rewrite engine/formats/xlsx/write engine/tools engine/tools/debug
            engine/tools/fit engine/tools/grid engine/tools/source)

# What hosts link. Only api/include/ is theirs to see.
file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
add_library(sheaf_api STATIC ${api_sources})
add_library(sheaf::sheaf ALIAS sheaf_api)
set_target_properties(sheaf_api PROPERTIES OUTPUT_NAME sheaf EXPORT_NAME sheaf)
target_include_directories(sheaf_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_compile_features(sheaf_api PUBLIC cxx_std_20)
target_link_libraries(sheaf_api PRIVATE sheaf_engine)
sheaf_precompile(sheaf_api)

if(SHEAF_COMMAND)
  include(cmake/page.cmake)
  file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS apps/cli/*.cpp apps/lsp/*.cpp apps/web/*.cpp)
  add_executable(sheaf ${cli_sources} ${page_source})
  target_compile_definitions(sheaf PRIVATE SHEAF_VERSION="${PROJECT_VERSION}")
  target_link_libraries(sheaf PRIVATE sheaf_engine ${cli_archives} ${cli_dependencies})
  sheaf_precompile(sheaf)
  sheaf_unite(sheaf apps/cli apps/cli/repl apps/lsp apps/web)
  include(cmake/install.cmake)
endif()

if(SHEAF_PYTHON)
  add_subdirectory(apps/python)
endif()

if(SHEAF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
