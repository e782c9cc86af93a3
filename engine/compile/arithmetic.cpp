#include <map>

#include "engine/builtin/builtin.h"
#include "engine/builtin/operators.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/optimize.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

bool is_comparison(const Expression& e) { return e.kind == Kind::operation && sheaf::is_comparison(e.op); }

bool is_arithmetic(const Expression& e) {
  if (e.kind == Kind::builtin)
    return e.builtin->kernel && !e.builtin->kernel_gives_boolean && e.children.size() < 3 &&
           !e.builtin->has(Trait::volatile_result);
  if (e.kind != Kind::operation || !is_numeric_operator(e.op)) return false;
  // As a number a boolean is 0 or 1, but it does not compare as one.
  return !is_comparison(e) || std::none_of(e.children.begin(), e.children.end(), is_comparison);
}

uint8_t add_step(RegisterProgram& program, Instruction step, std::span<const uint8_t> operands) {
  step.operand_count = uint8_t(operands.size());
  for (size_t i = 0; i < std::size(step.operands); ++i) step.operands[i] = operands[i < operands.size() ? i : 0];
  program.push_back(step);
  return uint8_t(program.size() - 1);
}

uint8_t add_input(RegisterProgram& program, size_t number) { return add_step(program, {}, {{uint8_t(number)}}); }

Instruction step_for(const Expression& e) {
  if (e.kind == Kind::operation) return {.kind = Instruction::Kind::operation, .op = e.op};
  return {.kind = e.builtin->primitive == Primitive::branch ? Instruction::Kind::select : Instruction::Kind::call,
          .builtin = e.builtin};
}

// A whole body as one program. Its leaves cost nothing and change nothing, so both branches of an IF may be computed.
class KernelBuilder {
 public:
  std::shared_ptr<const Kernel> build(const Expression& body) {
    const std::optional<uint8_t> output = add(body);
    if (!output || *output + size_t{1} != kernel_.program.size() || is_boolean(*output) ||
        kernel_.program.back().kind == Instruction::Kind::input) {
      return nullptr;
    }
    return std::make_shared<Kernel>(std::move(kernel_));
  }

 private:
  using Source = Kernel::Input::Kind;

  bool is_boolean(uint8_t index) const { return kernel_.program[index].is_comparison(); }

  std::optional<uint8_t> add(const Expression& e) {
    switch (e.kind) {
      case Kind::constant:
        return input({.constant = e.constant});
      case Kind::memo:
        return input({Source::memo, e.index});
      case Kind::reference:
        return e.reference.reference.is_cell ? input({.kind = Source::cell, .cell = e.reference}) : std::nullopt;
      case Kind::variable:
        if (e.variable.is_capture) return input({Source::capture, e.variable.index});
        if (const auto bound = slots_.find(e.variable.index); bound != slots_.end()) return bound->second;
        return input({Source::parameter, e.variable.index});
      case Kind::let:
        for (size_t i = 0; i + 1 < e.children.size(); ++i) {
          const std::optional<uint8_t> value = add(e.children[i]);
          if (!value) return std::nullopt;
          slots_[e.index + int(i)] = *value;
        }
        return add(e.children.back());
      default:
        return step(e);
    }
  }

  std::optional<uint8_t> step(const Expression& e) {
    const bool is_branch =
        e.kind == Kind::builtin && e.builtin->primitive == Primitive::branch && e.children.size() == 3;
    if (!is_branch && !is_arithmetic(e)) return std::nullopt;
    std::vector<uint8_t> operands;
    for (const Expression& child : e.children) {
      const std::optional<uint8_t> operand = add(child);
      const bool keeps_type = is_comparison(e) || (is_branch && !operands.empty());
      if (!operand || (keeps_type && is_boolean(*operand))) return std::nullopt;
      operands.push_back(*operand);
    }
    if (kernel_.program.size() == kMaxRegisters) return std::nullopt;
    return add_step(kernel_.program, step_for(e), operands);
  }

  std::optional<uint8_t> input(Kernel::Input input) {
    for (size_t i = 0; i < kernel_.inputs.size(); ++i) {
      const Kernel::Input& old = kernel_.inputs[i];
      if (old.kind == input.kind && old.index == input.index && old.cell == input.cell &&
          identical(old.constant, input.constant)) {
        return input_registers_[i];
      }
    }
    if (kernel_.inputs.size() == kMaxInputs || kernel_.program.size() == kMaxRegisters) return std::nullopt;
    input_registers_.push_back(add_input(kernel_.program, kernel_.inputs.size()));
    kernel_.inputs.push_back(std::move(input));
    return input_registers_.back();
  }

  Kernel kernel_;
  std::vector<uint8_t> input_registers_;
  std::map<int, uint8_t> slots_;
};

struct Extent {
  int steps = 0;
  int inputs = 0;
  bool may_meet_array = false;
};

void measure(const Expression& e, Extent& extent) {
  if (++extent.steps > kMaxRegisters) return;
  if (is_arithmetic(e)) {
    for (const Expression& child : e.children) measure(child, extent);
    return;
  }
  ++extent.inputs;
  extent.may_meet_array |= e.kind != Kind::constant && !(e.kind == Kind::reference && e.reference.reference.is_cell);
}

// Moves the leaves of the arithmetic `e` into `fused`, and leaves inputs in their places.
uint8_t take_apart(Expression& e, Expression& fused) {
  if (!is_arithmetic(e)) {
    const size_t number = fused.children.size() - 1;
    fused.children.push_back(std::exchange(e, {.kind = Kind::input, .index = int(number)}));
    return add_input(fused.program, number);
  }
  std::vector<uint8_t> operands;
  operands.reserve(e.children.size());
  for (Expression& child : e.children) operands.push_back(take_apart(child, fused));
  return add_step(fused.program, step_for(e), operands);
}

void fuse(Expression& e, bool may_be_array_mode) {
  if (e.kind == Kind::lambda) return compile_arithmetic(e.children[0], *e.code, true);
  if (may_be_array_mode && is_arithmetic(e) && !is_comparison(e)) {
    Extent extent;
    measure(e, extent);
    if (extent.steps <= kMaxRegisters && extent.inputs <= kMaxInputs && extent.may_meet_array) {
      Expression fused{.kind = Kind::fused, .children = {{}}};
      take_apart(e, fused);
      for (size_t i = 1; i < fused.children.size(); ++i) fuse(fused.children[i], true);
      fused.children[0] = std::move(e);
      e = std::move(fused);
      return;
    }
  }
  may_be_array_mode |= e.kind == Kind::builtin && e.builtin->has(Trait::array_arguments);
  for (Expression& child : e.children) fuse(child, may_be_array_mode);
}

}  // namespace

std::shared_ptr<const Kernel> running_total_kernel(const Expression& body) {
  if (body.kind != Kind::builtin || body.builtin->primitive != Primitive::sum || body.children.size() != 1)
    return nullptr;
  if (body.children[0].kind != Kind::reference) return nullptr;
  const SheetReference& summed = body.children[0].reference;
  const auto& [top, left, bottom, right, is_cell] = summed.reference;
  if (top.kind != Coordinate::Kind::absolute || !bottom.is_relative() || left.is_open()) return nullptr;

  using Source = Kernel::Input::Kind;
  // The sides may be written differently, as in $A$1:A5. The grid checks that they make one column.
  const SheetReference last_row{summed.sheet, {bottom, left, bottom, right}};
  Kernel kernel{{}, {{Source::result_above}, {.kind = Source::cell, .cell = last_row}}, top.value - bottom.value + 1};
  const uint8_t operands[] = {add_input(kernel.program, 0), add_input(kernel.program, 1)};
  add_step(kernel.program, {.kind = Instruction::Kind::operation, .op = Operator::add}, operands);
  return std::make_shared<Kernel>(std::move(kernel));
}

void compile_arithmetic(Expression& body, Code& code, bool in_any_mode) {
  code.kernel = KernelBuilder().build(body);
  fuse(body, in_any_mode);
}

}  // namespace sheaf
