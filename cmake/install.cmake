# What `cmake --install` and the .deb hold: the command, its manual, the samples and the library.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The command writes its own man page, completion scripts and grammars.
set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(
  OUTPUT ${manual}/sheaf.1 ${manual}/sheaf ${manual}/_sheaf ${manual}/sheaf.fish ${manual}/sheet.vim
         ${manual}/sheet.tmLanguage.json
  COMMAND ${CMAKE_COMMAND} -E make_directory ${manual}
  COMMAND sheaf manual man > ${manual}/sheaf.1
  COMMAND sheaf manual bash > ${manual}/sheaf
  COMMAND sheaf manual zsh > ${manual}/_sheaf
  COMMAND sheaf manual fish > ${manual}/sheaf.fish
  COMMAND sheaf manual vim > ${manual}/sheet.vim
  COMMAND sheaf manual textmate > ${manual}/sheet.tmLanguage.json
  DEPENDS sheaf)
add_custom_target(sheaf_manual ALL DEPENDS ${manual}/sheaf.1)

install(TARGETS sheaf)
install(FILES ${manual}/sheaf.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/sheaf DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manual}/_sheaf DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${manual}/sheaf.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES ${manual}/sheet.vim ${manual}/sheet.tmLanguage.json DESTINATION ${CMAKE_INSTALL_DATADIR}/sheaf/editors)
install(DIRECTORY sheets DESTINATION ${CMAKE_INSTALL_DATADIR}/sheaf)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES /usr/share/doc/libjs-codemirror/copyright TYPE DOC RENAME copyright.libjs-codemirror OPTIONAL)
if(SHEAF_STATIC)
  # The notices of the libraries that are linked into the command.
  foreach(package libabsl-dev libicu-dev libre2-dev libedit-dev libncurses-dev libbsd-dev libmd-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} TYPE DOC RENAME copyright.${package} OPTIONAL)
  endforeach()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sheaf)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/sheafConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS sheaf_api sheaf_engine EXPORT sheafTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/include/sheaf TYPE INCLUDE)
install(EXPORT sheafTargets NAMESPACE sheaf:: DESTINATION ${package_folder})
install(FILES cmake/sheafConfig.cmake cmake/linked.cmake ${PROJECT_BINARY_DIR}/sheafConfigVersion.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sheaf project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Calculates, tests and converts .sheet, .xlsx and CSV files, and has a REPL.")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "pkg-config, libabsl-dev, libexpat1-dev, libfmt-dev, libicu-dev, libminizip-dev, libnlopt-cxx-dev, libre2-dev, libtbb-dev, \
zlib1g-dev")
include(CPack)
