# A script that writes the files `html`, `script` and `style` into the C++ source `output`. Any may be left unset.
foreach(part html script style)
  if(DEFINED ${part})
    file(READ ${${part}} ${part})
  endif()
endforeach()
file(WRITE ${output} "#include \"apps/web/page.h\"
using namespace std::literals;
const std::string_view sheaf::web::kPageHtml = R\"sheaf_page(${html})sheaf_page\"sv;
const std::string_view sheaf::web::kPageScript = R\"sheaf_page(${script})sheaf_page\"sv;
const std::string_view sheaf::web::kPageStyle = R\"sheaf_page(${style})sheaf_page\"sv;
")
