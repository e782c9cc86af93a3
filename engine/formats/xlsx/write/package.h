// A new xlsx file being written, and the pieces of XML that a patch writes too.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/xlsx/write/export.h"
#include "engine/formats/xlsx/zip.h"
#include "engine/grid/workbook.h"
#include "engine/value/key_set.h"

namespace sheaf::xlsx {

inline constexpr std::string_view kDeclaration = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";
inline constexpr std::string_view kMainNamespace =
    R"( xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main")";
inline constexpr std::string_view kOtherNamespaces =
    R"( xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships")"
    R"( xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006")"
    R"( xmlns:sheaf="urn:sheaf:1" mc:Ignorable="sheaf")";
inline constexpr int kFirstCustomFormat = 164;

bool may_hold_macros(const std::string& path);
// A type is the last word of a relation's URI, such as "worksheet".
std::string content_type(std::string_view type);
std::string main_content_type(bool has_macros);

// `prefix` is that of the part's elements, with its colon, and as a rule empty.
std::string relation_xml(std::string_view prefix, std::string_view id, std::string_view type, std::string_view target);
std::string override_xml(std::string_view prefix, std::string_view part, std::string_view content_type);
std::string number_format_xml(std::string_view prefix, int64_t id, std::string_view pattern);
// A whole part, with a style for each format. The first is automatic.
std::string styles_xml(const std::vector<Format>& formats, const Conventions& conventions);
// The start tag, with the sheet's size.
std::string worksheet_tag(const Workbook& workbook, int sheet, std::string_view more_attributes);
// Such as "A1:B9=3 C1=4", where the numbers are styles.
std::string formats_list(const Workbook& workbook, int sheet, const std::function<size_t(Format)>& style_of);

// A cell's `t`, which is empty for a number, and its <v>. As Google does, a calculated error is stored as text, and a
// blank as empty text. A text that is not calculated is the caller's business.
std::string_view stored_type(const Value& value, bool is_calculated);
void append_stored(std::string& xml, const Value& value);

// The list of a part's related parts.
struct Relations {
  std::string xml;
  int count = 0;

  // Gives the attribute that refers to it.
  std::string add(std::string_view type, std::string_view target);
  std::string part() const;
};

class Package {
 public:
  explicit Package(int threads) : zip_(threads) {}

  // Ends the part before. The content type is empty for a list of relations.
  void add_part(const std::string& name, std::string_view content_type, std::string_view xml);
  // The end of the present part, to append to. It is packed and emptied now and then.
  std::string& tail();

  int index_of(const Value& text) { return texts_.add(text); }
  size_t style_of(Format format);
  // The parts that list those, once all are known.
  void add_texts();
  void add_styles(const Conventions& conventions);

  std::string finish();

 private:
  void flush();

  ZipWriter zip_;
  std::string tail_;
  std::string types_;
  KeySet texts_{1, LetterCase::matters};
  std::vector<Format> formats_{kAutomatic};  // by style
  std::map<uint16_t, size_t> styles_{{kAutomatic.id(), 0}};
};

// Defined in cells_writer.cpp. Appends a sheet's rows.
void write_cells(Package& package, Workbook& workbook, int sheet, const FileSpelling& file);

}  // namespace sheaf::xlsx
