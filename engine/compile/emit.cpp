#include "engine/compile/emit.h"

#include "engine/builtin/primitive.h"
#include "engine/compile/steady.h"
#include "engine/run/fused_node.h"
#include "engine/run/nodes.h"
#include "engine/run/reference_nodes.h"
#include "engine/run/watch_nodes.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

Passing passing_of(const Builtin& builtin, size_t argument) {
  return builtin.parameters[builtin.parameter_index(argument)].passing;
}

// As Sheets counts: 1 for each expression, and 1 more for each argument that is handed over unevaluated.
int steps_of(const Expression& e) {
  if (e.kind == Kind::let || e.kind == Kind::lambda) return 1 + int(e.syntax->child_count);
  int steps = 1;
  for (size_t i = 0; e.kind == Kind::builtin && i < e.children.size(); ++i) {
    steps += passing_of(*e.builtin, i) == Passing::lazy;
  }
  return steps;
}

class Emitter {
 public:
  Emitter(Program& program, const EmitOptions& options) : program_(program), options_(options) {}

  void emit_program(const Expression& body) {
    const Node* node = emit(body, options_.intersects);
    if (options_.intersects && body.kind == Kind::reference) node = make<ScalarNode>(node);
    program_.code.body = options_.function ? watched_body(node, program_.code, options_.function) : node;
  }

 private:
  const Node* keep(std::unique_ptr<Node> node) { return program_.nodes.emplace_back(std::move(node)).get(); }

  template <class Made, class... Parts>
  const Node* make(Parts&&... parts) {
    return keep(std::make_unique<Made>(std::forward<Parts>(parts)...));
  }

  // `as_value` says that a one-cell range would only be read.
  const Node* emit(const Expression& e, bool as_value = false) {
    const Node* node = emit_kind(e, as_value);
    return options_.watch && e.syntax ? make<WatchedNode>(node, *program_.formula, *e.syntax, steps_of(e)) : node;
  }

  Nodes emit_all(const Expression& parent, bool as_values = false) {
    Nodes nodes;
    nodes.reserve(parent.children.size());
    for (const Expression& child : parent.children) nodes.push_back(emit(child, as_values));
    return nodes;
  }

  const Node* emit_kind(const Expression& e, bool as_value) {
    switch (e.kind) {
      case Kind::constant:
        return make<ConstantNode>(e.constant);
      case Kind::variable:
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
        return make<ApplyNode>(emit_all(e));
      case Kind::let:
        return let(e);
      case Kind::lambda:
        return lambda(e);
      case Kind::unknown:
        return make<UnknownFunctionNode>(e.constant, emit_all(e));
      case Kind::memo:
        return make<MemoNode>(e.index, emit(e.children[0], as_value));
      case Kind::steady:
        return keep(make_steady_node(e, emit(e.children[0], as_value)));
      case Kind::fused:
        return fused(e, nullptr);
      case Kind::row:  // its array emits it
      case Kind::input:
        break;
    }
    return inputs_[e.index];
  }

  const Node* operation(const Expression& e) {
    Nodes operands = emit_all(e, e.op != Operator::span);
    if (e.op == Operator::span) return keep(make_span_node(operands[0], operands[1]));
    if (!is_numeric_operator(e.op)) return call(operator_builtin(e.op), std::move(operands));
    return with_numeric_operator(e.op, [&]<Operator kOp>() { return make<NumericOperatorNode<kOp>>(operands); });
  }

  const Node* array(const Expression& e) {
    std::vector<Nodes> rows;
    rows.reserve(e.children.size());
    for (const Expression& row : e.children) rows.push_back(emit_all(row, true));
    return make<ArrayLiteralNode>(std::move(rows));
  }

  Nodes arguments_of(const Expression& call) {
    Nodes nodes;
    for (size_t i = 0; i < call.children.size(); ++i) {
      const Passing passing = passing_of(*call.builtin, i);
      nodes.push_back(emit(call.children[i], passing == Passing::scalar || passing == Passing::single));
    }
    return nodes;
  }

  const Node* builtin(const Expression& e) {
    const Builtin& builtin = *e.builtin;
    if (builtin.primitive == Primitive::array_mode) return make<ArrayModeNode>(emit(e.children[0]));
    if (builtin.primitive == Primitive::branch) return make<BranchNode>(builtin, arguments_of(e));
    if (builtin.primitive == Primitive::sum && e.children.size() == 1) {
      const Expression& terms = e.children[0];
      if (terms.kind == Kind::fused) return fused(terms, &builtin);
      if (terms.kind == Kind::builtin && terms.builtin->primitive == Primitive::array_mode &&
          terms.children[0].kind == Kind::fused) {
        return make<ArrayModeNode>(fused(terms.children[0], &builtin));
      }
    }
    const Node* node = call(builtin, arguments_of(e));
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

  const Node* let(const Expression& e) {
    Nodes parts = emit_all(e);
    for (size_t i = 0; options_.watch && i + 1 < parts.size(); ++i) {
      const Formula& formula = *program_.formula;
      parts[i] = make<WatchedBindingNode>(parts[i], formula.text(formula.child(*e.syntax, 2 * i).name));
    }
    return make<LetNode>(e.index, parts);
  }

  const Node* lambda(const Expression& e) {
    const Expression& body = e.children[0];
    const bool is_empty = body.syntax && body.syntax->kind == SyntaxKind::omitted;  // and costs no step
    e.code->body = watched_body(is_empty ? emit_kind(body, false) : emit(body), *e.code, nullptr);
    return make<LambdaNode>(*e.code, e.captures);
  }

  const Node* watched_body(const Node* body, const Code& code, const NamedFunction* function) {
    return options_.watch ? make<WatchedBodyNode>(body, code, function) : body;
  }

  const Node* fused(const Expression& e, const Builtin* sum) {
    Fusion fusion{.program = e.program, .sum = sum};
    for (const Expression& input : std::span(e.children).subspan(1)) {
      if (input.kind == Kind::builtin && input.builtin->primitive == Primitive::sequence) {
        const Nodes arguments = arguments_of(input);
        fusion.inputs.push_back({make<BuiltinNode>(*input.builtin, arguments), input.builtin, arguments});
      } else {
        fusion.inputs.push_back({emit(input, true)});
      }
    }
    inputs_.clear();
    for (const Fusion::Input& input : fusion.inputs) inputs_.push_back(input.node);
    fusion.tree = emit(e.children[0]);
    if (sum) fusion.tree = make<BuiltinNode>(*sum, Nodes{fusion.tree});
    for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i] = make<SlotNode>(int(i));
    fusion.tree_on_slots = emit(e.children[0]);
    return keep(make_fused_node(std::move(fusion)));
  }

  Program& program_;
  const EmitOptions& options_;
  Nodes inputs_;  // of the fused arithmetic being emitted
};

}  // namespace

void emit(const Expression& body, Program& program, const EmitOptions& options) {
  Emitter(program, options).emit_program(body);
}

}  // namespace sheaf
