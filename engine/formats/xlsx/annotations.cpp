#include "engine/formats/xlsx/annotations.h"

#include <fmt/format.h>

#include <map>

#include "engine/formats/scan.h"
#include "engine/formats/xlsx/book.h"
#include "engine/syntax/parser.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/number_text.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kMostChoices = 1000;

void read_notes(ZipReader& archive, const std::string& part, int sheet, std::vector<Note>& notes) {
  std::optional<Range> cell;
  RichText rich;
  const auto open = [&](string_view name, const Attributes& attributes) {
    rich.open(name);
    if (name == "comment") cell = range_of(attributes["ref"], sheet);
  };
  read_xml(archive, part, open, [&](string_view name, string_view text) {
    rich.close(name, text);
    if (name != "comment") return;
    const Value note = rich.take();
    if (cell && note.is_text()) notes.push_back({cell->corner(), std::string(scan::trim(note.text()))});
    check_count(notes.size(), kMaxListed, "notes");
  });
}

// A dataValidation element, as the file has it.
struct WrittenRule {
  std::string type;
  std::string comparison;
  std::string cells;
  std::vector<std::string> formulas;
};

// A list is either spelt out in one text, or a formula for the cells that hold it.
void read_list(const std::string& written, int sheet, Workbook& workbook, Validation& validation) {
  const FormulaPtr formula = parse_or_spoil(written);
  const bool is_spelt_out = formula->root().kind == SyntaxKind::literal && formula->literals[0].is_text();
  if (is_spelt_out) {
    for (string_view rest = formula->literals[0].text(); !rest.empty(); scan::skip(rest, ",")) {
      validation.choices.emplace_back(scan::trim(scan::take(rest, rest.find(','))));
    }
  } else {
    const Value list = workbook.evaluate(formula, {.sheet = sheet, .array_mode = true});
    const size_t count = list.is_array() ? list.array().count() : 1;
    for (size_t i = 0; i < count && validation.choices.size() <= kMostChoices; ++i) {
      const Value choice = list.is_array() ? list.array().at(i) : list;
      if (!choice.is_blank() && !choice.is_error())
        validation.choices.push_back(display_text(choice, workbook.conventions()));
    }
    if (validation.choices.size() > kMostChoices) validation.choices.clear();
  }
  validation.rule = is_spelt_out ? "one of" : "one of the values in " + written;
}

std::string in_words(const WrittenRule& written, const Conventions& conventions) {
  static constexpr std::pair<string_view, string_view> kWords[] = {{"whole", "a whole number"},
                                                                   {"decimal", "a number"},
                                                                   {"date", "a date"},
                                                                   {"time", "a time"},
                                                                   {"textLength", "a text with a length"},
                                                                   {"between", "between"},
                                                                   {"notBetween", "not between"},
                                                                   {"equal", "equal to"},
                                                                   {"notEqual", "other than"},
                                                                   {"lessThan", "below"},
                                                                   {"lessThanOrEqual", "of at most"},
                                                                   {"greaterThan", "above"},
                                                                   {"greaterThanOrEqual", "of at least"}};
  const auto word_for = [](string_view key) {
    const auto* found = std::ranges::find(kWords, key, &std::pair<string_view, string_view>::first);
    return found == std::end(kWords) ? key : found->second;
  };
  const auto limit = [&](const std::string& text) {
    const std::optional<double> number = to_number(text);
    if (!number || (written.type != "date" && written.type != "time")) return text;
    return display_number(*number, written.type == "date" ? kIsoDateFormat : kTimeFormat, conventions);
  };
  if (written.type == "custom") return "what makes this true: " + written.formulas[0];
  const bool has_two = written.formulas.size() > 1 && written.comparison.ends_with("etween");
  return fmt::format("{} {} {}{}", word_for(written.type), word_for(written.comparison), limit(written.formulas[0]),
                     has_two ? " and " + limit(written.formulas[1]) : "");
}

Validation validation_of(const WrittenRule& written, int sheet, Workbook& workbook) {
  Validation validation;
  for (string_view rest = written.cells; !rest.empty(); scan::skip(rest, " ")) {
    if (const auto cells = range_of(scan::take(rest, rest.find(' ')), sheet)) validation.cells.push_back(*cells);
  }
  if (written.type == "list") {
    read_list(written.formulas[0], sheet, workbook, validation);
  } else {
    validation.rule = in_words(written, workbook.conventions());
  }
  return validation;
}

// Most sheets have no validation, and looking for the word costs a fraction of parsing their cells again.
bool mentions(ZipReader& archive, const std::string& part, string_view word) {
  bool is_found = false;
  std::string window;
  archive.read(part, [&](string_view piece) {
    window.erase(0, window.size() - std::min(window.size(), word.size())).append(piece);
    is_found = is_found || window.find(word) != std::string::npos;
  });
  return is_found;
}

// A rule that reads another sheet stands in an extension, where its cells and formulas are elements of their own.
void read_validations(ZipReader& archive, const std::string& part, int sheet, Workbook& workbook,
                      std::vector<Validation>& validations) {
  if (!mentions(archive, part, "Validation")) return;
  std::optional<WrittenRule> rule;
  const auto open = [&](string_view name, const Attributes& attributes) {
    if (name != "dataValidation") return;
    rule = {std::string(attributes["type"]), std::string(attributes.find("operator").value_or("between")),
            std::string(attributes["sqref"])};
  };
  read_xml(archive, part, open, [&](string_view name, string_view text) {
    poll_loading(workbook);
    if (!rule) return;
    text = scan::trim(text);
    if (name == "sqref") rule->cells = text;
    if ((name == "f" || name.starts_with("formula")) && !text.empty() && rule->formulas.size() < 2) {
      rule->formulas.push_back(decode_escapes(text.substr(text.starts_with('='))));
    }
    if (name != "dataValidation") return;
    if (!rule->formulas.empty() && !rule->type.empty() && rule->type != "none") {
      validations.push_back(validation_of(*rule, sheet, workbook));
    }
    check_count(validations.size(), kMaxListed, "rules of validation");
    rule.reset();
  });
}

Annotations read_all(ZipReader& archive, Workbook& workbook) {
  std::string main_part = "xl/workbook.xml";
  for (const auto& [id, relation] : relations_of(archive, "")) {
    if (relation.type == "officeDocument") main_part = relation.part;
  }
  const auto parts = relations_of(archive, main_part);
  std::map<int, std::string> worksheets;
  read_xml(archive, main_part, [&](string_view name, const Attributes& attributes) {
    if (name != "sheet") return;
    const auto sheet = workbook.find_sheet(decode_escapes(attributes.find("sheaf:name").value_or(attributes["name"])));
    const auto part = parts.find(std::string(attributes[":id"]));
    if (sheet && part != parts.end()) worksheets[*sheet] = part->second.part;
  });
  Annotations found;
  for (const auto& [sheet, part] : worksheets) {
    for (const auto& [id, relation] : relations_of(archive, part)) {
      if (relation.type == "comments" && archive.contains(relation.part))
        read_notes(archive, relation.part, sheet, found.notes);
    }
    read_validations(archive, part, sheet, workbook, found.validations);
  }
  std::ranges::stable_sort(found.notes, {}, &Note::cell);
  for (size_t i = 0; i < found.validations.size(); ++i) {
    for (const Range& cells : found.validations[i].cells) {
      for (int column = cells.left; column <= cells.right && found.validated.size() < kMaxListed; ++column) {
        found.validated[{cells.sheet, column, cells.bottom}] = {cells.top, i};
      }
    }
  }
  return found;
}

}  // namespace

const Note* Annotations::note_at(Cell cell) const {
  const auto note = std::ranges::lower_bound(notes, cell, {}, &Note::cell);
  return note != notes.end() && note->cell == cell ? &*note : nullptr;
}

const Validation* Annotations::validation_at(Cell cell) const {
  const auto found = validated.lower_bound({cell.sheet, cell.column, cell.row});
  if (found == validated.end()) return nullptr;
  const auto [sheet, column, bottom] = found->first;
  const auto [top, rule] = found->second;
  return sheet == cell.sheet && column == cell.column && top <= cell.row ? &validations[rule] : nullptr;
}

Annotations read_annotations(string_view bytes, const std::string& path, Workbook& workbook) {
  try {
    ZipReader archive(bytes);
    return read_all(archive, workbook);
  } catch (const Damage& damage) {
    throw FileError(path, damage.what());
  }
}

}  // namespace sheaf::xlsx
