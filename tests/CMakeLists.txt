file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(sheaf_tests ${unit_sources})
target_link_libraries(sheaf_tests PRIVATE sheaf_api sheaf_engine doctest::doctest)
# The tests' own code is not worth optimising, and builds three times as fast without.
target_compile_options(sheaf_tests PRIVATE -O0)
sheaf_precompile(sheaf_tests)
add_test(NAME unit COMMAND sheaf_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_subdirectory(bench)
add_subdirectory(fuzz)

add_test(NAME sheets COMMAND sheaf test sheets tests/sheets WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(sheaf_example ../examples/embed/main.cpp)
target_link_libraries(sheaf_example PRIVATE sheaf::sheaf)
