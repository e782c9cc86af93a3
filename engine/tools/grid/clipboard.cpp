#include "engine/tools/grid/clipboard.h"

#include <fmt/format.h>

#include <unordered_map>

#include "engine/builtin/cell_source.h"
#include "engine/formats/loading.h"
#include "engine/formats/sheet/table_row.h"
#include "engine/formats/spelling.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/printer.h"
#include "engine/tools/grid/typing.h"
#include "engine/tools/source/inline.h"
#include "engine/value/coerce.h"

namespace sheaf {
namespace {

void append_field(std::string& line, std::string_view field) {
  if (field.find_first_of("\t\r\n") == std::string_view::npos && trim_field(field) == field) return void(line += field);
  line += '"';
  for (const char c : field) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

class Formulas {
 public:
  Formulas(const Workbook& workbook, bool inlines) : workbook_(workbook), inlines_(inlines) {}

  // A fill is prepared once, and then only has its references shifted.
  std::string text_at(const FormulaPtr& formula, Cell cell) {
    const Position position{cell.row, cell.column};
    if (!formula->fault.empty()) return '=' + formula->source;
    auto& [original, prepared] = latest_[cell.column];
    if (std::exchange(original, formula) != formula) {
      const Spelling spelling = spelling_of(workbook_.conventions());
      const ParseOptions options{position, spelling == Spelling::decimal_comma};
      const bool calls = calls_named_function(*formula);
      needs_functions_ = needs_functions_ || (calls && !inlines_);
      prepared = parse_or_spoil(calls && inlines_ ? inline_functions(workbook_, target_in(workbook_, cell), cell.sheet)
                                                  : spell(*formula, position, spelling),
                                options);
      if (prepared->fault.empty() && prepared->source.find_first_of("\n\t") != std::string::npos) {
        prepared = parse_or_spoil(print_flat(*prepared, prepared->root()), options);
      }
      if (!prepared->fault.empty())
        throw LimitError(fmt::format("{}: {}", workbook_.address(Range::of(cell)), prepared->fault));
    }
    return '=' + source_at(*prepared, position);
  }

  bool needs_functions() const { return needs_functions_; }

 private:
  bool calls_named_function(const Formula& formula) const {
    return std::ranges::any_of(formula.nodes, [&](const SyntaxNode& node) {
      return (node.kind == SyntaxKind::call || node.kind == SyntaxKind::name) &&
             workbook_.find_function(formula.text(node.name));
    });
  }

  const Workbook& workbook_;
  bool inlines_;
  bool needs_functions_ = false;
  std::unordered_map<int, std::pair<FormulaPtr, FormulaPtr>> latest_;  // by column: a formula, and its form to paste
};

void write_fields(const Workbook& workbook, const Range& cells, const auto& field_at, const TextSink& sink) {
  std::string text;
  for (Cell cell = cells.corner(); cell.row <= cells.bottom; ++cell.row) {
    poll_loading(workbook);
    for (cell.column = cells.left; cell.column <= cells.right; ++cell.column) {
      append_field(text, field_at(cell));
      text += cell.column < cells.right ? '\t' : '\n';
    }
    if (text.size() < 1 << 16) continue;
    sink(text);
    text.clear();
  }
  sink(text);
}

}  // namespace

bool write_for_pasting(const Workbook& workbook, const Range& cells, bool inlines, const TextSink& sink) {
  Formulas formulas(workbook, inlines);
  const auto field_at = [&](Cell cell) {
    const FormulaPtr formula = workbook.formula(cell);
    return formula ? formulas.text_at(formula, cell) : as_typed(workbook.input(cell), workbook.conventions());
  };
  write_fields(workbook, cells, field_at, sink);
  return formulas.needs_functions();
}

void write_values_for_pasting(Workbook& workbook, const Range& cells, const TextSink& sink) {
  const CellSource& values = workbook.cells();
  const auto field_at = [&](Cell cell) {
    const Value value = values.peek(cell);
    if (value.is_text()) return value.text().empty() ? std::string() : as_typed(value, workbook.conventions());
    return display_text(value, workbook.conventions());
  };
  write_fields(workbook, cells, field_at, sink);
}

}  // namespace sheaf
