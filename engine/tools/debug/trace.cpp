#include "engine/tools/debug/trace.h"

#include <fmt/format.h>

#include <map>

#include "engine/grid/reach.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/test/test.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

constexpr size_t kStepsByDefault = 200;
constexpr size_t kMostSteps = 100'000;
constexpr int kDeepest = 500;
constexpr size_t kNoStep = SIZE_MAX;

// One line of the trace.
struct Step {
  int depth = 0;
  const Formula* formula = nullptr;  // with `node`, the expression, if the step is one
  const SyntaxNode* node = nullptr;
  std::string name;  // that the value is bound to
  ValuePreview value;
  const NamedFunction* function = nullptr;
  int64_t call = 0;            // which one it is of a loop's calls, from 1
  int64_t calls_left_out = 0;  // right before it
  bool is_cut = false;
  int64_t id = 0;
};

// What the evaluation is in the middle of.
struct Frame {
  size_t step = kNoStep;  // its own line, if it has one
  int depth = -1;         // of its line, or of the line above whose children its own join
  bool is_recording = false;
  int64_t calls = 0;
  int64_t last_shown_call = 0;
  size_t spare_call = kNoStep;  // the latest call, which is shown only if it turns out to be the last
  bool has_failed_call = false;
};

class Tracer final : public Observer {
 public:
  Tracer(const Workbook& workbook, const Target& target, const TraceOptions& options)
      : scope_(workbook.scope()),
        options_(options),
        deepest_(std::min(options.depth.value_or(kDeepest), kDeepest)),
        frames_{{.is_recording = !options.function && options.root == 0}} {
    for_each_reached(workbook, {{workbook.scope(), *target.formula, target.placement.sheet}},
                     [&](const BoundFormula& bound) { bound_.emplace(&bound.formula(), bound); });
  }

  void enter(const Formula& formula, const SyntaxNode& node) override {
    if (++events_ == options_.root) return open(Step{.formula = &formula, .node = &node}, 0);
    const Frame& parent = frames_.back();
    const bool is_wanted = parent.is_recording && (parent.depth < 0 || is_worth_a_line(formula, node));
    open(is_wanted ? std::optional(Step{.formula = &formula, .node = &node}) : std::nullopt, parent.depth + 1);
  }

  void leave(const Formula& /*formula*/, const SyntaxNode& /*node*/, const Value& result) override { close(result); }

  void enter_call(const NamedFunction* function, std::span<const std::string> parameters,
                  std::span<const Value> arguments) override {
    const bool is_wanted = ++events_ == options_.root || (function && function == options_.function);
    const bool starts = is_wanted && !frames_.back().is_recording && !outer_frames_;
    if (starts) outer_frames_ = frames_.size();
    if (!starts && !frames_.back().is_recording) return open(std::nullopt, 0);
    if (!starts && is_written_call(frames_.back())) {
      frames_.push_back({.depth = frames_.back().depth, .is_recording = true});
    } else {
      open_call(starts ? frames_.front() : frames_.back(), function);
    }
    for (size_t i = 0; i < parameters.size(); ++i) add_binding(parameters[i], arguments[i]);
  }

  void leave_call(const NamedFunction* /*function*/, const Value& result) override {
    close(result);
    const bool ends = outer_frames_ == frames_.size();
    if (ends) outer_frames_.reset();
    if (just_closed_ == kNoStep) return;
    Frame& loop = ends ? frames_.front() : frames_.back();
    const Step& call = steps_[just_closed_];
    const bool is_first_failure = call.value.holds_error() && !std::exchange(loop.has_failed_call, true);
    const int64_t first = call.depth == 1 ? options_.first_call : 1;
    if ((call.call >= first && call.call - first < options_.calls) || is_first_failure) {
      loop.last_shown_call = call.call;
    } else {
      loop.spare_call = just_closed_;
    }
    just_closed_ = kNoStep;
  }

  void bind(std::string_view name, const Value& value) override {
    if (just_closed_ == kNoStep) return add_binding(name, value);
    steps_[std::exchange(just_closed_, kNoStep)].name = name;
  }

  Trace result(Workbook& workbook, const Target& target) const {
    Trace trace;
    std::vector<std::vector<TraceStep>*> levels{&trace.steps};
    for (const Step& step : steps_) {
      levels.resize(std::min(levels.size(), size_t(step.depth) + 1));
      TraceStep& added = levels.back()->emplace_back(TraceStep{.name = step.name,
                                                               .call = step.call,
                                                               .calls_left_out = step.calls_left_out,
                                                               .value = step.value.text(workbook),
                                                               .holds_error = step.value.holds_error(),
                                                               .is_cut = step.is_cut,
                                                               .id = step.id});
      if (step.node) {
        added.expression = brief(*step.formula, *step.node);
        added.place = target.place_of(*step.formula, *step.node);
      }
      if (step.call > 0) added.expression = step.function ? step.function->name : "LAMBDA";
      levels.push_back(&added.steps);
    }
    if (is_cut_ && deepest_ != options_.depth) trace.cut_below = deepest_;
    return trace;
  }

 private:
  // A formula that the target does not lead to by name is bound without parameters.
  const BoundFormula& bound_of(const Formula& formula) const {
    return bound_.try_emplace(&formula, scope_, formula, 0).first->second;
  }

  // A literal shows its own value, a variable's is shown where it is bound, and a LAMBDA's steps when it is called.
  bool is_worth_a_line(const Formula& formula, const SyntaxNode& node) const {
    const auto is_constant = [&](const auto& self, const SyntaxNode& part) -> bool {
      const bool is_sign = part.kind == SyntaxKind::unary && part.op != Operator::percent;
      if (!is_sign && part.kind != SyntaxKind::array && part.kind != SyntaxKind::array_row) {
        return part.kind == SyntaxKind::literal || part.kind == SyntaxKind::omitted;
      }
      for (size_t i = 0; i < part.child_count; ++i) {
        if (!self(self, formula.child(part, i))) return false;
      }
      return true;
    };
    const BoundFormula& bound = bound_of(formula);
    if (node.kind == SyntaxKind::name) return bound.meaning(node).range != nullptr;
    return !bound.is_lambda(node) && !is_constant(is_constant, node);
  }

  // Whether the frame's own line is this call, as F(1) is and MAP(xs, F) is not.
  bool is_written_call(const Frame& frame) const {
    if (frame.step == kNoStep) return false;
    const Step& step = steps_[frame.step];
    return !bound_of(*step.formula).meaning(*step.node).builtin;
  }

  void open_call(Frame& loop, const NamedFunction* function) {
    if (loop.spare_call != kNoStep) steps_.resize(std::exchange(loop.spare_call, kNoStep));
    ++loop.calls;
    open(Step{.function = function, .call = loop.calls, .calls_left_out = loop.calls - loop.last_shown_call - 1},
         loop.depth + 1);
  }

  void open(std::optional<Step> step, int depth) {
    just_closed_ = kNoStep;
    if (step) make_room(depth);
    if (step && depth > deepest_) note_cut(steps_);
    if (!step || depth > deepest_) return frames_.push_back({.depth = depth});
    frames_.push_back({steps_.size(), depth, true});
    step->depth = depth;
    step->id = events_;
    steps_.push_back(std::move(*step));
  }

  // A step that is too deep belongs to the latest one that is not.
  void note_cut(std::vector<Step>& kept) {
    is_cut_ = true;
    if (!kept.empty()) kept.back().is_cut = true;
  }

  void close(const Value& result) {
    just_closed_ = frames_.back().step;
    if (just_closed_ != kNoStep) steps_[just_closed_].value = ValuePreview(result);
    frames_.pop_back();
  }

  void add_binding(std::string_view name, const Value& value) {
    if (!frames_.back().is_recording) return;
    open(Step{.name = std::string(name)}, frames_.back().depth + 1);
    close(value);
    just_closed_ = kNoStep;
  }

  // Gives up the deepest level while there are too many lines.
  void make_room(int depth) {
    const size_t most = options_.depth ? kMostSteps : kStepsByDefault;
    while (steps_.size() >= most && depth <= deepest_ && deepest_ > 1) {
      --deepest_;
      std::vector<size_t> new_index;
      std::vector<Step> kept;
      for (Step& step : steps_) {
        new_index.push_back(step.depth <= deepest_ ? kept.size() : kNoStep);
        step.depth <= deepest_ ? kept.push_back(std::move(step)) : note_cut(kept);
      }
      steps_ = std::move(kept);
      for (Frame& frame : frames_) {
        for (size_t* index : {&frame.step, &frame.spare_call}) *index = *index == kNoStep ? kNoStep : new_index[*index];
        frame.is_recording = frame.is_recording && frame.depth <= deepest_;
      }
    }
  }

  const Scope& scope_;
  mutable std::map<const Formula*, BoundFormula> bound_;
  const TraceOptions& options_;
  int deepest_;
  bool is_cut_ = false;
  int64_t events_ = 0;  // counts expressions and calls, shown or not
  std::vector<Frame> frames_;
  std::vector<Step> steps_;
  size_t just_closed_ = kNoStep;
  std::optional<size_t> outer_frames_;  // how many frames lie outside the call of the function that was asked for
};

void add_lines(const std::vector<TraceStep>& steps, size_t depth, std::string& text) {
  const std::string indent(2 * depth, ' ');
  for (const TraceStep& step : steps) {
    if (const int64_t count = step.calls_left_out)
      text += fmt::format("{}… {} more call{}\n", indent, grouped(count), count == 1 ? "" : "s");
    text += indent + (step.name.empty() ? "" : step.name + " = ") + step.expression;
    if (step.call > 0) text += fmt::format(" call {}", step.call);
    text.append(step.expression.empty() ? "" : " → ").append(step.value) += '\n';
    add_lines(step.steps, depth + 1, text);
  }
}

}  // namespace

Trace trace(Workbook& workbook, const Target& target, const TraceOptions& options) {
  Tracer tracer(workbook, target, options);
  const Value result = observe(workbook, target, tracer);
  Trace trace = tracer.result(workbook, target);
  if (const auto cell = target.cell()) trace.cell = workbook.address(Range::of(*cell));
  if (options.function) trace.function = options.function->name;
  if (result.is_error()) trace.error = explain_error(workbook, result, target.cell().value_or(Cell{}));
  return trace;
}

std::string report(const Trace& trace) {
  std::string text = trace.cell.empty() || !trace.function.empty() ? "" : trace.cell + " = ";
  add_lines(trace.steps, 0, text);
  if (!trace.function.empty() && trace.steps.empty()) text += trace.function + " is never called\n";
  if (trace.cut_below)
    text += fmt::format("(steps below depth {} are left out; see --depth and --function)\n", *trace.cut_below);
  return trace.error.empty() ? text : text + trace.error + '\n';
}

}  // namespace sheaf
