// Turns the tokens that the grammar matches into a Formula's nodes. Operators are ordered here, on explicit stacks, so
// that only brackets make the grammar recurse. Every token is a view of source(), and every fault is thrown as a
// SyntaxError: the grammar never takes back a token that it has handed over.
#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>
#include <set>
#include <string_view>

#include "engine/syntax/parser.h"

namespace sheaf {

class FormulaBuilder {
 public:
  using Token = std::string_view;

  FormulaBuilder(std::string_view text, ParseOptions options);

  std::string_view source() const { return formula_->source; }
  bool decimal_comma() const { return formula_->decimal_comma; }

  // Operands. A sheet belongs to the operand that follows it.
  void sheet(Token token) { sheet_ = span_of(token); }
  void number(Token token);
  void text(Token token);
  void name(Token token);
  void omitted(Token token);
  // These two take what they can from the start of `rest`, and return its length.
  size_t error(Token rest);
  size_t reference(Token rest);

  // A structured reference.
  void open_table(Token name);
  void table_rows(Token keyword);
  void table_column(Token name);
  void close_table(Token bracket);

  void prefix(Token token);
  void infix(Token token);
  void percent(Token token);
  void end_expression();

  // Brackets. Each token ends with the bracket, and that of a call starts with the function's name.
  void open_call(Token token);
  void open_apply(Token bracket);
  void open_group(Token bracket) { open(SyntaxKind::group, bracket); }
  void open_array(Token bracket) { open(SyntaxKind::array, bracket); }
  void open_row(Token start) { open(SyntaxKind::array_row, start); }
  void close(Token bracket);

  // `rest` starts with something other than what was `expected`.
  [[noreturn]] void unexpected(Token rest, std::string_view expected) const;

  FormulaPtr finish();
  FormulaPtr spoil(std::string fault);

 private:
  template <class T>
  using Stack = boost::container::small_vector<T, 64>;

  struct Operand {
    uint32_t id = 0;
    int height = 0;
  };
  struct Pending {
    Operator op = Operator::add;
    uint32_t offset = 0;
  };
  struct Bracket {
    SyntaxNode node;
    uint32_t offset = 0;
    size_t operands = 0;  // how many of each lie outside it
    size_t pending = 0;
  };

  Span span_of(Token token) const;
  SyntaxNode leaf(SyntaxKind kind, Token token, size_t payload = 0);
  void literal(Token token, Value value);
  void push(const SyntaxNode& node, size_t child_count = 0);
  void reduce(int weakest);
  bool ends_in_variable(Token range, size_t second_corner);
  void open(SyntaxKind kind, Token token);

  std::shared_ptr<Formula> formula_;
  // The formula gets these four when it is finished, each in one block of just its size.
  Stack<SyntaxNode> nodes_;
  Stack<uint32_t> child_ids_;
  Stack<Value> literals_;
  Stack<Reference> references_;
  Stack<Operand> operands_;
  Stack<Pending> pending_;
  Stack<Bracket> brackets_;
  std::set<Token> short_names_;  // that could be a column, among the first `nodes_searched_`
  size_t nodes_searched_ = 0;
  int nesting_ = 0;
  Span sheet_;
  Span table_;
  TableSelector selector_;
  bool wants_headers_ = false;
  bool wants_data_ = false;
  bool wants_totals_ = false;
};

}  // namespace sheaf
