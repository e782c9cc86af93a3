# The libraries that a program with the engine in it links. Both the build and find_package(sheaf) read this.
# It lists the Debian packages of those that are missing in `sheaf_missing`, so that one message can name them all.
set(sheaf_missing "")

macro(sheaf_need found package)
  if(NOT ${found})
    list(APPEND sheaf_missing ${package})
  endif()
endmacro()

macro(sheaf_find package name)
  find_package(${name} ${ARGN} QUIET)
  sheaf_need(${name}_FOUND ${package})
endmacro()

macro(sheaf_find_with_pkg_config package name module)
  if(PkgConfig_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  endif()
  sheaf_need(${name}_FOUND ${package})
endmacro()

find_package(Threads REQUIRED)
sheaf_find(pkg-config PkgConfig)
sheaf_find(libfmt-dev fmt)
sheaf_find(libicu-dev ICU COMPONENTS uc i18n data)
sheaf_find(libexpat1-dev EXPAT)
sheaf_find(libtbb-dev TBB)
sheaf_find(zlib1g-dev ZLIB)
sheaf_find_with_pkg_config(libre2-dev RE2 re2)
sheaf_find_with_pkg_config(libminizip-dev MINIZIP "minizip;zlib")
