# All that the build and the tests need, from conda-forge, for any Linux:
#   micromamba create -f environment.yml && micromamba run -n sheaf ./dev test
name: sheaf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - binutils
  - cmake
  - ninja
  - pkg-config
  - cli11
  - eigen
  - esbuild
  - expat
  - fmt
  - icu
  - libabseil
  - libboost-devel >=1.81
  - libedit
  - mimalloc
  - minizip
  - nlohmann_json
  - nlopt
  - re2
  - tbb-devel
  - xbyak
  - zlib
  # For the tests.
  - doctest
  - git
  - groff
  - nvim
  - parallel
  - python =3.13
  - time
