# The Python package. The target `sheaf_python` lays it out in build/site, and the component `python` installs it.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3 CONFIG REQUIRED HINTS ${nanobind_folder})

set(package ${PROJECT_BINARY_DIR}/site/sheaf)

# From Python 3.12 on, one module serves all later versions.
file(GLOB module_sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(sheaf_module STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${module_sources})
target_include_directories(sheaf_module PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(sheaf_module PRIVATE SHEAF_VERSION="${PROJECT_VERSION}")
target_link_libraries(sheaf_module PRIVATE sheaf::sheaf)
# Hidden symbols need no look-up, which makes both the import and the engine's own calls faster.
target_link_options(sheaf_module PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(sheaf_module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                              INSTALL_RPATH_USE_LINK_PATH ON)

# The command is linked once more without its archives, so that a wheel holds ICU's data only once.
get_target_property(command_libraries sheaf LINK_LIBRARIES)
list(REMOVE_ITEM command_libraries ${cli_archives})
add_executable(sheaf_shared $<TARGET_OBJECTS:sheaf>)
target_link_libraries(sheaf_shared PRIVATE -Wl,--as-needed ${command_libraries})
set_target_properties(sheaf_shared PROPERTIES OUTPUT_NAME sheaf RUNTIME_OUTPUT_DIRECTORY ${package}/bin
                                              INSTALL_RPATH_USE_LINK_PATH ON)

# auditwheel takes expat for a part of every system, but small container images lack it. So its archive goes in where
# that links into a shared library, as on Debian 12, which is the system to build wheels on.
find_library(ARCHIVE_expat libexpat.a)
set(whole_expat -Wl,--whole-archive,${ARCHIVE_expat},--no-whole-archive)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -shared ${whole_expat} -Wl,--exclude-libs,ALL -o expat_trial.so
                WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE has_failed ERROR_QUIET)
if(NOT has_failed)
  target_link_options(sheaf_module PRIVATE ${whole_expat})
  target_link_options(sheaf_shared PRIVATE ${whole_expat})
endif()

add_custom_target(sheaf_python DEPENDS sheaf_module sheaf_shared)

file(GLOB python_files CONFIGURE_DEPENDS sheaf/*.py sheaf/*.pyi sheaf/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS python_files ITEMS ${PROJECT_SOURCE_DIR}/sheets)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

set(only_for_python COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS sheaf_module LIBRARY DESTINATION sheaf ${only_for_python})
install(TARGETS sheaf_shared RUNTIME DESTINATION sheaf/bin ${only_for_python})
install(FILES ${python_files} DESTINATION sheaf ${only_for_python})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/sheets DESTINATION sheaf ${only_for_python})

# The notices of the libraries that are compiled in, or that auditwheel copies into the wheel.
foreach(library libabsl-dev libboost-dev libboost1.81-dev libbsd-dev libcli11-dev libedit-dev libeigen3-dev
                libexpat1-dev libfmt-dev libicu-dev libjs-codemirror libmd-dev libmimalloc-dev libminizip-dev
                libncurses-dev libnlopt-cxx-dev libre2-dev libtbb-dev libxbyak-dev nlohmann-json3-dev)
  if(EXISTS /usr/share/doc/${library}/copyright)
    file(REAL_PATH /usr/share/doc/${library}/copyright notice)
    install(FILES ${notice} DESTINATION sheaf/notices RENAME ${library} ${only_for_python})
  endif()
endforeach()
file(GLOB nanobind_notice ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_notice} DESTINATION sheaf/notices RENAME nanobind ${only_for_python})
