# find_package(sheaf) gives the target sheaf::sheaf.
include(${CMAKE_CURRENT_LIST_DIR}/linked.cmake)
if(sheaf_missing)
  list(JOIN sheaf_missing " " sheaf_missing)
  set(sheaf_NOT_FOUND_MESSAGE "sheaf links libraries that are missing. Their Debian packages are: ${sheaf_missing}")
  set(sheaf_FOUND FALSE)
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/sheafTargets.cmake)
