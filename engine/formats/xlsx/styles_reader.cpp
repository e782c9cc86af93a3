// Of an xlsx file's styles, only the number formats are read.
#include "engine/formats/xlsx/book.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;

Format builtin_format(int id, const Conventions& conventions) {
  static constexpr std::pair<int, string_view> kPatterns[] = {{1, "0"},
                                                              {2, "0.00"},
                                                              {3, "#,##0"},
                                                              {4, "#,##0.00"},
                                                              {5, "$#,##0_);($#,##0)"},
                                                              {6, "$#,##0_);[Red]($#,##0)"},
                                                              {7, "$#,##0.00_);($#,##0.00)"},
                                                              {8, "$#,##0.00_);[Red]($#,##0.00)"},
                                                              {9, "0%"},
                                                              {10, "0.00%"},
                                                              {11, "0.00E+00"},
                                                              {12, "# ?/?"},
                                                              {13, "# ?\?/??"},
                                                              {15, "d-mmm-yy"},
                                                              {16, "d-mmm"},
                                                              {17, "mmm-yy"},
                                                              {18, "h:mm AM/PM"},
                                                              {19, "h:mm:ss AM/PM"},
                                                              {20, "h:mm"},
                                                              {21, "h:mm:ss"},
                                                              {22, "m/d/yyyy h:mm"},
                                                              {37, "#,##0_);(#,##0)"},
                                                              {38, "#,##0_);[Red](#,##0)"},
                                                              {39, "#,##0.00_);(#,##0.00)"},
                                                              {40, "#,##0.00_);[Red](#,##0.00)"},
                                                              {41, "#,##0_);(#,##0)"},
                                                              {42, "$#,##0_);($#,##0)"},
                                                              {43, "#,##0.00_);(#,##0.00)"},
                                                              {44, "$#,##0.00_);($#,##0.00)"},
                                                              {45, "mm:ss"},
                                                              {46, "[h]:mm:ss"},
                                                              {47, "mm:ss.0"},
                                                              {48, "##0.0E+0"},
                                                              {49, "@"}};
  for (const auto& [known, pattern] : kPatterns)
    if (known == id) return conventions.format_for(pattern);
  const bool is_local_date = id == 14 || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
  return is_local_date ? kDateFormat : kAutomatic;
}

}  // namespace

Format format_with_id(Book& book, int id) {
  const auto custom = book.custom_formats.find(id);
  return custom != book.custom_formats.end() ? custom->second : builtin_format(id, book.workbook().conventions());
}

void read_styles(Book& book, const std::string& part) {
  const Conventions& conventions = book.workbook().conventions();
  std::map<int, Format>& custom = book.custom_formats;
  string_view list;
  const auto open = [&](string_view name, const Attributes& attributes) {
    for (const string_view known : {"numFmts", "cellXfs"})
      if (name == known) list = known;
    const int id = attributes.integer("numFmtId");
    if (name == "numFmt" && list == "numFmts")
      custom[id] = conventions.format_for(decode_escapes(attributes["formatCode"]));
    if (name == "xf" && list == "cellXfs") {
      book.formats.push_back(format_with_id(book, id));
      if (attributes.integer("fontId") > 0 || attributes.integer("fillId") > 0 || attributes.integer("borderId") > 0)
        book.loading.leave_out("styles (fonts, colours and borders)");
    }
    check_count(book.formats.size() + custom.size(), kMaxListed, "styles");
  };
  read_xml(book.archive, part, open, [&](string_view name, string_view) { list = name == list ? "" : list; });
}

}  // namespace sheaf::xlsx
