#include "engine/tools/source/shapes.h"

#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/syntax/printer.h"
#include "engine/tools/debug/preview.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// Of the walk through one formula and all that it calls. Past either, nothing more is found.
constexpr int kDeepest = 1'000;
constexpr int64_t kMostVisits = 2'000'000;

// One that only sums up, or keeps one row, is as often called for one value.
bool query_gives_rows(const std::string& query) {
  const auto has = [&](std::string_view words) { return query.find(words) != std::string::npos; };
  return has("group by") || (!has("(") && !has("limit"));
}

}  // namespace

// One pass over one formula.
class ShapeChecker::Walk {
 public:
  using Kind = Shape::Kind;

  struct Mode {
    bool array = false;
    bool intersects = false;  // a range may be meant to give the cell in the formula's own row
  };

  Walk(ShapeChecker& checker, const BoundFormula& bound, const Shapes& arguments, std::optional<Range> cells)
      : checker_(checker), bound_(bound), formula_(bound.formula()), cells_(cells), shapes_(arguments) {
    shapes_.resize(bound.bindings().size());
  }

  Shape visit(const SyntaxNode& node, Mode mode) {
    if (checker_.depth_ >= kDeepest || --checker_.visits_left_ < 0) return {};
    ++checker_.depth_;
    const Shape shape = shape_of(node, mode);
    --checker_.depth_;
    return shape;
  }

 private:
  const SyntaxNode& child(const SyntaxNode& node, size_t index) const { return formula_.child(node, index); }

  static bool are_certain(const Shapes& shapes) {
    return std::all_of(shapes.begin(), shapes.end(), [](const Shape& shape) { return shape.is_certain; });
  }

  Shape shape_of(const SyntaxNode& node, Mode mode) {
    switch (node.kind) {
      case SyntaxKind::reference: {
        const Reference& written = formula_.references[node.payload];
        const bool moves = written.row2.is_relative() && written.column2.is_relative();
        const bool is_lined = !cells_ || (!cells_->is_cell() && !moves);
        return reference(bound_, node, cells_, is_lined ? Kind::lined_range : Kind::range);
      }
      case SyntaxKind::name:
        return name(node, mode);
      case SyntaxKind::column:
        return {formula_.selectors[node.payload].rows == TableSelector::Rows::this_row ? Kind::single
                                                                                       : Kind::lined_range};
      case SyntaxKind::group:
        return visit(child(node, 0), mode);
      case SyntaxKind::call:
        return call(node, mode);
      case SyntaxKind::apply:
        return apply(child(node, 0), arguments_of(node, 1, mode), mode);
      case SyntaxKind::unary:
      case SyntaxKind::binary:
        return operation(node, mode);
      default: {
        const Shapes parts = arguments_of(node, 0, {mode.array});
        if (parts.size() > 1 || (!parts.empty() && parts[0].kind != Kind::single)) return {Kind::array};
        return {.is_certain = are_certain(parts)};
      }
    }
  }

  Shape reference(const BoundFormula& bound, const SyntaxNode& node, std::optional<Range> cells, Kind if_many) const {
    const std::optional<Range> covered = range_of(checker_.workbook_, bound, node, cells);
    if (!covered) return {};
    const bool is_cell = bound.formula().references[node.payload].is_cell || covered->is_cell();
    return {is_cell ? Kind::single : if_many, *covered, is_cell};
  }

  Shape name(const SyntaxNode& node, Mode mode) {
    const Meaning& meaning = bound_.meaning(node);
    if (meaning.is_variable()) {
      const SyntaxNode* value = bound_.bindings()[meaning.binding].value;
      if (value && bound_.is_lambda(*value) && passed_.emplace(value, mode.array).second) apply(*value, {}, mode);
      return shapes_[meaning.binding];
    }
    if (!meaning.range) return {};
    const Formula& target = *meaning.range->target;
    if (target.root().kind != SyntaxKind::reference) return {};
    return reference(BoundFormula(checker_.workbook_.scope(), target, meaning.range->sheet), target.root(), {},
                     Kind::lined_range);
  }

  Shapes arguments_of(const SyntaxNode& node, size_t first, Mode mode) {
    Shapes shapes;
    for (size_t i = first; i < node.child_count; ++i) shapes.push_back(visit(child(node, i), mode));
    return shapes;
  }

  // For an operand that is taken one value at a time: whether the result has several.
  bool spreads(const SyntaxNode& operand, Shape shape, std::string_view taker, Mode mode) const {
    if (shape.kind == Kind::single) return false;
    if (mode.array) return true;
    if (shape.kind == Kind::lined_range && mode.intersects) return false;
    checker_.report_(formula_, operand,
                     fmt::format("{} is {}, but without ARRAYFORMULA, {} takes {}", brief(formula_, operand),
                                 shape.kind == Kind::array ? "an array" : "a range", taker,
                                 shape.kind == Kind::array ? "only its first element" : "one cell of it at most"));
    return false;
  }

  Shape operation(const SyntaxNode& node, Mode mode) {
    const Shapes operands = arguments_of(node, 0, mode);
    if (node.op == Operator::span) return {Kind::range};
    bool is_array = false;
    for (size_t i = 0; i < operands.size(); ++i)
      is_array |= spreads(child(node, i), operands[i], operator_symbol(node.op), mode);
    Shape result{.kind = is_array ? Kind::array : Kind::single, .is_certain = are_certain(operands)};
    for (const Shape& operand : operands) {
      if (operator_symbol(node.op) == "&" && !result.has_source()) result.source = operand.source;
    }
    return result;
  }

  // Follows a call of a LAMBDA that is written here, or of a named function.
  Shape apply(const SyntaxNode& written, const Shapes& arguments, Mode mode) {
    const SyntaxNode& callee = without_parentheses(formula_, written);
    if (!bound_.is_lambda(callee) || callee.child_count == 0) {
      visit(callee, mode);
      const NamedFunction* function = callee.kind == SyntaxKind::name ? bound_.meaning(callee).function : nullptr;
      return function ? checker_.call(*function, arguments, mode.array, mode.intersects) : Shape();
    }
    for (size_t i = 0; i + 1 < callee.child_count; ++i)
      assign(child(callee, i), i < arguments.size() ? arguments[i] : Shape());
    return visit(child(callee, callee.child_count - 1), mode);
  }

  void assign(const SyntaxNode& name, Shape shape) {
    if (name.kind == SyntaxKind::name && bound_.meaning(name).is_variable())
      shapes_[bound_.meaning(name).binding] = shape;
  }

  Shape call(const SyntaxNode& node, Mode mode) {
    const Meaning& meaning = bound_.meaning(node);
    if (meaning.builtin)
      return meaning.builtin->accepts(node.child_count) ? builtin(*meaning.builtin, node, mode) : Shape();
    const Shapes arguments = arguments_of(node, 0, mode);
    if (meaning.function) return checker_.call(*meaning.function, arguments, mode.array, mode.intersects);
    const SyntaxNode* value = meaning.is_variable() ? bound_.bindings()[meaning.binding].value : nullptr;
    return value && bound_.is_lambda(*value) ? apply(*value, arguments, mode) : Shape();
  }

  Shape builtin(const Builtin& builtin, const SyntaxNode& node, Mode mode) {
    if (bound_.is_lambda(node)) return {};  // its body is followed where it is called, in that place's mode
    if (bound_.is_let(node)) {
      for (size_t i = 0; i + 2 < node.child_count; i += 2) assign(child(node, i), visit(child(node, i + 1), mode));
      return visit(child(node, node.child_count - 1), mode);
    }
    if (builtin.primitive == Primitive::array_mode) return visit(child(node, 0), {true});

    Shape result;
    Shapes arguments;
    for (size_t i = 0; i < node.child_count; ++i) {
      const SyntaxNode& argument = child(node, i);
      const Passing passing = builtin.parameters[builtin.parameter_index(i)].passing;
      const bool is_tested = i == 0 && builtin.shape == ResultShape::unless_error;
      const bool is_whole = passing != Passing::scalar && passing != Passing::single && passing != Passing::lazy;
      const Mode inner{mode.array || builtin.has(Trait::array_arguments), mode.intersects && (is_tested || !is_whole)};
      if (builtin.has(Trait::loop) && i + 1 == node.child_count) {
        result.kind = loop(builtin, argument, arguments, inner);
        break;
      }
      const Shape shape = arguments.emplace_back(visit(argument, inner));
      // One element tells whether FILTER or SPLIT has failed.
      if (shape.kind == Kind::array && !inner.array && builtin.shape == ResultShape::error_test) continue;
      if (passing == Passing::scalar && spreads(argument, shape, builtin.name(), inner)) result.kind = Kind::array;
      const bool is_branch = passing == Passing::lazy && builtin.primitive == Primitive::branch;
      if (is_branch || is_tested) result.kind = std::max(result.kind, shape.kind);
      const bool is_condition = builtin.primitive == Primitive::branch && !is_branch;
      if (builtin.has(Trait::passes_text) && !is_condition && !result.has_source()) result.source = shape.source;
    }
    if (builtin.shape == ResultShape::pieces && arguments[0].has_source() &&
        text_at(node, 1).value_or(",").find(',') != std::string::npos)
      checker_.split_.insert(arguments[0].source);
    result.kind = std::max(result.kind, kind_of_result(builtin, node, arguments));
    result.is_certain = result.kind == Kind::single && is_certain(builtin, arguments);
    return result;
  }

  // Whether a result that is taken for a single value is sure to be one.
  static bool is_certain(const Builtin& builtin, const Shapes& arguments) {
    if (builtin.shape == ResultShape::sized || builtin.shape == ResultShape::rearranged ||
        builtin.shape == ResultShape::stacked)
      return true;
    if (builtin.primitive == Primitive::sum) return true;
    if (builtin.shape != ResultShape::single || builtin.has(Trait::spills)) return false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Passing passing = builtin.passing_of(i);
      const bool is_folded = passing == Passing::numbers || passing == Passing::numbers_a;
      if (!is_folded && (passing != Passing::scalar || !arguments[i].is_certain)) return false;
    }
    // A function of one text may still give a range, as INDIRECT does.
    return builtin.kernel || (!arguments.empty() && builtin.passing_of(0) != Passing::scalar);
  }

  // Follows the lambda of a helper such as MAP. Of these, only REDUCE gives just what its lambda does.
  Kind loop(const Builtin& helper, const SyntaxNode& lambda, Shapes elements, Mode mode) {
    for (Shape& element : elements) element = {Kind::single, element.source};
    return apply(lambda, elements, mode).kind == Kind::array && helper.shape == ResultShape::accumulated ? Kind::array
                                                                                                         : Kind::single;
  }

  // An argument's value, if it is written as a literal.
  const Value* literal_at(const SyntaxNode& call, size_t i) const {
    return i < call.child_count && child(call, i).kind == SyntaxKind::literal
               ? &formula_.literals[child(call, i).payload]
               : nullptr;
  }
  std::optional<std::string> text_at(const SyntaxNode& call, size_t i) const {
    const Value* literal = literal_at(call, i);
    return literal && literal->is_text() ? std::optional(to_lower(literal->text())) : std::nullopt;
  }
  std::optional<double> number_at(const SyntaxNode& call, size_t i, double if_omitted) const {
    if (i >= call.child_count || child(call, i).kind == SyntaxKind::omitted) return if_omitted;
    const Value* literal = literal_at(call, i);
    return literal && literal->is_number() ? std::optional(literal->number()) : std::nullopt;
  }

  // What a built-in gives by its own nature, as far as its arguments tell.
  Kind kind_of_result(const Builtin& builtin, const SyntaxNode& call, const Shapes& arguments) const {
    const auto size_at = [&](size_t i) {
      const bool is_range =
          i < arguments.size() && arguments[i].kind != Kind::array && arguments[i].kind != Kind::single;
      return is_range && arguments[i].has_source() ? arguments[i].source.size() : Size{1, 1};
    };
    const auto is_several = [&](size_t i, double if_omitted = 1) { return number_at(call, i, if_omitted) != 1; };
    const bool is_tall = size_at(0).rows > 1;
    const bool is_wide = size_at(0).columns > 1;
    const auto array_if = [](bool has_several) { return has_several ? Kind::array : Kind::single; };
    switch (builtin.shape) {
      case ResultShape::array:
      case ResultShape::pieces:
        return Kind::array;
      case ResultShape::rearranged:  // a loop's array stands last, before its lambda
        return array_if(arguments.empty() ||
                        !(builtin.has(Trait::loop) ? arguments.back() : arguments.front()).is_certain);
      case ResultShape::stacked:
        return array_if(arguments.size() > 1 || !are_certain(arguments));
      case ResultShape::sized:
        return array_if(is_several(0) || is_several(1));
      case ResultShape::cropped:
        return array_if(arguments[0].kind != Kind::single && (is_several(1) || is_several(2)));
      case ResultShape::indexed: {
        const bool takes_column = is_tall && number_at(call, 1, 0) == 0 && (is_wide || call.child_count != 2);
        const bool takes_row = is_wide && number_at(call, 2, 0) == 0 && (is_tall || call.child_count != 2);
        return takes_column || takes_row ? Kind::lined_range : Kind::single;
      }
      case ResultShape::moved:
        return is_several(3, size_at(0).rows) || is_several(4, size_at(0).columns) ? Kind::range : Kind::single;
      case ResultShape::chosen_columns:
        return array_if(is_tall || call.child_count > 2);
      case ResultShape::chosen_rows:
        return array_if(is_wide || call.child_count > 2);
      case ResultShape::product:
        return array_if(is_tall || size_at(1).columns > 1);
      case ResultShape::top_rows:
        return array_if(!arguments[0].is_certain && (is_wide || is_several(1)));
      case ResultShape::queried:
        return array_if(query_gives_rows(text_at(call, 1).value_or("(")));
      default:
        return Kind::single;
    }
  }

  ShapeChecker& checker_;
  const BoundFormula& bound_;
  const Formula& formula_;
  std::optional<Range> cells_;  // that hold the formula
  Shapes shapes_;               // of the bindings
  // Lambdas that were followed, by mode, where they were handed on.
  std::set<std::pair<const SyntaxNode*, bool>> passed_;
};

ShapeChecker::Shape ShapeChecker::call(const NamedFunction& function, const Shapes& arguments, bool array_mode,
                                       bool intersects) {
  if (arguments.size() != function.parameters.size()) return {};
  size_t key = boost::hash_value(std::tuple(&function, array_mode, intersects));
  for (const auto& [kind, cells, is_certain] : arguments) {
    for (const int part :
         {int(kind) * 2 + int(is_certain), cells.sheet, cells.top, cells.left, cells.bottom, cells.right})
      boost::hash_combine(key, part);
  }
  if (const auto [known, is_new] = results_.try_emplace(key); !is_new) return known->second;

  const auto [kept, is_first] = bodies_.try_emplace(&function);
  std::optional<BoundFormula> passing;
  if (!is_first && !kept->second) kept->second = std::make_unique<BoundFormula>(workbook_.scope(), function);
  const BoundFormula& body = is_first ? passing.emplace(workbook_.scope(), function) : *kept->second;
  const Shape result = Walk(*this, body, arguments, {}).visit(function.body->root(), {array_mode, intersects});
  return results_[key] = result;
}

void ShapeChecker::check(const BoundFormula& bound, std::optional<Range> cells, bool array_mode) {
  visits_left_ = kMostVisits;
  const Shape result = Walk(*this, bound, {}, cells).visit(bound.formula().root(), {array_mode, cells.has_value()});
  if (cells && result.has_source()) copies_.emplace_back(*cells, result.source);
}

void ShapeChecker::check_if_uncalled(const NamedFunction& function) {
  visits_left_ = kMostVisits;
  if (!bodies_.contains(&function)) call(function, Shapes(function.parameters.size()), false, true);
}

bool ShapeChecker::is_split(Cell cell) {
  const auto is_indexed = [&](const Range& cells) {
    bool found = false;
    split_index_.for_each_overlapping(cells, [&](bool /*item*/) { found = true; });
    return found;
  };
  if (split_entries_.empty() && !split_.empty()) {
    for (const Range& cells : split_) split_entries_.push_back(split_index_.insert(cells, true));
    std::erase_if(copies_, [&](const auto& copy) { return !is_indexed(copy.first); });
    for (const auto& copy : copies_) split_entries_.push_back(split_index_.insert(copy.second, true));
  }
  return is_indexed(Range::of(cell));
}

}  // namespace sheaf
