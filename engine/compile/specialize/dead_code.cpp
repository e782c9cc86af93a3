#include "engine/compile/specialize/dead_code.h"

#include <map>
#include <set>

namespace sheaf::typed {
namespace {

// `unbox` and `contents` stay, since the program may rely on the type that they check without reading their results.
bool is_removable(const Instruction& step) {
  return step.op == Op::routine ? step.is_pure : step.result && step.op != Op::unbox && step.op != Op::contents;
}

void sweep(std::vector<Instruction>& body, std::set<Ref>& live) {
  std::vector<Instruction> kept;
  for (auto step = body.rbegin(); step != body.rend(); ++step) {
    if (is_removable(*step) && !live.contains(step->result)) continue;
    live.insert(step->operands.begin(), step->operands.end());
    kept.push_back(std::move(*step));
  }
  body.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

void renumber(TypedProgram& program) {
  const std::vector<bool> boxes = std::exchange(program.boxes, {});
  const std::vector<Stream> streams = std::exchange(program.streams, {});
  std::map<int, int> locals;
  std::map<uint64_t, uint64_t> stream_numbers;
  const auto rename = [&](Ref& ref) {
    if (!ref.is_local()) return;
    const auto [entry, is_new] = locals.try_emplace(ref.index, int(locals.size()));
    if (is_new) program.boxes.push_back(boxes[ref.index]);
    ref.index = entry->second;
  };
  for (Carried& carried : program.carried) {
    rename(carried.current);
    rename(carried.next);
  }
  for (Function& function : program.functions) {
    std::ranges::for_each(function.parameters, rename);
    std::ranges::for_each(function.results, rename);
    for (Instruction& step : function.body) {
      rename(step.result);
      std::ranges::for_each(step.operands, rename);
      std::ranges::for_each(step.results, rename);
      program.has_routines |= step.op == Op::routine;
      if (step.op != Op::stream_number && step.op != Op::stream_value) continue;
      const auto [entry, is_new] = stream_numbers.try_emplace(step.number, stream_numbers.size());
      if (is_new) program.streams.push_back(streams[step.number]);
      step.number = entry->second;
    }
  }
}

}  // namespace

void remove_dead_code(TypedProgram& program) {
  std::set<Ref> live;
  for (const Carried& carried : program.carried) live.insert(carried.next);
  for (Function& function : program.functions) {
    live.insert(function.results.begin(), function.results.end());
    sweep(function.body, live);
  }
  sweep(program.setup, live);
  renumber(program);
}

}  // namespace sheaf::typed
