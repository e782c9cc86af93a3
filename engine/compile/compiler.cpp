#include "engine/compile/compiler.h"

#include <unordered_set>

#include "engine/compile/emit.h"
#include "engine/compile/fusion.h"
#include "engine/compile/invariants.h"
#include "engine/compile/keys.h"
#include "engine/compile/resolve.h"
#include "engine/run/elementwise.h"
#include "engine/run/memo.h"
#include "engine/run/stack.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// The passes recurse, and a larger tree may be too tall for the caller's stack.
constexpr size_t kNodesOnAnyStack = 400;

// All but the names.
void add_uses(Uses& to, const Uses& from) {
  to.references.insert(to.references.end(), from.references.begin(), from.references.end());
  to.sized_sheets.insert(to.sized_sheets.end(), from.sized_sheets.begin(), from.sized_sheets.end());
  to.is_volatile |= from.is_volatile;
  to.may_spill |= from.may_spill;
  to.calls_subtotal |= from.calls_subtotal;
}

// Gives nothing if they are more than `most`.
std::optional<Uses> uses_reached_from(std::vector<const Program*> waiting, size_t most = SIZE_MAX) {
  Uses uses;
  std::unordered_set<const Program*> seen;
  while (!waiting.empty()) {
    const Program* callee = waiting.back();
    waiting.pop_back();
    if (!seen.insert(callee).second) continue;
    if (seen.size() + callee->callees.size() + uses.references.size() > most) return std::nullopt;
    waiting.insert(waiting.end(), callee->callees.begin(), callee->callees.end());
    add_uses(uses, callee->uses);
  }
  return uses;
}

// A memo checks each of its references when another cell asks for it, which pays only if they are few.
void add_references_of_callees(const EmittedMemo& emitted) {
  constexpr size_t kMostChecked = 32;
  constexpr size_t kMostVisited = 256;
  MemoNode& memo = *emitted.memo;
  const std::optional<Uses> uses = uses_reached_from(emitted.callees, kMostVisited);
  if (!uses) return;
  for (const SheetReference& target : uses->references) {
    if (memo.references.size() > kMostChecked) break;
    if (std::ranges::find(memo.references, target) == memo.references.end()) memo.references.push_back(target);
  }
  const std::set<int> sheets(uses->sized_sheets.begin(), uses->sized_sheets.end());
  memo.sized_sheets.assign(sheets.begin(), sheets.end());
  memo.has_references = memo.references.size() <= kMostChecked;
}

}  // namespace

Program::Program() = default;
Program::~Program() = default;

std::unique_ptr<Program> Compiler::compile(const FormulaPtr& formula, int sheet, Use use) {
  auto program = std::make_unique<Program>();
  program->formula = formula;
  program->is_for_fill = use == Use::fill;
  memos_.clear();
  jobs_.push_back({program.get(), sheet, use});
  while (!jobs_.empty()) {
    const Job job = jobs_.back();
    jobs_.pop_back();
    if (job.program->formula->nodes.size() <= kNodesOnAnyStack) {
      build(job);
    } else {
      LargeStack().run([&] { build(job); });
    }
  }
  std::ranges::for_each(std::exchange(memos_, {}), add_references_of_callees);
  if (const std::vector<const Program*>& callees = program->callees; !callees.empty()) {
    if (!reached_.contains(callees)) reached_.emplace(callees, *uses_reached_from(callees));
    add_uses(program->uses, reached_[callees]);
  }
  return program;
}

void Compiler::reset(Options options) {
  options_ = options;
  definitions_.clear();
  reached_.clear();
  jobs_.clear();
}

std::set<std::string> Compiler::names_affected_by(std::string_view name) const {
  std::set<std::string> affected;
  if (users_.empty()) return affected;
  for (std::vector waiting{fold_case(name)}; !waiting.empty();) {
    const auto users = users_.find(waiting.back());
    waiting.pop_back();
    if (users == users_.end() || !affected.insert(users->first).second) continue;
    waiting.insert(waiting.end(), users->second.begin(), users->second.end());
  }
  return affected;
}

const Program& Compiler::program_of(const NamedFunction& function) {
  const auto [entry, is_new] = definitions_.try_emplace(&function);
  Program& program = entry->second;
  if (is_new) {
    program.formula = function.body;
    program.code.parameters = function.parameters;
    jobs_.push_back({&program, function.sheet, Use::definition, function.name, &function});
  }
  return program;
}

const Program& Compiler::program_of(const NamedRange& range) {
  const auto [entry, is_new] = definitions_.try_emplace(&range);
  Program& program = entry->second;
  if (is_new) {
    program.formula = range.target;
    jobs_.push_back({&program, range.sheet, Use::definition, range.name});
  }
  return program;
}

void Compiler::build(const Job& job) {
  Program& program = *job.program;
  const bool is_definition = job.use == Use::definition;
  program.tree = std::make_unique<Expression>(resolve(program, job.sheet, is_definition, *this));
  Expression& body = *program.tree;
  for (const std::string& name : program.uses.names) {
    std::set<std::string>& users = users_[name];
    if (is_definition) users.insert(fold_case(job.name));
  }
  const bool optimizes = options_.optimize && !options_.watch;
  const bool repeats = is_definition || program.is_for_fill;
  if (optimizes) {
    analyze(body);
    mark_invariants(body, program.code, program.is_for_fill);
    if (is_definition) remember_result(body);
    mark_keys(body, program.is_for_fill, repeats);
    fuse(body, program, is_definition);
  }
  emit(body, program, {options_.watch, optimizes, repeats, job.use >= Use::cell, job.function, last_id_, memos_});
  if (!optimizes || (!repeats && program.lambdas.empty() && program.elementwise.empty())) program.tree.reset();
}

}  // namespace sheaf
