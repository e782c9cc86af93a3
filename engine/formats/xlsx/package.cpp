#include "engine/formats/xlsx/package.h"

#include <fmt/core.h>

#include "engine/formats/xlsx/xml.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr int kFirstCustomFormat = 164;
constexpr size_t kPiece = 1 << 16;
constexpr string_view kDeclaration = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

}  // namespace

std::string Relations::add(string_view type, string_view target) {
  xml += fmt::format(
      R"(<Relationship Id="rId{}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/>)",
      ++count, type, target);
  return fmt::format(R"( r:id="rId{}")", count);
}

std::string Relations::part() const {
  return fmt::format(
      R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>)", xml);
}

void Package::add_part(const std::string& name, string_view type, string_view xml) {
  if (!type.empty())
    types_ += fmt::format(
        R"(<Override PartName="/{}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
        name, type);
  flush();
  zip_.start(name);
  append(kDeclaration);
  append(xml);
}

void Package::append(string_view xml) {
  pending_ += xml;
  if (pending_.size() >= kPiece) flush();
}

void Package::flush() {
  if (!pending_.empty()) zip_.write(pending_);
  pending_.clear();
}

size_t Package::index_of(const Value& text) {
  if (const auto found = text_indexes_.find(text.text()); found != text_indexes_.end()) return found->second;
  text_indexes_.emplace(texts_.emplace_back(text).text(), text_indexes_.size());
  return texts_.size() - 1;
}

size_t Package::style_of(Format format) {
  const auto [found, is_new] = styles_.try_emplace(format.id(), formats_.size());
  if (is_new) formats_.push_back(format);
  return found->second;
}

void Package::add_texts() {
  add_part("xl/sharedStrings.xml", "sharedStrings", fmt::format("<sst{}>", kMainNamespace));
  for (const Value& text : texts_)
    append(fmt::format(R"(<si><t xml:space="preserve">{}</t></si>)", escape(text.text())));
  append("</sst>");
}

void Package::add_styles(const Conventions& conventions) {
  std::string patterns, styles;
  for (size_t style = 0; style < formats_.size(); ++style) {
    const size_t id = style == 0 ? 0 : kFirstCustomFormat + style - 1;
    if (style > 0)
      patterns += fmt::format(R"(<numFmt numFmtId="{}"{}/>)", id,
                              attribute("formatCode", conventions.pattern_text(formats_[style])));
    styles +=
        fmt::format(R"(<xf numFmtId="{}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>)", id);
  }
  add_part(
      "xl/styles.xml", "styles",
      fmt::format(
          R"(<styleSheet{}><numFmts count="{}">{}</numFmts>)"
          R"(<fonts count="1"><font><sz val="10"/><name val="Arial"/></font></fonts><fills count="2">)"
          R"(<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>)"
          R"(<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>)"
          R"(<cellXfs count="{}">{}</cellXfs>)"
          R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)",
          kMainNamespace, formats_.size() - 1, patterns, formats_.size(), styles));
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
