# `./dev wheel` gives pip this project, which compiles nothing: it installs the package from the build in SHEAF_BUILD.
cmake_minimum_required(VERSION 3.22)
project(sheaf_prebuilt NONE)
install(SCRIPT ${SHEAF_BUILD}/apps/python/cmake_install.cmake COMPONENT python)
