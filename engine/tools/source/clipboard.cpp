#include "engine/tools/source/clipboard.h"

#include <fmt/format.h>

#include <unordered_map>

#include "engine/formats/input.h"
#include "engine/formats/loading.h"
#include "engine/formats/sheet/table_row.h"
#include "engine/formats/spelling.h"
#include "engine/syntax/printer.h"
#include "engine/tools/source/inline.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {
namespace {

// An apostrophe keeps Sheets from taking a text for a number or a formula, or its quotes for those of a field.
std::string typed(const Value& input, const Conventions& conventions) {
  if (!input.is_text()) return write_input(input, conventions);
  const std::string_view text = input.text();
  const bool is_plain = text.find_first_of("=+-@'\" #") != 0 && identical(parse_input(text, conventions), input);
  return (is_plain ? "" : "'") + std::string(text);
}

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

}  // namespace

bool write_for_pasting(const Workbook& workbook, const Range& cells, bool inlines, const TextSink& sink) {
  Formulas formulas(workbook, inlines);
  std::string text;
  for (Cell cell = cells.corner(); cell.row <= cells.bottom; ++cell.row) {
    poll_loading(workbook);
    for (cell.column = cells.left; cell.column <= cells.right; ++cell.column) {
      const FormulaPtr formula = workbook.formula(cell);
      append_field(text,
                   formula ? formulas.text_at(formula, cell) : typed(workbook.input(cell), workbook.conventions()));
      text += cell.column < cells.right ? '\t' : '\n';
    }
    if (text.size() < 1 << 16) continue;
    sink(text);
    text.clear();
  }
  sink(text);
  return formulas.needs_functions();
}

}  // namespace sheaf
