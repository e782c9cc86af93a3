// A parsed formula: flat nodes with spans into its source. References are relative to the formula's cell, so one
// Formula serves a whole fill. The parser knows no function by name, not even LET.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/syntax/address.h"
#include "engine/value/value.h"

namespace sheaf {

enum class Operator : uint8_t {
  add,
  subtract,
  multiply,
  divide,
  power,
  concat,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  span,  // `:` between operands that are not both parts of one address
  negate,
  plus,
  percent,
};

enum class SyntaxKind : uint8_t {
  literal,    // a number, text, boolean or error
  omitted,    // an empty argument
  reference,  // a cell or range
  name,       // a variable, a named range, or a function without its call
  column,     // a structured reference, Table[...]
  call,       // NAME(children...); a function's name may look like a cell, as LOG10 does
  apply,      // children[0](the other children...), where the first is not a bare name
  unary,
  binary,
  group,  // parentheses around one child
  array,  // its children are array_rows; {} has none
  array_row,
};

struct Span {
  uint32_t begin = 0;  // bytes of Formula::source
  uint32_t end = 0;
};

struct SyntaxNode {
  SyntaxKind kind = SyntaxKind::omitted;
  Operator op = Operator::add;  // of unary and binary
  Span span;
  Span name;                 // of name, column and call, without any sheet
  Span sheet;                // of reference and name, with its quotes and without the `!`; empty if none was written
  uint32_t first_child = 0;  // in Formula::child_ids
  uint32_t child_count = 0;
  uint32_t payload = 0;  // in Formula::literals, references or selectors, by kind
};

// What stands in the brackets of a structured reference.
struct TableSelector {
  enum class Rows : uint8_t { data, all, headers, this_row, totals, headers_and_data, data_and_totals };

  Rows rows = Rows::data;
  std::string first_column;  // empty for all columns
  std::string last_column;
};

// Where a text begins in a file. Lines and columns count from 1, and 0 is unknown.
struct SourcePlace {
  std::string file;
  int line = 0;
  int column = 0;
};

struct Formula {
  std::string source;          // as written, comments and line breaks too, without the leading `=`
  Position origin;             // the cell that the source was written for
  bool decimal_comma = false;  // whether the source is written with 1,5 and `;` and `\`
  SourcePlace place;
  // Not empty for a cell's formula that did not parse. Its one node is then the literal #ERROR! with this message.
  std::string fault;

  std::vector<SyntaxNode> nodes;  // each after its children, so the root is last
  std::vector<uint32_t> child_ids;
  std::vector<Value> literals;
  std::vector<Reference> references;
  std::vector<TableSelector> selectors;

  const SyntaxNode& root() const { return nodes.back(); }
  const SyntaxNode& child(const SyntaxNode& node, size_t index) const {
    return nodes[child_ids[node.first_child + index]];
  }
  std::string_view text(Span span) const { return std::string_view(source).substr(span.begin, span.end - span.begin); }
  std::string sheet_name(const SyntaxNode& node) const;  // without quotes
  SourcePlace place_of(uint32_t offset) const;
};

using FormulaPtr = std::shared_ptr<const Formula>;

// Whether filling `a` into b's cell would give b, letter for letter.
bool same_when_filled(const Formula& a, const Formula& b);

// The source as it reads in another cell: only relative references change.
std::string source_at(const Formula& formula, Position cell);

}  // namespace sheaf
