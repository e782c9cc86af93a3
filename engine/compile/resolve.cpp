#include "engine/compile/resolve.h"

#include <fmt/core.h>

#include <unordered_map>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/builtin/registry.h"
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

bool cannot_be_lambda(const Expression& value) {
  return value.kind == Kind::constant || value.kind == Kind::reference || value.kind == Kind::operation ||
         value.kind == Kind::array;
}

class Resolver {
 public:
  Resolver(Program& program, int sheet, bool is_definition, Compiler& compiler)
      : program_(program),
        formula_(*program.formula),
        sheet_(sheet),
        is_definition_(is_definition),
        compiler_(compiler),
        scope_(compiler.scope()) {}

  Expression resolve_all() {
    open_body(program_.code);
    return resolve(formula_.root());
  }

 private:
  struct Binding {
    size_t body;
    int slot;
    bool callable;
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
      const bool is_place = builtin && builtin->parameters[builtin->parameter_index(i)].passing == Passing::place;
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
    if (written.is_open()) program_.uses.sized_sheets.push_back(*sheet);
    return {.kind = Kind::reference, .reference = target};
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
    const std::string folded = fold_case(text);
    if (const Binding* binding = node.sheet.begin == node.sheet.end ? find_binding(folded) : nullptr) {
      return variable(*binding);
    }
    const std::optional<int> sheet = sheet_of(formula_, node, sheet_);
    if (!sheet) return unknown_sheet(formula_, node);
    program_.uses.names.push_back(folded);
    if (const NamedRange* range = scope_.find_name(text, *sheet)) {
      static const TableSelector data_rows;
      return range->is_table ? select(*range, data_rows) : named_range(*range, is_read);
    }
    if (const NamedFunction* function = scope_.find_function(text)) {
      return callee(Kind::function, compiler_.program_of(*function));
    }
    if (const Builtin* builtin = scope_.builtins().find(text)) {
      return error_of(ErrorKind::name, fmt::format("{} is a built-in function: call it as {}", text, builtin->usage));
    }
    return unknown("name", text);
  }

  Expression table_column(const SyntaxNode& node) {
    const std::string_view text = formula_.text(node.name);
    program_.uses.names.push_back(fold_case(text));
    const NamedRange* table = scope_.find_name(text, sheet_);
    if (!table) return unknown("table", text);
    if (!table->is_table) return error_of(ErrorKind::ref, fmt::format("{} is a range, but not a table", text));
    return select(*table, formula_.selectors[node.payload]);
  }

  Expression select(const NamedRange& table, const TableSelector& selector) {
    Expression part{.kind = Kind::select, .selector = &selector};
    part.children.push_back(named_range(table, false));
    return part;
  }

  Expression unknown(std::string_view what, std::string_view name) {
    constexpr int kMostAdvised = 20;  // in one formula, since each looks through all names
    const std::string advice = ++unknown_count_ <= kMostAdvised ? advice_on(name) : "";
    return error_of(ErrorKind::name, fmt::format("unknown {} {}{}{}", what, name, advice.empty() ? "" : "; ", advice));
  }

  std::string advice_on(std::string_view name) const {
    std::vector<std::string_view> variables;
    for (const auto& [variable, shadowed] : bindings_) {
      if (!shadowed.empty()) variables.push_back(variable);
    }
    std::sort(variables.begin(), variables.end());
    return scope_.advise_on(name, std::move(variables));
  }

  Expression apply(Expression lambda, const SyntaxNode& node) {
    Expression applied{.kind = Kind::apply};
    applied.children.push_back(std::move(lambda));
    return with_children(std::move(applied), node);
  }

  Expression call(const SyntaxNode& node) {
    const std::string_view text = formula_.text(node.name);
    const std::string folded = fold_case(text);
    const Binding* binding = find_binding(folded);
    if (binding && binding->callable) return apply(variable(*binding), node);

    program_.uses.names.push_back(folded);
    if (const NamedFunction* function = scope_.find_function(text)) {
      const size_t wanted = function->parameters.size();
      if (node.child_count == wanted) return with_children(callee(Kind::call, compiler_.program_of(*function)), node);
      return error_of(ErrorKind::na, fmt::format("{} takes {} argument{}, but got {}", function->name, wanted,
                                                 wanted == 1 ? "" : "s", node.child_count));
    }
    if (const Builtin* builtin = scope_.builtins().find(text)) return call_builtin(*builtin, node);
    if (binding) return apply(variable(*binding), node);
    if (const NamedRange* range = scope_.find_name(text, sheet_)) return apply(named_range(*range, true), node);
    Expression missing = unknown("function", text);
    missing.kind = Kind::unknown;
    return missing;
  }

  Expression call_builtin(const Builtin& builtin, const SyntaxNode& node) {
    if (!builtin.accepts(node.child_count))
      return error_of(ErrorKind::na, wrong_count_message(builtin, node.child_count));
    if (builtin.has(Trait::special_form)) return builtin.name() == "LET" ? let(node) : lambda(node);
    program_.uses.is_volatile |= builtin.has(Trait::volatile_result);
    program_.uses.may_spill |= builtin.has(Trait::spills) || builtin.primitive == Primitive::array_mode;
    return with_children({.kind = Kind::builtin, .builtin = &builtin}, node);
  }

  // Every `stride`th child but the last must be a name.
  std::optional<Expression> check_names(const SyntaxNode& node, size_t stride) const {
    for (size_t i = 0; i + 1 < node.child_count; i += stride) {
      const SyntaxNode& name = formula_.child(node, i);
      if (name.kind == SyntaxKind::name && name.sheet.begin == name.sheet.end) continue;
      const char* reason = name.kind == SyntaxKind::reference ? ": it looks like a cell" : "";
      return error_of(ErrorKind::name,
                      fmt::format("{}: argument {}, \"{}\", is not a valid name{}", to_upper(formula_.text(node.name)),
                                  i + 1, formula_.text(name.span), reason));
    }
    return std::nullopt;
  }

  Expression let(const SyntaxNode& node) {
    if (node.child_count % 2 == 0)
      return error_of(ErrorKind::na, "LET takes names and values in pairs, then an expression");
    if (std::optional<Expression> refusal = check_names(node, 2)) return std::move(*refusal);
    const size_t count = node.child_count / 2;
    const auto name_at = [&](size_t i) { return formula_.text(formula_.child(node, 2 * i).name); };
    Expression let{.kind = Kind::let, .index = bodies_.back().code->slot_count};
    bodies_.back().code->slot_count += int(count);
    for (size_t i = 0; i < count; ++i) {
      let.children.push_back(resolve(formula_.child(node, 2 * i + 1)));
      bind(name_at(i), let.index + int(i), !cannot_be_lambda(let.children.back()));
    }
    let.children.push_back(resolve(formula_.child(node, 2 * count)));
    for (size_t i = 0; i < count; ++i) unbind(name_at(i));
    return let;
  }

  Expression lambda(const SyntaxNode& node) {
    if (std::optional<Expression> refusal = check_names(node, 1)) return std::move(*refusal);
    Code& code = *program_.lambdas.emplace_back(std::make_unique<Code>());
    for (size_t i = 0; i + 1 < node.child_count; ++i) {
      code.parameters.emplace_back(formula_.text(formula_.child(node, i).name));
    }
    Expression lambda{.kind = Kind::lambda, .code = &code};
    open_body(code);
    lambda.children.push_back(resolve(formula_.child(node, node.child_count - 1)));
    for (const std::string& parameter : code.parameters) unbind(parameter);
    lambda.captures = std::move(bodies_.back().captures);
    bodies_.pop_back();
    return lambda;
  }

  void open_body(Code& code) {
    bodies_.push_back({&code, {}});
    for (const std::string& parameter : code.parameters) bind(parameter, code.slot_count++, true);
  }

  void bind(std::string_view name, int slot, bool callable) {
    bindings_[fold_case(name)].push_back({bodies_.size() - 1, slot, callable});
  }
  void unbind(std::string_view name) { bindings_[fold_case(name)].pop_back(); }

  const Binding* find_binding(const std::string& folded) const {
    const auto found = bindings_.find(folded);
    return found == bindings_.end() || found->second.empty() ? nullptr : &found->second.back();
  }

  // Each lambda between the binding and its use captures it.
  Expression variable(const Binding& binding) {
    Variable variable{false, binding.slot};
    for (size_t body = binding.body + 1; body < bodies_.size(); ++body) {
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
  std::vector<Body> bodies_;
  std::unordered_map<std::string, std::vector<Binding>> bindings_;  // the innermost last
  int unknown_count_ = 0;
};

}  // namespace

Expression resolve(Program& program, int sheet, bool is_definition, Compiler& compiler) {
  return Resolver(program, sheet, is_definition, compiler).resolve_all();
}

}  // namespace sheaf
