# A folder compiles twice as fast as one file, since what its sources share is instantiated once. Their private names
# must then differ. Folders that are on the hot path stay out, so that no file's inlining depends on its neighbours.
function(sheaf_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHEAF_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources ${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
