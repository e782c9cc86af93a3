// The third step from Excel's formulas to Sheets': when an array is calculated element by element, and how much of it
// a cell shows.
//
// An ordinary formula in Excel is much like one in Sheets, but it never spills, and an array constant is taken whole
// where Sheets would take its first element. Excel also repeats every function over an array, SUMIFS and INDEX too.
#include <fmt/format.h>

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/binder.h"
#include "engine/formats/xlsx/excel/excel.h"
#include "engine/formats/xlsx/formulas.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
using Kind = Evaluation::Kind;
constexpr int kDeepestNames = 3;

// The later ones win where two meet.
enum class Shape : uint8_t { single, unknown, range, array };

// Those of Excel's functions that calculate their arguments as arrays in any formula, where Sheets' do not.
bool calculates_arrays_in_excel(const Builtin& builtin) {
  static constexpr string_view kFunctions[] = {"CHITEST", "CORREL",    "COVAR",    "FORECAST", "FREQUENCY", "FTEST",
                                               "GROWTH",  "INTERCEPT", "LINEST",   "LOGEST",   "MDETERM",   "MINVERSE",
                                               "MMULT",   "MODE",      "PEARSON",  "PROB",     "RSQ",       "SLOPE",
                                               "STEYX",   "SUMX2MY2",  "SUMX2PY2", "SUMXMY2",  "TREND",     "TTEST"};
  return std::ranges::find(kFunctions, builtin.name()) != std::end(kFunctions);
}

// Whether Sheets takes one value for that argument even in array mode, as it does for each criterion of SUMIFS.
bool is_never_repeated(const Builtin& builtin, size_t argument) {
  const Passing passing = builtin.passing_of(argument);
  return passing == Passing::single || (passing == Passing::raw && builtin.group > 1);
}

// What Excel makes of each node of a formula.
class Shapes {
 public:
  Shapes(const Workbook& workbook, const BoundFormula& bound, bool is_array_formula, int depth = 0)
      : workbook_(workbook),
        bound_(bound),
        formula_(bound.formula()),
        depth_(depth),
        in_array_mode_(formula_.nodes.size(), is_array_formula),
        in_sheets_array_mode_(formula_.nodes.size()) {
    for (auto node = formula_.nodes.rbegin(); node != formula_.nodes.rend(); ++node) {
      const Builtin* builtin = builtin_of(*node);
      if (builtin && builtin->has(Trait::array_arguments)) in_sheets_array_mode_[index_of(*node)] = true;
      for (size_t i = 0; i < node->child_count; ++i) {
        in_sheets_array_mode_[index_of(formula_.child(*node, i))] = in_sheets_array_mode(*node);
        const bool switches = builtin && (builtin->has(Trait::array_arguments) || calculates_arrays_in_excel(*builtin));
        in_array_mode_[index_of(formula_.child(*node, i))] =
            in_array_mode(*node) || (switches && !is_never_repeated(*builtin, i));
      }
    }
    for (const SyntaxNode& node : formula_.nodes) shapes_.push_back(find(node));
  }

  Shape of(const SyntaxNode& node) const { return shapes_[index_of(node)]; }
  bool in_array_mode(const SyntaxNode& node) const { return in_array_mode_[index_of(node)]; }
  // Whether Sheets would repeat the node over arrays even without ARRAYFORMULA around the formula.
  bool in_sheets_array_mode(const SyntaxNode& node) const { return in_sheets_array_mode_[index_of(node)]; }

  const Builtin* builtin_of(const SyntaxNode& node) const {
    const Builtin* builtin = node.kind == SyntaxKind::call ? bound_.meaning(node).builtin : nullptr;
    return builtin && builtin->accepts(node.child_count) ? builtin : nullptr;
  }

  // Whether Excel takes that operand or argument one value at a time.
  bool takes_one(const SyntaxNode& node, size_t i) const {
    const Builtin* builtin = builtin_of(node);
    if (!builtin)
      return node.kind == SyntaxKind::unary || (node.kind == SyntaxKind::binary && node.op != Operator::span);
    const Passing passing = builtin->passing_of(i);
    const bool is_test = passing == Passing::lazy && builtin->primitive == Primitive::first_true && i % 2 == 0;
    return passing == Passing::scalar || is_never_repeated(*builtin, i) || is_test ||
           (i == 0 && builtin->shape == ResultShape::unless_error);
  }

  // Whether Excel repeats the node for each element of that operand.
  bool repeats_over(const SyntaxNode& node, size_t i) const {
    const SyntaxNode& child = formula_.child(node, i);
    const Builtin* builtin = builtin_of(node);
    if (builtin && is_never_repeated(*builtin, i) && (builtin->has(Trait::spills) || builtin->has(Trait::loop)))
      return false;
    // Outside an array formula, INDEX takes the first element of an array of positions.
    if (builtin && builtin->shape == ResultShape::indexed && !in_array_mode(node)) return false;
    return takes_one(node, i) && (of(child) == Shape::array || (of(child) == Shape::range && in_array_mode(child)));
  }

  // As ROW(A1:A9) does.
  bool numbers_range(const SyntaxNode& node) const {
    const Builtin* builtin = builtin_of(node);
    return builtin && builtin->required == 0 && node.child_count == 1 && builtin->passing_of(0) == Passing::place &&
           of(formula_.child(node, 0)) == Shape::range;
  }

 private:
  size_t index_of(const SyntaxNode& node) const { return size_t(&node - formula_.nodes.data()); }

  Shape find(const SyntaxNode& node) const {
    switch (node.kind) {
      case SyntaxKind::reference:
        return formula_.references[node.payload].is_cell ? Shape::single : Shape::range;
      case SyntaxKind::column: {
        const TableSelector& selector = formula_.selectors[node.payload];
        using enum TableSelector::Rows;
        const bool is_one_row = selector.rows == this_row || selector.rows == headers || selector.rows == totals;
        return is_one_row && !selector.first_column.empty() && selector.first_column == selector.last_column
                   ? Shape::single
                   : Shape::range;
      }
      case SyntaxKind::name:
        return of_name(bound_.meaning(node));
      case SyntaxKind::array:
        return Shape::array;
      case SyntaxKind::group:
        return of(formula_.child(node, 0));
      case SyntaxKind::binary:
        return node.op == Operator::span ? Shape::range : of_elements(node);
      case SyntaxKind::unary:
        return of_elements(node);
      case SyntaxKind::call:
        return builtin_of(node) ? of_call(node, *builtin_of(node)) : Shape::unknown;
      default:
        return node.kind == SyntaxKind::apply ? Shape::unknown : Shape::single;
    }
  }

  Shape of_name(const Meaning& meaning) const {
    if (meaning.is_variable()) {
      const SyntaxNode* value = bound_.bindings()[meaning.binding].value;
      return value && index_of(*value) < shapes_.size() ? of(*value) : Shape::unknown;
    }
    if (!meaning.range || depth_ == kDeepestNames || ++names_followed_ > kMostNames) return Shape::unknown;
    const BoundFormula target(workbook_.scope(), *meaning.range);
    return Shapes(workbook_, target, true, depth_ + 1).of(target.formula().root());
  }

  Shape of_elements(const SyntaxNode& node) const {
    Shape shape = Shape::single;
    for (size_t i = 0; i < node.child_count; ++i) {
      if (repeats_over(node, i)) return Shape::array;
      if (takes_one(node, i) && of(formula_.child(node, i)) == Shape::unknown) shape = Shape::unknown;
    }
    return shape;
  }

  Shape of_call(const SyntaxNode& node, const Builtin& builtin) const {
    const size_t count = node.child_count;
    const auto text = [&](size_t i) { return i < count ? formula_.text(formula_.child(node, i).span) : ""; };
    const Shape first = count > 0 ? of(formula_.child(node, 0)) : Shape::single;
    if (builtin.has(Trait::spills) || builtin.has(Trait::loop))
      return builtin.shape == ResultShape::accumulated ? Shape::unknown : Shape::array;
    if (bound_.is_let(node) || builtin.primitive == Primitive::array_mode) return of(formula_.child(node, count - 1));
    Shape shape = of_elements(node);
    if (builtin.shape == ResultShape::indexed) {
      const auto is_whole = [&](size_t i) { return text(i).empty() || text(i) == "0"; };
      const bool is_line = count > 2 ? is_whole(1) || is_whole(2) : is_whole(1);
      return std::max(shape, is_line ? first : Shape::single);
    }
    if (builtin.shape == ResultShape::moved) {
      const auto is_one = [&](size_t i) { return text(i) == "1" || (text(i).empty() && first == Shape::single); };
      return is_one(3) && is_one(4) ? Shape::single : Shape::range;
    }
    if (numbers_range(node)) return in_array_mode(node) ? Shape::array : Shape::single;
    // A choice gives whichever branch it takes.
    for (size_t i = 0; i < count; ++i)
      if (builtin.passing_of(i) == Passing::lazy && !takes_one(node, i) && !bound_.is_lambda(node))
        shape = std::max(shape, of(formula_.child(node, i)));
    return shape;
  }

  static constexpr int kMostNames = 30;

  const Workbook& workbook_;
  const BoundFormula& bound_;
  const Formula& formula_;
  int depth_;
  mutable int names_followed_ = 0;
  std::vector<bool> in_array_mode_;
  std::vector<bool> in_sheets_array_mode_;
  std::vector<Shape> shapes_;
};

class ArrayTranslator {
 public:
  ArrayTranslator(const Formula& formula, const Workbook& workbook, int sheet, Evaluation evaluation)
      : formula_(formula),
        bound_(workbook.scope(), formula, sheet),
        evaluation_(evaluation),
        is_ordinary_(evaluation.kind == Kind::ordinary || evaluation.kind == Kind::unsaved),
        shapes_(workbook, bound_, !is_ordinary_) {}

  std::string run() {
    // Array mode is switched on for the whole formula, so each range that Excel intersects must then say so.
    for (const SyntaxNode& node : formula_.nodes)
      for (size_t i = 0; i < node.child_count; ++i)
        needs_array_mode_ |= is_ordinary_ && shapes_.repeats_over(node, i) && !shapes_.in_sheets_array_mode(node);
    std::string text = rewrite_nodes(formula_, [this](const SyntaxNode& node, std::vector<std::string>& children) {
      return rewrite(node, children);
    });
    const SyntaxNode& root = formula_.root();
    if (bound_.is_lambda(root)) return text;
    const bool is_wrapped = shapes_.builtin_of(root) && shapes_.builtin_of(root)->primitive == Primitive::array_mode;
    const auto [rows, columns] = evaluation_.size;
    // A smaller result is stretched or padded with #N/A, just as IF does with its branches.
    if (evaluation_.kind == Kind::classic_array && evaluation_.size.count() > 1)
      return fmt::format("ARRAY_CONSTRAIN(ARRAYFORMULA(IF(SEQUENCE({0}, {1}), {2})), {0}, {1})", rows, columns, text);
    const bool is_in_cell = evaluation_.kind != Kind::definition;
    if (is_ordinary_ ? needs_array_mode_ : !is_wrapped && feels_array_mode(bound_, root, is_in_cell))
      text = "ARRAYFORMULA(" + text + ')';
    if (evaluation_.kind == Kind::classic_array && !is_fold(root))
      return fmt::format("ARRAY_CONSTRAIN({}, 1, 1)", text);
    const bool is_many = shapes_.of(root) >= Shape::range && root.kind != SyntaxKind::reference;
    return evaluation_.kind == Kind::ordinary && is_many ? "SINGLE(" + text + ')' : text;
  }

 private:
  // As SUM is, which gives one value whatever it is given.
  bool is_fold(const SyntaxNode& node) const {
    const Builtin* builtin = shapes_.builtin_of(node);
    const auto takes_whole = [](const Parameter& one) {
      return one.passing == Passing::numbers || one.passing == Passing::table;
    };
    return builtin && shapes_.of(node) == Shape::single && std::ranges::all_of(builtin->parameters, takes_whole);
  }

  static bool takes_text(const Builtin& builtin, size_t argument) {
    const Parameter& parameter = builtin.parameters[builtin.parameter_index(argument)];
    return parameter.passing == Passing::scalar && parameter.ready == Type::text && !parameter.keeps_blank;
  }

  // What works on text gives text, or a whole number without a format.
  bool may_be_formatted(const SyntaxNode& operand) const {
    const SyntaxNode& node = without_parentheses(formula_, operand);
    const Builtin* builtin = shapes_.builtin_of(node);
    for (size_t i = 0; builtin && i < node.child_count; ++i)
      if (takes_text(*builtin, i)) return false;
    return node.kind != SyntaxKind::literal && node.kind != SyntaxKind::omitted && node.kind != SyntaxKind::array &&
           !(node.kind == SyntaxKind::binary && node.op == Operator::concat);
  }

  // Where text is wanted, Sheets takes a number as its cell shows it, and Excel takes its plain digits, as & does.
  static std::string joined_to_nothing(const SyntaxNode& node, const std::string& text) {
    return (node.kind == SyntaxKind::binary ? '(' + text + ')' : text) + R"(&"")";
  }

  std::optional<std::string> rewrite(const SyntaxNode& node, std::vector<std::string>& children) const {
    const Builtin* builtin = shapes_.builtin_of(node);
    std::vector<size_t> unlifted;  // the arguments that Sheets would not repeat the call for
    for (size_t i = 0; i < children.size(); ++i) {
      const SyntaxNode& child = formula_.child(node, i);
      const bool is_single = builtin && is_never_repeated(*builtin, i);
      // Sheets would take the whole range for IFERROR, and its first cell for INDEX.
      const bool takes_range_whole =
          needs_array_mode_ ||
          (builtin && (builtin->shape == ResultShape::unless_error || builtin->has(Trait::array_arguments)));
      if (takes_range_whole && shapes_.takes_one(node, i) && shapes_.of(child) == Shape::range &&
          !shapes_.in_array_mode(child))
        children[i] = "SINGLE(" + children[i] + ')';
      const bool may_be_many = shapes_.of(child) == Shape::unknown && shapes_.in_array_mode(child) && builtin &&
                               builtin->group > 1 && !builtin->has(Trait::spills);
      if (builtin && takes_text(*builtin, i) && may_be_formatted(child))
        children[i] = joined_to_nothing(child, children[i]);
      if (is_single && (shapes_.repeats_over(node, i) || may_be_many)) unlifted.push_back(i);
    }
    if (needs_array_mode_ && !shapes_.in_array_mode(node) && shapes_.numbers_range(node))
      return "SINGLE(" + with_children(formula_, node, children) + ')';
    // The body of a named LAMBDA is calculated as an array wherever it is called.
    if (&node == &formula_.root() && bound_.is_lambda(node) && !children.empty() &&
        feels_array_mode(bound_, formula_.child(node, children.size() - 1), false))
      children.back() = "ARRAYFORMULA(" + children.back() + ')';
    if (unlifted.empty()) return {};
    return mapped(node, *builtin, children, unlifted);
  }

  std::string mapped(const SyntaxNode& node, const Builtin& builtin, std::vector<std::string>& children,
                     const std::vector<size_t>& arguments) const {
    if (builtin.shape == ResultShape::moved || builtin.passing_of(0) == Passing::single)
      throw Untranslatable{fmt::format("an array of references from {}", builtin.name())};
    std::string bindings, arrays, parameters, all;
    for (const size_t i : arguments) all += fmt::format("ISERROR(values_{}) + ", i + 1);
    for (const size_t i : arguments) {
      bindings += fmt::format("values_{}, {}, ", i + 1, children[i]);
      // MAP needs arrays of one size, and IF stretches a row against a column.
      arrays += arguments.size() == 1 ? children[i] + ", " : fmt::format("IF({}1, values_{}), ", all, i + 1);
      children[i] = fmt::format("value_{}", i + 1);
      parameters += children[i] + ", ";
    }
    std::string call = with_children(formula_, node, children);
    if (builtin.group == 0) call = fmt::format("INDEX({}, 1, 1)", call);
    const std::string map = fmt::format("MAP({}LAMBDA({}{}))", arrays, parameters, call);
    if (arguments.size() > 1) return fmt::format("ARRAYFORMULA(LET({}{}))", bindings, map);
    return builtin.has(Trait::array_arguments) ? "ARRAYFORMULA(" + map + ')' : map;
  }

  const Formula& formula_;
  const BoundFormula bound_;
  const Evaluation evaluation_;
  const bool is_ordinary_;
  const Shapes shapes_;
  bool needs_array_mode_ = false;
};

}  // namespace

std::string translate_arrays(const Formula& formula, const Workbook& workbook, int sheet, Evaluation evaluation) {
  return ArrayTranslator(formula, workbook, sheet, evaluation).run();
}

}  // namespace sheaf::xlsx
