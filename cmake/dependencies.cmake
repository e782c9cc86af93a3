# Finds the libraries, which Debian and conda-forge both have. The build downloads nothing.

# An active conda environment comes before the system, whose libraries do not match its compiler.
string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" place)
if(DEFINED ENV{CONDA_PREFIX} AND place EQUAL 0)
  set(in_conda ON)
  list(PREPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/linked.cmake)
sheaf_find(libboost-dev Boost 1.81 CONFIG)
sheaf_find(libeigen3-dev Eigen3 NO_MODULE)
sheaf_find(nlohmann-json3-dev nlohmann_json)
find_library(NLOPT_LIBRARY NAMES nlopt_cxx nlopt NAMES_PER_DIR)
sheaf_need(NLOPT_LIBRARY libnlopt-cxx-dev)
# Not by its CMake package, whose linker flags on Debian 12 clash with those for mimalloc.
find_library(ABSL_TIME_LIBRARY absl_time)
find_library(ABSL_ZONE_LIBRARY absl_time_zone)
sheaf_need(ABSL_TIME_LIBRARY libabsl-dev)

# Those that are only headers are not needed once the engine is built.
set(engine_dependencies Threads::Threads $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:Eigen3::Eigen> ICU::i18n
    ICU::uc EXPAT::EXPAT $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> TBB::tbb PkgConfig::RE2 PkgConfig::MINIZIP
    ${NLOPT_LIBRARY} ${ABSL_TIME_LIBRARY} ${ABSL_ZONE_LIBRARY})

# Without Xbyak, which the sources detect with __has_include, the engine makes no native code.
find_path(XBYAK_FOLDER xbyak/xbyak.h)
if(XBYAK_FOLDER)
  include_directories(SYSTEM ${XBYAK_FOLDER})
endif()

if(SHEAF_COMMAND)
  sheaf_find(libcli11-dev CLI11)
  sheaf_find_with_pkg_config(libedit-dev EDIT libedit)
  set(cli_dependencies Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::EDIT)
  # The sanitizers bring their own allocator.
  if(NOT SHEAF_SANITIZE)
    find_library(MIMALLOC_LIBRARY mimalloc)
    sheaf_need(MIMALLOC_LIBRARY libmimalloc-dev)
    list(PREPEND cli_dependencies -Wl,--push-state,--no-as-needed ${MIMALLOC_LIBRARY} -Wl,--pop-state)
  endif()
endif()

# Loading these as shared libraries would take a third of the command's start-up time. Listed first, the archives
# leave the shared ones unused. Those that parse xlsx files stay shared, so that they get the system's fixes.
if(SHEAF_COMMAND AND SHEAF_STATIC AND NOT SHEAF_SANITIZE AND NOT in_conda)
  foreach(names "icui18n;icuuc;icudata" re2 "edit;tinfo;bsd;md"
                "absl_time;absl_time_zone;absl_strings;absl_int128;absl_base;absl_raw_logging_internal")
    set(archives "")
    foreach(name IN LISTS names)
      find_library(ARCHIVE_${name} lib${name}.a)
      list(APPEND archives ${ARCHIVE_${name}})
    endforeach()
    if(NOT archives MATCHES NOTFOUND)
      list(APPEND cli_archives ${archives})
    endif()
  endforeach()
  list(PREPEND cli_archives -Wl,--as-needed)
endif()

if(SHEAF_TESTS)
  sheaf_find(doctest-dev doctest)
endif()

if(SHEAF_PYTHON)
  sheaf_find(python3-dev Python 3.11 COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
endif()

if(sheaf_missing)
  if(libboost-dev IN_LIST sheaf_missing)
    set(boost_remark "Boost must be 1.81 or later, which on Debian 12 is libboost1.81-dev.\n")
  endif()
  list(JOIN sheaf_missing " " sheaf_missing)
  message(FATAL_ERROR "sheaf needs libraries that are missing. On Debian and Ubuntu:\n"
                      "  apt install ${sheaf_missing}\n" "${boost_remark}"
                      "On other systems, environment.yml lists their conda-forge packages.")
endif()
