#include "engine/tools/source/entry_help.h"

#include "engine/edit/file_text.h"
#include "engine/formats/load.h"
#include "engine/tools/source/check.h"

namespace sheaf {
namespace {

// The entry below its sheet's header. A formula follows its address, and its other lines are indented.
class EntryFile {
 public:
  EntryFile(const TypedEntry& entry, const Workbook& workbook)
      : address_(entry.cell ? cell_name(entry.cell->row, entry.cell->column) + ": " : ""),
        text_(header_for(workbook.sheet_name(entry.sheet)) + address_) {
    for (const char c : entry.cell ? with_brackets_closed(entry.text) : entry.text) {
      text_ += c;
      if (c == '\n' && entry.cell) text_ += ' ';
    }
  }

  const std::string& text() const { return text_; }
  LineAndColumn in_file(LineAndColumn place) const { return {place.line + 1, place.column + margin(place.line)}; }
  LineAndColumn in_entry(LineAndColumn place) const {
    if (place.line <= 1) return {};
    return {place.line - 1, std::max(place.column - margin(place.line - 1), 1)};
  }

 private:
  int margin(int line) const { return line == 1 ? int(address_.size()) : int{!address_.empty()}; }

  std::string address_;
  std::string text_;
};

}  // namespace

EntryHelp help_with(const TypedEntry& entry, const Workbook& workbook) {
  const EntryFile file(entry, workbook);
  const Source source{"", file.text()};
  Document document{definitions_of(workbook)};
  apply_statements(document, source.text, source.path, entry.sheet, {.recovers = true});

  EntryHelp help;
  const Lines lines(source.text);
  const auto place = [&](const char* at) { return file.in_entry(lines.position_of(at)); };
  for (const auto& [text, role, is_definition] : highlight(document.workbook, source)) {
    const EntryHelp::Part part{place(text.data()), place(text.data() + text.size())};
    if (part.end.column > 1) help.highlights.emplace_back(part, role);
  }
  for (const Finding& finding : check(document, source)) {
    const EntryHelp::Part part{file.in_entry({finding.place.line, finding.place.column}),
                               file.in_entry({finding.end_line, finding.end_column})};
    help.findings.emplace_back(part, finding);
  }
  const std::string_view before = source.text.substr(0, lines.offset_of(file.in_file(entry.cursor)));
  auto [start, items] = completions_at(document.workbook, before);
  help.word = {place(before.data() + start), entry.cursor};
  help.completions = std::move(items);
  help.call = open_call_at(document.workbook, before);
  return help;
}

}  // namespace sheaf
