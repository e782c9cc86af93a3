// The page, as cmake/page.cmake builds it into the program.
#pragma once

#include <string_view>

namespace sheaf::web {

// All three are empty in a build that lacked esbuild or CodeMirror.
extern const std::string_view kPageHtml;  // has {query} where each link needs the token
extern const std::string_view kPageScript;
extern const std::string_view kPageStyle;

}  // namespace sheaf::web
