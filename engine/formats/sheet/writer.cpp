// Writes a workbook as a .sheet file. Its formulas keep their spelling, which FORMULATEXT can see.
#include <fmt/format.h>

#include <map>
#include <set>

#include "engine/formats/input.h"
#include "engine/formats/json.h"
#include "engine/formats/load.h"
#include "engine/formats/save.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/formula_layout.h"
#include "engine/formats/sheet/hidden_rows.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/sheet/sheet_layout.h"
#include "engine/formats/sheet/statement_layout.h"
#include "engine/formats/spelling.h"
#include "engine/formats/table_layout.h"
#include "engine/value/array.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"

namespace sheaf {
namespace {

std::string as_comment(std::string_view text) {
  std::string comment;
  while (!text.empty()) {
    const std::string_view line = scan::take(text, text.find_first_of("\r\n"));
    if (!scan::skip(text, "\r\n")) scan::take(text, 1);
    comment.append(line.empty() ? "#" : "# ").append(line) += '\n';
  }
  return comment;
}

bool is_bundled(const NamedFunction& function) {
  const auto libraries = bundled_libraries();
  return std::any_of(libraries.begin(), libraries.end(),
                     [&](const Library& library) { return library.name == function.library; });
}

// Whether it matters which section the formula stands in.
bool refers_to_own_sheet(const Formula& formula) {
  return std::any_of(formula.nodes.begin(), formula.nodes.end(), [&](const SyntaxNode& node) {
    return (node.kind == SyntaxKind::reference || node.kind == SyntaxKind::name) && formula.text(node.sheet).empty();
  });
}

// An xlsx file may have any text as a name, with line breaks, a comment or a sheet in it.
bool reads_as(SyntaxKind kind, const std::string& name) {
  const FormulaPtr formula = parse_or_spoil(kind == SyntaxKind::call ? name + "()" : name);
  return formula->root().kind == kind && formula->text(formula->root().name) == name;
}

std::string table_words(const NamedRange& name) {
  const std::string layout = layout_text(name.layout);
  return name.is_table ? " as table" + (layout.empty() ? "" : ' ' + layout) : "";
}

class SheetWriter {
 public:
  explicit SheetWriter(const Document& document)
      : document_(document),
        workbook_(document.workbook),
        conventions_(workbook_.conventions()),
        sheet_before_headers_(workbook_.find_sheet("Sheet1").value_or(0)) {}

  Saved write() {
    write_settings();
    gather_definitions();
    write_definitions(kNoSheet);
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
      if (workbook_.sheet_count() > 1 || workbook_.sheet_name(0) != "Sheet1") write_header(sheet);
      write_size(sheet);
      write_definitions(sheet);
      write_cells(sheet);
      write_formats(sheet);
      write_stored(sheet);
      write_expectations(sheet);
    }
    if (kept_in_comments_ > 0)
      saved_.notices.push_back(
          fmt::format("formulas and names that do not parse are kept as comments ({})", kept_in_comments_));
    return std::move(saved_);
  }

 private:
  void add(std::string_view lines) {
    // Inputs can escape one, but formulas, names and help cannot, and the file would not load.
    if (const size_t zero = lines.find('\0'); zero != std::string_view::npos) {
      const size_t start = lines.rfind('\n', zero) + 1;
      throw FileError("", fmt::format("a .sheet file cannot hold the zero character that follows {}",
                                      json_string(lines.substr(start, zero - start))));
    }
    if (std::exchange(wants_gap_, false) && !saved_.bytes.empty()) saved_.bytes += '\n';
    saved_.bytes += lines;
  }
  void gap() { wants_gap_ = !saved_.bytes.ends_with(header_) || header_.empty(); }

  std::string text_of(const Formula& formula, Position cell) const {
    return indent_continuations(spell(formula, cell, spelling_of(conventions_)));
  }
  std::string text_of(const Formula& formula) const { return text_of(formula, formula.origin); }

  void write_settings() {
    if (document_.locale_is_stated || conventions_.locale().name != Locale().name)
      add(fmt::format("set locale {}\n", conventions_.locale().name));
    if (conventions_.timezone() != "UTC") add(fmt::format("set timezone {}\n", conventions_.timezone()));
    const Iteration iteration = workbook_.iteration();
    if (iteration.count > 0) add(fmt::format("set iterations {}\n", iteration.count));
    if (iteration.threshold != Iteration().threshold)
      add(fmt::format("set threshold {}\n", exact_number(iteration.threshold)));
    std::set<std::string> libraries;
    for (const NamedFunction* function : workbook_.functions())
      if (is_bundled(*function)) libraries.insert(function->library);
    gap();
    for (const std::string& library : libraries) add(fmt::format("use {}\n", library));
  }

  // Each goes to the top of the file, unless it needs its section.
  void gather_definitions() {
    const auto place = [&](int sheet, const Formula& formula, bool is_scoped = false) {
      return is_scoped || (sheet != sheet_before_headers_ && refers_to_own_sheet(formula)) ? sheet : kNoSheet;
    };
    std::vector<FormulaPtr> tested;
    for (const Expectation& expectation : document_.expectations) {
      tested.push_back(expectation.actual);
      if (expectation.expected) tested.push_back(expectation.expected);
    }
    for (const NamedFunction* function : functions_in_use(workbook_, tested)) {
      if (is_bundled(*function)) continue;
      std::string parameters;
      for (const std::string& parameter : function->parameters)
        parameters += (parameters.empty() ? "" : ", ") + parameter;
      const bool is_valid = reads_as(SyntaxKind::call, function->name);
      functions_[place(function->sheet, *function->body)].push_back(
          as_comment(help_text(*function)) +
          statement(fmt::format("function {}({})", function->name, parameters), *function->body, "", is_valid));
    }
    for (const NamedRange* name : workbook_.names()) {
      const std::string scope = name->scope == kNoSheet ? "" : quote_sheet(workbook_.sheet_name(name->scope)) + '!';
      const bool is_valid = reads_as(SyntaxKind::name, name->name) && scope.find_first_of("\r\n") == std::string::npos;
      names_[place(name->sheet, *name->target, !scope.empty())] +=
          statement("name " + scope + name->name, *name->target, table_words(*name), is_valid);
    }
  }

  std::string statement(std::string_view head, const Formula& formula, std::string_view tail, bool is_valid) {
    std::string text = fmt::format("{} = {}{}\n", head, text_of(formula), tail);
    if (is_valid && formula.fault.empty()) return text;
    ++kept_in_comments_;
    return as_comment(text);
  }

  void write_definitions(int sheet) {
    for (const std::string& function : functions_[sheet]) {
      gap();
      add(function);
    }
    gap();
    if (!names_[sheet].empty()) add(names_[sheet]);
    gap();
  }

  void write_header(int sheet) {
    const std::string& name = workbook_.sheet_name(sheet);
    const auto is_special = [](char c) { return uint8_t(c) < ' ' || c == '"' || c == '[' || c == ']'; };
    const bool is_plain = scan::trim(name) == name && std::none_of(name.begin(), name.end(), is_special);
    wants_gap_ = true;
    add(header_ = fmt::format("[{}]\n", is_plain ? name : json_string(name)));
  }

  void write_size(int sheet) {
    const Size size = workbook_.declared_size(sheet);
    if (size.rows != kDefaultSheetSize.rows) add(fmt::format("set rows {}\n", size.rows));
    if (size.columns != kDefaultSheetSize.columns) add(fmt::format("set columns {}\n", size.columns));
    for (const bool are_filtered : {false, true})
      if (const std::string rows = hidden_rows_text(workbook_.hidden_rows(sheet), are_filtered); !rows.empty())
        add(fmt::format("set {} {}\n", are_filtered ? "filtered" : "hidden", rows));
  }

  void write_cells(int sheet) {
    const auto formulas = join_across(workbook_.formula_runs(sheet), [](const FormulaRun& a, const FormulaRun& b) {
      return a.formula == b.formula || same_when_filled(*a.formula, *b.formula);
    });
    std::vector<Paragraph> paragraphs = lay_out_inputs(workbook_, sheet, formulas);
    for (const auto& [cells, formula] : formulas) {
      const Position corner{cells.top, cells.left};
      std::string text = fmt::format("{} = {}\n", range_name(cells), text_of(*formula, corner));
      if (!formula->fault.empty()) {
        text = fmt::format("{}{}: #ERROR!\n", as_comment(text), range_name(cells));
        ++kept_in_comments_;
      }
      paragraphs.push_back({corner, std::move(text)});
    }
    std::stable_sort(paragraphs.begin(), paragraphs.end(),
                     [](const auto& a, const auto& b) { return a.corner < b.corner; });
    for (const Paragraph& paragraph : paragraphs) add(paragraph.text);
  }

  void write_formats(int sheet) {
    const std::vector<FormattedRange> stated = workbook_.formats(sheet);
    const auto is_stated = [&](Cell cell) {
      const auto range = std::partition_point(stated.begin(), stated.end(), [&](const FormattedRange& other) {
        return std::pair(other.cells.left, other.cells.bottom) < std::pair(cell.column, cell.row);
      });
      return range != stated.end() && range->cells.contains(cell);
    };
    // A typed number may carry a format that its spelling does not bring back.
    std::vector<FormattedRange> implied;
    std::map<int, size_t> latest;  // by column
    workbook_.for_each_input(sheet, [&](Cell cell, const Value& value) {
      const Format format = value.format();
      if (!value.is_number() ||
          (format.is_automatic() && std::abs(value.number()) < 1e15 && std::abs(value.number()) > 1e-15))
        return;
      if (is_stated(cell)) return;
      const auto above = latest.find(cell.column);
      FormattedRange* run = above == latest.end() ? nullptr : &implied[above->second];
      if (run && run->format == format && run->cells.bottom + 1 == cell.row) return void(++run->cells.bottom);
      if (read_input(write_input(value, conventions_), conventions_).format() == format) return;
      latest[cell.column] = implied.size();
      implied.push_back({Range::of(cell), format});
    });
    const auto alike = [](const FormattedRange& a, const FormattedRange& b) { return a.format == b.format; };
    for (const auto& ranges : {join_across(implied, alike), join_across(stated, alike)})
      for (const auto& [cells, format] : ranges)
        add(fmt::format("format {} {}\n", open_name(cells), pattern_of(format)));
  }

  static std::string open_name(const Range& cells) {
    if (cells.bottom < kMaxRows - 1) return range_name(cells);
    return fmt::format("{}:{}", cells.top == 0 ? column_name(cells.left) : cell_name(cells.top, cells.left),
                       column_name(cells.right));
  }

  // On one line, whose ends are trimmed when it is read.
  std::string pattern_of(Format format) const {
    std::string pattern = format.is_automatic() ? "General" : conventions_.pattern_text(format);
    std::replace_if(
        pattern.begin(), pattern.end(), [](char c) { return uint8_t(c) < ' '; }, ' ');
    return fmt::format("{}{}{}", pattern.starts_with(' ') ? "\"\"" : "", pattern, pattern.ends_with(' ') ? "\"\"" : "");
  }

  void write_stored(int sheet) {
    auto stored = workbook_.stored_values();
    std::erase_if(stored, [&](const auto& entry) { return entry.first.sheet != sheet; });
    std::sort(stored.begin(), stored.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [cell, value] : stored) {
      if (value.is_array()) {
        write_stored_spill(cell, value.array());
        continue;
      }
      const std::string input = write_input(value, conventions_);
      add(fmt::format("stored {}:{}{}\n", cell_name(cell.row, cell.column), input.empty() ? "" : " ", input));
    }
  }

  void write_stored_spill(Cell anchor, const Array& spill) {
    std::string text = fmt::format("stored {}\n", cell_name(anchor.row, anchor.column));
    for (int row = 0; row < spill.rows(); ++row) {
      text += "  |";
      for (int column = 0; column < spill.columns(); ++column)
        text.append(" ").append(write_input(spill.borrow(size_t(row) * spill.columns() + column), conventions_)) +=
            " |";
      text += '\n';
    }
    add(text);
  }

  FormulaPtr respelt(const Formula& formula) const {
    const Spelling spelling = spelling_of(conventions_);
    return parse_or_spoil(spell(formula, formula.origin, spelling),
                          {.decimal_comma = spelling == Spelling::decimal_comma});
  }

  void write_expectations(int sheet) {
    gap();
    for (const Expectation& expectation : document_.expectations) {
      if (expectation.sheet != sheet) continue;
      const FormulaPtr expected = expectation.expected ? respelt(*expectation.expected) : nullptr;
      const std::string tolerance = expectation.tolerance ? exact_number(*expectation.tolerance) : "";
      add(lay_out_expectation(*respelt(*expectation.actual), expected.get(), tolerance, workbook_.builtins(),
                              kDefaultWidth) +
          '\n');
    }
  }

  const Document& document_;
  const Workbook& workbook_;
  const Conventions& conventions_;
  const int sheet_before_headers_;
  std::map<int, std::vector<std::string>> functions_;  // by section
  std::map<int, std::string> names_;
  Saved saved_;
  std::string header_;  // the latest
  bool wants_gap_ = false;
  int kept_in_comments_ = 0;
};

}  // namespace

Saved write_sheet(const Document& document) { return SheetWriter(document).write(); }

}  // namespace sheaf
