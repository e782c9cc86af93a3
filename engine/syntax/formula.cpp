#include "engine/syntax/formula.h"

#include "engine/syntax/rewriter.h"
#include "engine/syntax/scan.h"

namespace sheaf {
namespace {

// Gives the references in a formula's source other coordinates.
class Shifter {
 public:
  Shifter(const Formula& formula, Position cell) : formula_(formula), cell_(cell), rewriter_(formula.source) {}

  void shift(const SyntaxNode& node) {
    const Reference& reference = formula_.references[node.payload];
    if (!reference.resolve(0, cell_, {1, 1})) return rewriter_.replace(node.span, "#REF!");
    const std::string_view sheet = formula_.text(node.sheet);
    const uint32_t begin = sheet.empty() ? node.span.begin : node.sheet.end + 1;
    shift_corner(begin, reference.row1, reference.column1);
    if (reference.is_cell) return;
    const auto scanned = scan_reference(formula_.text({begin, node.span.end}), formula_.origin, sheet);
    shift_corner(begin + scanned->second_corner, reference.row2, reference.column2);
  }

  std::string finish() { return rewriter_.result(); }

 private:
  size_t end_of(Coordinate coordinate, size_t begin, bool (*belongs)(char)) const {
    if (coordinate.is_open()) return begin;
    size_t end = begin + 1;  // its `$` or its first character
    while (belongs(formula_.source[end])) ++end;
    return end;
  }

  void shift_corner(size_t begin, Coordinate row, Coordinate column) {
    const size_t middle = end_of(column, begin, is_ascii_letter);
    if (column.is_relative() && cell_.column != formula_.origin.column) {
      std::string letters = column_name(column.from(cell_.column));
      for (char& letter : letters) letter |= formula_.source[begin] & 32;  // small letters stay small
      rewriter_.replace(begin, middle, std::move(letters));
    }
    if (row.is_relative() && cell_.row != formula_.origin.row)
      rewriter_.replace(middle, end_of(row, middle, is_ascii_digit), std::to_string(row.from(cell_.row) + 1));
  }

  const Formula& formula_;
  Position cell_;
  Rewriter rewriter_;
};

}  // namespace

std::string Formula::sheet_name(const SyntaxNode& node) const { return unquote(text(node.sheet), '\''); }

SourcePlace Formula::place_of(uint32_t offset) const {
  SourcePlace result = place;
  if (result.line == 0) return result;
  for (const char c : std::string_view(source).substr(0, offset)) {
    if (c == '\n') {
      ++result.line;
      result.column = 1;
    } else if ((c & 0xc0) != 0x80 && result.column > 0) {
      result.column += uint8_t(c) >= 0xf0 ? 2 : 1;  // columns count UTF-16 units, as positions in Sheets do
    }
  }
  return result;
}

bool same_when_filled(const Formula& a, const Formula& b) {
  return a.nodes.size() == b.nodes.size() && a.decimal_comma == b.decimal_comma && a.references == b.references &&
         source_at(a, b.origin) == b.source;
}

std::string source_at(const Formula& formula, Position cell) {
  if (cell == formula.origin) return formula.source;
  Shifter shifter(formula, cell);
  for (const SyntaxNode& node : formula.nodes) {
    if (node.kind == SyntaxKind::reference) shifter.shift(node);
  }
  return shifter.finish();
}

}  // namespace sheaf
