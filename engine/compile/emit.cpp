#include "engine/compile/emit.h"

#include "engine/builtin/primitive.h"
#include "engine/compile/invariants.h"
#include "engine/compile/keys.h"
#include "engine/compile/specialize/specializer.h"
#include "engine/run/elementwise.h"
#include "engine/run/nodes.h"
#include "engine/run/reference_nodes.h"
#include "engine/run/watch_nodes.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

// As Sheets counts: 1 for each expression, and 1 more for each argument that is handed over unevaluated.
int steps_of(const Expression& e) {
  if (e.kind == Kind::let || e.kind == Kind::lambda) return 1 + int(e.syntax->child_count);
  int steps = 1;
  for (size_t i = 0; e.kind == Kind::builtin && i < e.children.size(); ++i) {
    steps += e.builtin->passing_of(i) == Passing::lazy;
  }
  return steps;
}

void add_what_is_read(const Expression& e, EmittedMemo& emitted) {
  std::vector<SheetReference>& references = emitted.memo->references;
  constexpr size_t kTooMany = 64;
  if (e.kind == Kind::reference && references.size() < kTooMany &&
      std::ranges::find(references, e.reference) == references.end()) {
    references.push_back(e.reference);
  }
  if (e.callee) emitted.callees.push_back(e.callee);
  for (const Expression& child : e.children) add_what_is_read(child, emitted);
}

void add_moving_cells(const Expression& e, std::vector<SheetReference>& cells) {
  if (e.kind == Kind::reference && e.analysis.reads_row && std::ranges::count(cells, e.reference) == 0)
    cells.push_back(e.reference);
  for (const Expression& child : e.children) add_moving_cells(child, cells);
}

class Emitter {
 public:
  Emitter(Program& program, const EmitOptions& options) : program_(program), options_(options) {}

  void emit_program(Expression& body) {
    const Node* node = emit(body, options_.intersects);
    const bool intersects = options_.intersects && body.kind == Kind::reference && !body.reference.reference.is_cell;
    if (intersects) node = make<ScalarNode>(node);
    if (options_.function) node = watched_body(node, program_.code, options_.function);
    set_body(program_.code, body, node, options_.repeats && !intersects);
  }

 private:
  const Node* keep(std::unique_ptr<Node> node) { return program_.nodes.emplace_back(std::move(node)).get(); }

  template <class Made, class... Parts>
  const Node* make(Parts&&... parts) {
    return keep(std::make_unique<Made>(std::forward<Parts>(parts)...));
  }

  // `as_value` says that a one-cell range would only be read.
  const Node* emit(Expression& e, bool as_value = false) {
    const Node* node = e.node = emit_kind(e, as_value);
    return options_.watch && e.syntax ? make<WatchedNode>(node, *program_.formula, *e.syntax, steps_of(e)) : node;
  }

  Nodes emit_all(Expression& parent, bool as_values = false) {
    Nodes nodes;
    nodes.reserve(parent.children.size());
    for (Expression& child : parent.children) nodes.push_back(emit(child, as_values));
    return nodes;
  }

  const Node* emit_kind(Expression& e, bool as_value) {
    switch (e.kind) {
      case Kind::constant:
        return make<ConstantNode>(e.constant);
      case Kind::variable:
        if (operands_) return (*operands_)[e.variable.index];
        return e.variable.is_capture ? make<CaptureNode>(e.variable.index) : make<SlotNode>(e.variable.index);
      case Kind::reference:
        return keep(make_reference_node(e.reference, as_value));
      case Kind::operation:
        return operation(e);
      case Kind::array:
        return array(e);
      case Kind::select:
        return keep(make_select_node(emit(e.children[0]), *e.layout, *e.selector));
      case Kind::builtin:
        return builtin(e);
      case Kind::call:
        return make<CallNode>(e.callee->code, emit_all(e));
      case Kind::function:
        return make<LambdaNode>(e.callee->code, e.captures);
      case Kind::apply:
        return make<ApplyNode>(emit_all(e), e.syntax->kind == SyntaxKind::call && e.children[0].kind == Kind::variable
                                                ? program_.formula->text(e.syntax->name)
                                                : "");
      case Kind::let:
        return let(e);
      case Kind::lambda:
        return lambda(e);
      case Kind::unknown:
        return make<UnknownFunctionNode>(e.constant, emit_all(e));
      case Kind::memo:
        return memo(e, as_value);
      case Kind::elementwise:
      case Kind::row:  // its array emits it
        break;
    }
    return elementwise(e);
  }

  const Node* operation(Expression& e) {
    Nodes operands = emit_all(e, e.op != Operator::span);
    if (e.op == Operator::span) return keep(make_span_node(operands[0], operands[1]));
    if (!is_numeric_operator(e.op)) return call(operator_builtin(e.op), std::move(operands));
    return with_numeric_operator(e.op, [&]<Operator kOp>() { return make<NumericOperatorNode<kOp>>(operands); });
  }

  const Node* array(Expression& e) {
    std::vector<Nodes> rows;
    rows.reserve(e.children.size());
    for (Expression& row : e.children) rows.push_back(emit_all(row, true));
    return make<ArrayLiteralNode>(std::move(rows));
  }

  Nodes arguments_of(Expression& call) {
    Nodes nodes;
    for (size_t i = 0; i < call.children.size(); ++i) {
      const Passing passing = call.builtin->passing_of(i);
      nodes.push_back(emit(call.children[i], passing == Passing::scalar || passing == Passing::single));
    }
    return nodes;
  }

  const Node* builtin(Expression& e) {
    const Builtin& builtin = *e.builtin;
    if (builtin.primitive == Primitive::array_mode) return make<ArrayModeNode>(emit(e.children[0]));
    if (builtin.primitive == Primitive::branch) return make<BranchNode>(builtin, arguments_of(e));
    const Node* node = call(builtin, arguments_of(e));
    if (has_effects(builtin, e.children.size())) node = make<EffectNode>(node, builtin);
    return builtin.has(Trait::array_arguments) ? make<ArrayModeNode>(node) : node;
  }

  const Node* call(const Builtin& builtin, Nodes arguments) {
    switch (builtin.has(Trait::needs_network) ? 0 : arguments.size()) {
      case 1:
        return make<ShortBuiltinNode<0>>(builtin, std::move(arguments));
      case 2:
        return make<ShortBuiltinNode<0, 1>>(builtin, std::move(arguments));
      case 3:
        return make<ShortBuiltinNode<0, 1, 2>>(builtin, std::move(arguments));
      default:
        return make<BuiltinNode>(builtin, std::move(arguments));
    }
  }

  const Node* let(Expression& e) {
    Nodes parts = emit_all(e);
    for (size_t i = 0; options_.watch && i + 1 < parts.size(); ++i) {
      const Formula& formula = *program_.formula;
      parts[i] = make<WatchedBindingNode>(parts[i], formula.text(formula.child(*e.syntax, 2 * i).name));
    }
    return make<LetNode>(e.index, parts);
  }

  const Node* lambda(Expression& e) {
    Expression& body = e.children[0];
    const bool is_empty = body.syntax && body.syntax->kind == SyntaxKind::omitted;  // and costs no step
    set_body(*e.code, body, watched_body(is_empty ? emit_kind(body, false) : emit(body), *e.code, nullptr), true);
    return make<LambdaNode>(*e.code, e.captures);
  }

  const Node* watched_body(const Node* body, const Code& code, const NamedFunction* function) {
    return options_.watch ? make<WatchedBodyNode>(body, code, function) : body;
  }

  const Node* memo(Expression& e, bool as_value) {
    auto node = std::make_unique<MemoNode>();
    node->id = ++options_.last_id;
    node->inputs = e.analysis.inputs;
    node->needs_range = e.index == 1;
    node->is_light = e.analysis.is_light;
    node->inner = emit(e.children[0], as_value);
    EmittedMemo& emitted = options_.memos.emplace_back(EmittedMemo{node.get()});
    add_what_is_read(e, emitted);
    if (e.index == kMemoWithKeys) set_keys_apart(e, *node);
    return keep(std::move(node));
  }

  void set_keys_apart(const Expression& e, MemoNode& node) const {
    node.is_useful = true;  // until a trial shows otherwise
    node.key_variables = e.captures;
    for (const Variable key : e.captures) std::erase(node.inputs, key);
    if (program_.is_for_fill) add_moving_cells(e, node.key_cells);
    for (const SheetReference& key : node.key_cells) std::erase(node.references, key);
  }

  const Node* elementwise(Expression& e) {
    Elementwise& loop = *e.elementwise;
    auto node = std::make_unique<ElementwiseNode>();
    node->elementwise = &loop;
    for (Expression& operand : std::span(e.children).subspan(1)) {
      // A cell in a branch may be read only if the branch is taken.
      node->operands.push_back(emit(operand, loop.conditions.empty()));
    }
    operands_ = &node->operands;
    node->in_place = emit(e.children[0]);
    operands_ = nullptr;
    if (loop.sum) node->in_place = call(*loop.sum, {node->in_place});
    set_body(loop.code, e.children[0], emit(e.children[0]), true);
    return keep(std::move(node));
  }

  void set_body(Code& code, const Expression& body, const Node* node, bool repeats) const {
    code.body = node;
    code.id = ++options_.last_id;
    if (!options_.specializes || !repeats) return;
    code.source = &body;
    code.specializer = typed::specialize;
    code.may_recurse = !code.parameters.empty() && calls_in_branch(body);
  }

  Program& program_;
  const EmitOptions& options_;
  const Nodes* operands_ = nullptr;  // what variables stand for, while elementwise arithmetic is emitted in place
};

}  // namespace

void emit(Expression& body, Program& program, const EmitOptions& options) {
  Emitter(program, options).emit_program(body);
}

}  // namespace sheaf
