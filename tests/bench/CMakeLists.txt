# run.py builds these. The driver takes the command's libraries for the sake of its allocator.
add_executable(sheaf_bench EXCLUDE_FROM_ALL driver.cpp)
target_link_libraries(sheaf_bench PRIVATE sheaf_engine ${cli_archives} ${cli_dependencies})

add_executable(sheaf_plain EXCLUDE_FROM_ALL plain.cpp)
target_include_directories(sheaf_plain PRIVATE ${PROJECT_SOURCE_DIR})

set_target_properties(sheaf_bench sheaf_plain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
