# Bundles apps/web/page with esbuild, and makes of it the source file `page_source`, which apps/web/page.h declares.
# conda-forge has no CodeMirror, so a build without the two has all but the page.
find_program(ESBUILD esbuild)
find_path(SHEAF_CODEMIRROR addon/hint/show-hint.js PATHS /usr/share/nodejs/codemirror
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)

set(page_source ${PROJECT_BINARY_DIR}/page/page.cpp)
set(page_folder ${PROJECT_SOURCE_DIR}/apps/web/page)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page_folder}/*)
if(ESBUILD AND SHEAF_CODEMIRROR)
  set(bundle ${ESBUILD} ${page_folder}/main.ts --bundle --minify --target=es2020 --log-level=warning
             --alias:codemirror=${SHEAF_CODEMIRROR} --outdir=page)
  set(page_parts -Dhtml=${page_folder}/index.html -Dscript=page/main.js -Dstyle=page/main.css)
else()
  message(WARNING "`sheaf open` is left out: it needs esbuild and CodeMirror 5 (libjs-codemirror or SHEAF_CODEMIRROR)")
endif()
add_custom_command(
  OUTPUT ${page_source}
  COMMAND ${bundle}
  COMMAND ${CMAKE_COMMAND} ${page_parts} -Doutput=${page_source} -P ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
