#include "engine/compile/resolve.h"

#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/builtin/registry.h"
#include "engine/compile/binder.h"
#include "engine/compile/sheet_edge.h"
#include "engine/run/evaluator.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

Expression error_of(ErrorKind kind, std::string_view message) { return {.constant = failure(kind, message)}; }

Reference made_absolute(Reference reference, Position origin) {
  const auto pin = [](Coordinate& coordinate, int own) {
    if (coordinate.is_relative()) coordinate = {Coordinate::Kind::absolute, coordinate.from(own)};
  };
  pin(reference.row1, origin.row);
  pin(reference.row2, origin.row);
  pin(reference.column1, origin.column);
  pin(reference.column2, origin.column);
  return reference;
}

class Resolver {
 public:
  Resolver(Program& program, int sheet, bool is_definition, Compiler& compiler)
      : program_(program),
        formula_(*program.formula),
        sheet_(sheet),
        is_definition_(is_definition),
        compiler_(compiler),
        scope_(compiler.scope()),
        bound_(scope_, formula_, sheet, program.code.parameters),
        slots_(bound_.bindings().size()) {}

  Expression resolve_all() {
    bodies_.push_back({&program_.code, {}});
    for (size_t i = 0; i < program_.code.parameters.size(); ++i) slots_[i] = {0, program_.code.slot_count++};
    return resolve(formula_.root());
  }

 private:
  // Where a variable lives.
  struct Slot {
    size_t body = 0;
    int index = 0;
  };
  struct Body {
    Code* code;
    std::vector<Variable> captures;  // as the enclosing body knows them
  };

  // `is_read` is false where only the place of a range matters.
  Expression resolve(const SyntaxNode& node, bool is_read = true) {
    if (node.kind == SyntaxKind::group) return resolve(formula_.child(node, 0), is_read);
    Expression expression = resolve_kind(node, is_read);
    expression.syntax = &node;
    return expression;
  }

  Expression resolve_kind(const SyntaxNode& node, bool is_read) {
    switch (node.kind) {
      case SyntaxKind::literal:
        return {.constant = formula_.literals[node.payload]};
      case SyntaxKind::reference:
        return reference(formula_, node, sheet_, is_definition_, is_read);
      case SyntaxKind::name:
        return name(node, is_read);
      case SyntaxKind::column:
        return table_column(node);
      case SyntaxKind::call:
        return call(node);
      case SyntaxKind::apply:
        return with_children({.kind = Kind::apply}, node);
      case SyntaxKind::unary:
      case SyntaxKind::binary:
        return with_children({.kind = Kind::operation, .op = node.op}, node);
      case SyntaxKind::array:
        program_.uses.may_spill = true;
        return with_children({.kind = Kind::array}, node);
      case SyntaxKind::array_row:
        return with_children({.kind = Kind::row}, node);
      default:
        return {};
    }
  }

  Expression with_children(Expression parent, const SyntaxNode& node) {
    parent.children.reserve(parent.children.size() + node.child_count);
    for (size_t i = 0; i < node.child_count; ++i) {
      const Builtin* builtin = parent.builtin;
      const bool is_place = builtin && builtin->parameters[builtin->parameter_index(i)].passing == Passing::place &&
                            !builtin->has(Trait::needs_network);
      parent.children.push_back(resolve(formula_.child(node, i), !is_place));
    }
    return parent;
  }

  std::optional<int> sheet_of(const Formula& formula, const SyntaxNode& node, int own) {
    if (node.sheet.begin == node.sheet.end) return own;
    const std::string name = formula.sheet_name(node);
    program_.uses.names.push_back(fold_case(name));
    return scope_.find_sheet(name);
  }

  static Expression unknown_sheet(const Formula& formula, const SyntaxNode& node) {
    return error_of(ErrorKind::ref, fmt::format("there is no sheet {}", formula.text(node.sheet)));
  }

  Expression reference(const Formula& formula, const SyntaxNode& node, int own_sheet, bool is_absolute, bool is_read) {
    const std::optional<int> sheet = sheet_of(formula, node, own_sheet);
    if (!sheet) return unknown_sheet(formula, node);
    const Reference& written = formula.references[node.payload];
    const SheetReference target{*sheet, is_absolute ? made_absolute(written, formula.origin) : written};
    std::vector<SheetReference>& read = program_.uses.references;
    if (is_read && (read.empty() || read.back() != target)) read.push_back(target);
    const bool is_cut = ends_at_edge(formula, written);
    if (written.is_open() || is_cut) program_.uses.sized_sheets.push_back(*sheet);
    Expression whole{.kind = Kind::reference, .reference = target};
    return is_cut ? cut_at_edge(std::move(whole)) : std::move(whole);
  }

  Expression callee(Kind kind, const Program& program) {
    program_.callees.push_back(&program);
    return {.kind = kind, .callee = &program};
  }

  Expression named_range(const NamedRange& range, bool is_read) {
    const SyntaxNode& root = range.target->root();
    if (root.kind == SyntaxKind::reference) return reference(*range.target, root, range.sheet, true, is_read);
    return callee(Kind::call, compiler_.program_of(range));
  }

  Expression name(const SyntaxNode& node, bool is_read) {
    const std::string_view text = formula_.text(node.name);
    const Meaning& meaning = bound_.meaning(node);
    if (meaning.is_variable()) return variable(meaning);
    if (!sheet_of(formula_, node, sheet_)) return unknown_sheet(formula_, node);
    program_.uses.names.push_back(fold_case(text));
    if (const NamedRange* range = meaning.range) {
      static const TableSelector data_rows;
      return range->is_table ? select(*range, data_rows) : named_range(*range, is_read);
    }
    if (meaning.function) return callee(Kind::function, compiler_.program_of(*meaning.function));
    if (const Builtin* builtin = scope_.builtins().find(text)) {
      return error_of(ErrorKind::name, fmt::format("{} is a built-in function: call it as {}", text, builtin->usage));
    }
    return unknown("name", node);
  }

  Expression table_column(const SyntaxNode& node) {
    const std::string_view text = formula_.text(node.name);
    program_.uses.names.push_back(fold_case(text));
    const NamedRange* table = bound_.meaning(node).range;
    if (!table) return unknown("table", node);
    if (!table->is_table) return error_of(ErrorKind::ref, fmt::format("{} is a range, but not a table", text));
    return select(*table, formula_.selectors[node.payload]);
  }

  Expression select(const NamedRange& table, const TableSelector& selector) {
    Expression part{.kind = Kind::select, .selector = &selector, .layout = &table.layout};
    part.children.push_back(named_range(table, false));
    return part;
  }

  Expression unknown(std::string_view what, const SyntaxNode& node) {
    const std::string_view name = formula_.text(node.name);
    constexpr int kMostAdvised = 20;  // in one formula, since each looks through all names
    const std::string advice = ++unknown_count_ <= kMostAdvised ? advice_on(node) : "";
    return error_of(ErrorKind::name, fmt::format("unknown {} {}{}{}", what, name, advice.empty() ? "" : "; ", advice));
  }

  std::string advice_on(const SyntaxNode& node) const {
    std::vector<std::string_view> variables;
    for (const Binding* binding : bound_.in_view_at(node.span.begin)) variables.push_back(binding->name);
    return scope_.advise_on(formula_.text(node.name), std::move(variables));
  }

  Expression apply(Expression lambda, const SyntaxNode& node) {
    Expression applied{.kind = Kind::apply};
    applied.children.push_back(std::move(lambda));
    return with_children(std::move(applied), node);
  }

  Expression call(const SyntaxNode& node) {
    const Meaning& meaning = bound_.meaning(node);
    // A function of this name, if one is defined later, comes before a variable that is no lambda.
    if (!meaning.is_variable() || !bound_.bindings()[meaning.binding].may_be_lambda)
      program_.uses.names.push_back(fold_case(formula_.text(node.name)));
    if (meaning.is_variable()) return apply(variable(meaning), node);
    if (const NamedFunction* function = meaning.function) {
      const size_t wanted = function->parameters.size();
      if (node.child_count == wanted) return with_children(callee(Kind::call, compiler_.program_of(*function)), node);
      return error_of(ErrorKind::na, fmt::format("{} takes {} argument{}, but got {}", function->name, wanted,
                                                 wanted == 1 ? "" : "s", node.child_count));
    }
    if (meaning.builtin) return call_builtin(*meaning.builtin, node);
    if (meaning.range) return apply(named_range(*meaning.range, true), node);
    Expression missing = unknown("function", node);
    missing.kind = Kind::unknown;
    return with_children(std::move(missing), node);
  }

  Expression call_builtin(const Builtin& builtin, const SyntaxNode& node) {
    if (!builtin.accepts(node.child_count))
      return error_of(ErrorKind::na, wrong_count_message(builtin, node.child_count));
    if (builtin.has(Trait::special_form)) return bound_.is_let(node) ? let(node) : lambda(node);
    program_.uses.calls_subtotal |= builtin.has(Trait::subtotal);
    program_.uses.is_volatile |= builtin.has(Trait::volatile_result);
    program_.uses.may_spill |= builtin.has(Trait::spills) || builtin.primitive == Primitive::array_mode;
    return with_children({.kind = Kind::builtin, .builtin = &builtin}, node);
  }

  Expression invalid_name(const SyntaxNode& call, size_t argument) const {
    const SyntaxNode& name = formula_.child(call, argument);
    const char* reason = name.kind == SyntaxKind::reference ? ": it looks like a cell" : "";
    return error_of(ErrorKind::name,
                    fmt::format("{}: argument {}, \"{}\", is not a valid name{}", to_upper(formula_.text(call.name)),
                                argument + 1, formula_.text(name.span), reason));
  }

  Expression let(const SyntaxNode& node) {
    if (node.child_count % 2 == 0)
      return error_of(ErrorKind::na, "LET takes names and values in pairs, then an expression");
    if (const auto argument = bound_.invalid_name(node)) return invalid_name(node, *argument);
    const size_t count = node.child_count / 2;
    Expression let{.kind = Kind::let, .index = bodies_.back().code->slot_count};
    bodies_.back().code->slot_count += int(count);
    for (size_t i = 0; i < count; ++i) {
      let.children.push_back(resolve(formula_.child(node, 2 * i + 1)));
      place(formula_.child(node, 2 * i), let.index + int(i));
    }
    let.children.push_back(resolve(formula_.child(node, 2 * count)));
    return let;
  }

  Expression lambda(const SyntaxNode& node) {
    if (const auto argument = bound_.invalid_name(node)) return invalid_name(node, *argument);
    Code& code = *program_.lambdas.emplace_back(std::make_unique<Code>());
    bodies_.push_back({&code, {}});
    for (size_t i = 0; i + 1 < node.child_count; ++i) {
      code.parameters.emplace_back(formula_.text(formula_.child(node, i).name));
      place(formula_.child(node, i), code.slot_count++);
    }
    Expression lambda{.kind = Kind::lambda, .code = &code};
    lambda.children.push_back(resolve(formula_.child(node, node.child_count - 1)));
    lambda.captures = std::move(bodies_.back().captures);
    code.capture_count = int(lambda.captures.size());
    bodies_.pop_back();
    return lambda;
  }

  void place(const SyntaxNode& name, int slot) { slots_[bound_.meaning(name).binding] = {bodies_.size() - 1, slot}; }

  // Each lambda between the binding and its use captures it.
  Expression variable(const Meaning& meaning) {
    const Slot slot = slots_[meaning.binding];
    Variable variable{false, slot.index};
    for (size_t body = slot.body + 1; body < bodies_.size(); ++body) {
      std::vector<Variable>& captures = bodies_[body].captures;
      const size_t index = std::find(captures.begin(), captures.end(), variable) - captures.begin();
      if (index == captures.size()) captures.push_back(variable);
      variable = {true, int(index)};
    }
    return {.kind = Kind::variable, .variable = variable};
  }

  Program& program_;
  const Formula& formula_;
  int sheet_;
  bool is_definition_;
  Compiler& compiler_;
  const Scope& scope_;
  const BoundFormula bound_;
  std::vector<Slot> slots_;  // for each of its bindings
  std::vector<Body> bodies_;
  int unknown_count_ = 0;
};

}  // namespace

Expression resolve(Program& program, int sheet, bool is_definition, Compiler& compiler) {
  return Resolver(program, sheet, is_definition, compiler).resolve_all();
}

}  // namespace sheaf
