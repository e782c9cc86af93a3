#include "engine/formats/sheet/formula_layout.h"

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/syntax/precedence.h"
#include "engine/syntax/printer.h"
#include "engine/syntax/tokens.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = SyntaxKind;

constexpr size_t kStep = 2;
constexpr size_t kNeverFits = size_t{1} << 32;

bool is_leaf(const SyntaxNode& node) { return node.kind <= Kind::column; }

// How a call's arguments are laid out. That goes by the built-in of its name, whatever the name means there, so that no
// definition elsewhere changes a layout.
enum class Form : uint8_t { plain, let, lambda, pairs, pairs_after_subject };

Form form_of(const Builtin* builtin) {
  if (!builtin) return Form::plain;
  const bool is_paired = builtin->has(Trait::paired_arguments);
  if (builtin->has(Trait::special_form)) return is_paired ? Form::let : Form::lambda;
  return !is_paired ? Form::plain : builtin->passing_of(0) == Passing::lazy ? Form::pairs : Form::pairs_after_subject;
}

// Without the spaces at their ends.
std::vector<Span> find_comments(const Formula& formula) {
  std::vector<Span> comments;
  if (formula.source.find('#') == std::string::npos) return comments;
  for (const Token& token : tokenize(formula.source)) {
    if (token.kind != TokenKind::comment) continue;
    const auto begin = uint32_t(token.text.data() - formula.source.data());
    comments.push_back({begin, begin + uint32_t(token.text.find_last_not_of(" \t")) + 1});
  }
  return comments;
}

// In each step, `indent` is that of the line on which the node starts, and `trailing` is the width of what must follow
// the node on its last line.
class Layout {
 public:
  Layout(const Formula& formula, const BuiltinRegistry& builtins, size_t width, std::string& text)
      : formula_(formula),
        builtins_(builtins),
        style_{formula.decimal_comma},
        comments_(find_comments(formula)),
        width_(width),
        text_(text),
        column_(last_line_width(text)) {
    for (const SyntaxNode& node : formula.nodes) widths_.push_back(measure(node));
  }

  void write(size_t trailing) {
    const SyntaxNode& root = formula_.root();
    const bool fits_below = kStep + flat_width(root) + trailing <= width_ && !is_block(root);
    const bool better_below = column_ > width_ / 4 && !is_leaf(root) && !fits(flat_width(root) + trailing) &&
                              (fits_below || root.kind == Kind::binary || !fits(opening_width(root)));
    const bool below = better_below || has_comment_before(root.span.begin);
    if (below) start_line(kStep, root.span.begin);
    print(root, below ? kStep : 0, trailing);
    write_comments(kStep, UINT32_MAX);
  }

 private:
  const SyntaxNode& child(const SyntaxNode& node, size_t index) const { return formula_.child(node, index); }
  size_t flat_width(const SyntaxNode& node) const { return widths_[&node - formula_.nodes.data()]; }
  bool fits(size_t columns) const { return column_ + columns <= width_; }
  Form form(const SyntaxNode& node) const {
    return form_of(node.kind == Kind::call ? builtins_.find(formula_.text(node.name)) : nullptr);
  }

  bool has_comment(Span span) const {
    const auto found = std::partition_point(comments_.begin(), comments_.end(),
                                            [&](Span comment) { return comment.begin < span.begin; });
    return found != comments_.end() && found->begin < span.end;
  }
  bool has_comment_before(uint32_t offset) const {
    return next_comment_ < comments_.size() && comments_[next_comment_].begin < offset;
  }

  size_t measure(const SyntaxNode& node) const {
    if (is_leaf(node)) return display_width(formula_.text(node.span));
    if (has_comment(node.span)) return kNeverFits;
    size_t width = 0;
    for (size_t i = 0; i < node.child_count; ++i) width += flat_width(child(node, i));
    if (node.kind == Kind::unary) return width + 1;
    if (node.kind == Kind::binary) return width + operator_symbol(node.op).size() + (is_spaced(node.op) ? 2 : 0);
    const size_t items = node.child_count - (node.kind == Kind::apply);
    const size_t brackets = node.kind == Kind::array_row ? 0 : 2;
    return width + display_width(formula_.text(node.name)) + brackets + 2 * (std::max<size_t>(items, 1) - 1);
  }

  void put(std::string_view piece) {
    text_ += piece;
    column_ = last_line_width(piece) + (piece.find('\n') == std::string_view::npos ? column_ : 0);
  }
  void put_separator(const SyntaxNode& list) { put(style_.separator(list.kind)); }

  void new_line(size_t indent) {
    while (text_.ends_with(' ')) text_.pop_back();
    column_ = std::min(indent, width_ * 3 / 4);  // so that deep nesting cannot multiply the text's size
    text_.append("\n").append(column_, ' ');
    ++lines_;
  }

  void write_comments(size_t indent, uint32_t before) {
    while (has_comment_before(before)) {
      new_line(indent);
      put(formula_.text(comments_[next_comment_++]));
    }
  }

  // A line for what stands at `offset`, under the comments that come before that.
  void start_line(size_t indent, uint32_t offset) {
    write_comments(indent, offset);
    new_line(indent);
  }

  void print(const SyntaxNode& node, size_t indent, size_t trailing) {
    const bool is_empty = node.child_count == 0 && !has_comment(node.span);
    if (is_empty || fits(flat_width(node) + trailing)) return put(print_flat(formula_, node, style_));
    switch (node.kind) {
      case Kind::unary:
        if (node.op != Operator::percent) put(operator_symbol(node.op));
        if (has_comment_before(child(node, 0).span.begin)) start_line(indent + kStep, child(node, 0).span.begin);
        print(child(node, 0), indent, trailing + (node.op == Operator::percent));
        if (node.op == Operator::percent) put_postfix("%", node.span.end, indent);
        return;
      case Kind::binary:
        return print_chain(node, indent, trailing);
      case Kind::array_row:
        return print_items(node, 0, indent, trailing);
      case Kind::apply:
        print(child(node, 0), indent, 1);
        if (flat_width(node) < kNeverFits && fits(flat_width(node) - flat_width(child(node, 0)) + trailing)) {
          return put(print_flat(formula_, node, style_).substr(print_flat(formula_, child(node, 0), style_).size()));
        }
        return print_brackets(node, 1, indent, trailing);
      default:
        put(formula_.text(node.name));
        return print_brackets(node, 0, indent, trailing);
    }
  }

  void put_postfix(std::string_view symbol, uint32_t end, size_t indent) {
    if (has_comment_before(end)) start_line(indent + kStep, end);
    put(symbol);
  }

  // Operands joined by operators of one precedence, each on a line that starts with its operator.
  void print_chain(const SyntaxNode& node, size_t indent, size_t trailing) {
    const auto continues = [&](const SyntaxNode& operand) {
      return operand.kind == Kind::binary && precedence(operand.op) == precedence(node.op);
    };
    std::vector<const SyntaxNode*> links{&node};
    while (continues(child(*links.back(), 0))) links.push_back(&child(*links.back(), 0));
    size_t lines_before = lines_;
    print(child(*links.back(), 0), indent, 0);
    for (auto link = links.rbegin(); link != links.rend(); ++link) {
      const SyntaxNode& operand = child(**link, 1);
      const size_t after = *link == &node ? trailing : 0;
      const std::string_view space = is_spaced(node.op) ? " " : "";
      const std::string symbol = std::string(operator_symbol((*link)->op)).append(space);
      const bool follows_bracket = lines_ > lines_before && column_ <= indent + 2 * kStep;
      const bool stays = (follows_bracket || space.empty() || flat_width(operand) <= 4) &&
                         fits(1 + symbol.size() + flat_width(operand) + after) &&
                         !has_comment_before(operand.span.begin);
      stays ? put(space) : start_line(indent + kStep, operand.span.begin);
      put(symbol);
      lines_before = lines_;
      print(operand, indent + kStep, after);
    }
  }

  // The width of what comes between a call's bracket and its last argument, on one line.
  size_t head_width(const SyntaxNode& call) const {
    if (call.child_count < 2) return 0;
    if (has_comment({call.span.begin, child(call, call.child_count - 2).span.end})) return kNeverFits;
    size_t width = 0;
    for (size_t i = 0; i + 1 < call.child_count; ++i) width += flat_width(child(call, i)) + 2;
    return width;
  }

  // The least that must stand on the first line of a call or an array, as in LET( and LAMBDA(a, b,
  size_t opening_width(const SyntaxNode& node) const {
    const size_t parameters = form(node) == Form::lambda ? std::max<size_t>(head_width(node), 1) - 1 : 0;
    return display_width(formula_.text(node.name)) + 1 + parameters;
  }

  // LET(...), perhaps as the only argument of other calls.
  bool is_block(const SyntaxNode& node) const {
    return form(node) == Form::let || (node.kind == Kind::call && node.child_count == 1 && is_block(child(node, 0)));
  }

  // Whether the last argument opens on the call's own line, as in MAP(xs, LAMBDA(x, and ARRAYFORMULA(LET(.
  bool hugs(const SyntaxNode& call, size_t indent) const {
    if (call.kind != Kind::call || call.child_count == 0 || form(call) == Form::let) return false;
    const SyntaxNode& last = child(call, call.child_count - 1);
    if (last.child_count == 0 || has_comment({call.span.begin, last.span.begin}) ||
        has_comment({last.span.end, call.span.end}))
      return false;
    const bool is_alone = call.child_count == 1 && (last.kind == Kind::call || last.kind == Kind::array);
    const bool must_break = indent + kStep + flat_width(last) > width_;
    const bool suits = form(last) == Form::lambda || (is_block(last) && form(call) == Form::lambda) ||
                       (is_alone && (must_break || is_block(last)));
    return suits && fits(1 + head_width(call) + opening_width(last));
  }

  // From the opening bracket on. The children before `first` have been printed.
  void print_brackets(const SyntaxNode& node, size_t first, size_t indent, size_t trailing) {
    const bool hugging = hugs(node, indent);
    const bool keeps_head = hugging || (form(node) == Form::lambda && fits(head_width(node)));
    put(node.kind == Kind::array ? "{" : "(");
    for (; keeps_head && first + 1 < node.child_count; ++first) {
      put(print_flat(formula_, child(node, first), style_));
      put_separator(node);
    }
    if (hugging) {
      print(child(node, first), indent, trailing + 1);
      return put(")");
    }
    if (first < node.child_count) start_line(indent + kStep, child(node, first).span.begin);
    print_items(node, first, indent + kStep, 0);
    write_comments(indent + kStep, node.span.end);
    new_line(indent);
    put(node.kind == Kind::array ? "}" : ")");
  }

  // Whether an argument belongs on the line of the one before it, as a value does with its name or condition.
  bool completes_pair(const SyntaxNode& node, size_t index) const {
    if (form(node) == Form::pairs_after_subject) return index % 2 == 0;
    return (form(node) == Form::let || form(node) == Form::pairs) && index % 2 == 1;
  }

  bool is_plain(const SyntaxNode& node) const {
    const bool wraps = node.kind == Kind::unary || (node.kind == Kind::array_row && node.child_count == 1);
    return is_leaf(node) || (wraps && is_plain(child(node, 0)));
  }

  // One item a line, but as many as fit of plain values, if they are all there is or four or more start the list.
  void print_items(const SyntaxNode& node, size_t first, size_t indent, size_t trailing) {
    size_t filled = first;
    while (filled < node.child_count && is_plain(child(node, filled))) ++filled;
    if ((filled < node.child_count && filled < first + 4) || completes_pair(node, 1) || completes_pair(node, 2))
      filled = 0;
    for (size_t i = first; i < node.child_count; ++i) {
      const SyntaxNode& item = child(node, i);
      const size_t after = i + 1 < node.child_count ? 1 : trailing;
      size_t item_indent = indent;
      if (i > first) {
        put_separator(node);
        const bool is_paired = completes_pair(node, i);
        const bool has_room = fits(flat_width(item) + after);
        const bool stays = (is_paired && is_leaf(child(node, i - 1))) || item.kind == Kind::omitted ||
                           ((is_paired || i < filled) && has_room);
        if (has_comment_before(item.span.begin) || !stays) {
          item_indent += is_paired ? kStep : 0;
          start_line(item_indent, item.span.begin);
        }
      }
      print(item, item_indent, after);
    }
  }

  const Formula& formula_;
  const BuiltinRegistry& builtins_;
  const PrintStyle style_;
  const std::vector<Span> comments_;
  const size_t width_;
  std::vector<size_t> widths_;  // of each node on one line
  std::string& text_;
  size_t column_;
  size_t lines_ = 0;
  size_t next_comment_ = 0;
};

}  // namespace

size_t last_line_width(std::string_view text) { return display_width(text.substr(text.rfind('\n') + 1)); }

void lay_out(const Formula& formula, const BuiltinRegistry& builtins, size_t width, std::string& text,
             size_t trailing) {
  Layout(formula, builtins, width, text).write(trailing);
}

}  // namespace sheaf
