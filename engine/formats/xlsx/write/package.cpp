#include "engine/formats/xlsx/write/package.h"

#include <fmt/format.h>

#include "engine/formats/xlsx/xml.h"
#include "engine/syntax/address.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kPiece = 1 << 16;

}  // namespace

bool may_hold_macros(const std::string& path) { return ZipReader::key_of(path).ends_with(".xlsm"); }

std::string content_type(string_view type) {
  return fmt::format("application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml", type);
}

std::string main_content_type(bool has_macros) {
  return has_macros ? "application/vnd.ms-excel.sheet.macroEnabled.main+xml" : content_type("sheet.main");
}

std::string relation_xml(string_view prefix, string_view id, string_view type, string_view target) {
  return fmt::format(
      R"(<{}Relationship Id="{}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/>)",
      prefix, id, type, target);
}

std::string override_xml(string_view prefix, string_view part, string_view content_type) {
  return fmt::format(R"(<{}Override{} ContentType="{}"/>)", prefix, attribute("PartName", fmt::format("/{}", part)),
                     content_type);
}

std::string number_format_xml(string_view prefix, int64_t id, string_view pattern) {
  return fmt::format(R"(<{}numFmt numFmtId="{}"{}/>)", prefix, id, attribute("formatCode", pattern));
}

std::string styles_xml(const std::vector<Format>& formats, const Conventions& conventions) {
  std::string patterns, styles;
  int pattern_count = 0;
  for (const Format format : formats) {
    const int id = format.is_automatic() ? 0 : kFirstCustomFormat + pattern_count++;
    if (id > 0) patterns += number_format_xml("", id, conventions.pattern_text(format));
    styles +=
        fmt::format(R"(<xf numFmtId="{}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>)", id);
  }
  return fmt::format(
      R"(<styleSheet{}><numFmts count="{}">{}</numFmts>)"
      R"(<fonts count="1"><font><sz val="10"/><name val="Arial"/></font></fonts><fills count="2">)"
      R"(<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>)"
      R"(<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>)"
      R"(<cellXfs count="{}">{}</cellXfs>)"
      R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)",
      kMainNamespace, pattern_count, patterns, formats.size(), styles);
}

std::string worksheet_tag(const Workbook& workbook, int sheet, string_view more_attributes) {
  return fmt::format("<worksheet{}{}{}{}>", kMainNamespace, kOtherNamespaces,
                     attribute("sheaf:grid", range_name(Range::of({sheet}, workbook.declared_size(sheet)))),
                     more_attributes);
}

std::string formats_list(const Workbook& workbook, int sheet, const std::function<size_t(Format)>& style_of) {
  std::string list;
  for (const auto& [cells, format] : workbook.formats(sheet))
    list += fmt::format("{}{}={}", list.empty() ? "" : " ", range_name(cells), style_of(format));
  return list;
}

string_view stored_type(const Value& value, bool is_calculated) {
  if (value.is_number()) return "";
  if (value.is_boolean()) return "b";
  return value.is_error() && !is_calculated ? "e" : "str";
}

void append_stored(std::string& xml, const Value& value) {
  if (value.is_number())
    xml += exact_number(value.number());
  else if (value.is_boolean())
    xml += value.boolean() ? '1' : '0';
  else if (value.is_error())
    xml += error_code(value.error().kind);
  else if (value.is_text())
    xml += escape(value.text());
}

std::string Relations::add(string_view type, string_view target) {
  const std::string id = fmt::format("rId{}", ++count);
  xml += relation_xml("", id, type, target);
  return attribute("r:id", id);
}

std::string Relations::part() const {
  return fmt::format(
      R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>)", xml);
}

void Package::add_part(const std::string& name, string_view content_type, string_view xml) {
  if (!content_type.empty()) types_ += override_xml("", name, content_type);
  flush();
  zip_.start(name);
  tail_.append(kDeclaration).append(xml);
}

std::string& Package::tail() {
  if (tail_.size() >= kPiece) flush();
  return tail_;
}

void Package::flush() {
  if (!tail_.empty()) zip_.write(tail_);
  tail_.clear();
}

size_t Package::style_of(Format format) {
  const auto [found, is_new] = styles_.try_emplace(format.id(), formats_.size());
  if (is_new) formats_.push_back(format);
  return found->second;
}

void Package::add_texts() {
  add_part("xl/sharedStrings.xml", content_type("sharedStrings"), fmt::format("<sst{}>", kMainNamespace));
  for (int index = 0; index < texts_.size(); ++index) {
    const string_view text = texts_.key(index)[0].text();
    const bool has_space = std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; });
    tail().append(has_space ? R"(<si><t xml:space="preserve">)" : "<si><t>").append(escape(text)).append("</t></si>");
  }
  tail() += "</sst>";
}

void Package::add_styles(const Conventions& conventions) {
  add_part("xl/styles.xml", content_type("styles"), styles_xml(formats_, conventions));
}

std::string Package::finish() {
  Relations root;
  root.add("officeDocument", "xl/workbook.xml");
  add_part("_rels/.rels", "", root.part());
  add_part("[Content_Types].xml", "",
           fmt::format(
               R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">)"
               R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
               R"(<Default Extension="xml" ContentType="application/xml"/>{}</Types>)",
               types_));
  flush();
  return zip_.finish();
}

}  // namespace sheaf::xlsx
