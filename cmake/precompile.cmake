# Parsing the standard library and fmt is much of the work of compiling a file, so each target does it once.
# Call this after giving any of the target's sources options of their own.
function(sheaf_precompile target)
  # A launcher is a compiler cache, which by default passes over whatever uses a precompiled header. In a build without
  # optimisation, a pragma of fmt's leaks out of the header and breaks Eigen's intrinsics.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  if(CMAKE_CXX_COMPILER_LAUNCHER OR NOT CMAKE_CXX_FLAGS_${type} MATCHES "-O[1-3gs]")
    return()
  endif()
  target_precompile_headers(
    ${target} PRIVATE <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cmath> <cstdint> <cstring> <functional>
    <map> <memory> <mutex> <numeric> <optional> <set> <span> <stdexcept> <string> <string_view> <tuple> <unordered_map>
    <unordered_set> <utility> <variant> <vector> <fmt/format.h>)
  # The header is valid only under the options that it was compiled with.
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
