#include "engine/run/typed/allocation.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <functional>

#include "engine/run/typed/arithmetic.h"

namespace sheaf::typed {
namespace {

// Whether `user` can test that operand with the processor's flags, or with a mask.
bool can_fuse(const Instruction& user, size_t operand, bool is_user_fused, const Instruction& condition) {
  if (operand > 0 && user.op != Op::both && user.op != Op::either) return false;
  if (user.op == Op::select) return condition.op >= Op::less && condition.op <= Op::equal;
  const bool is_logic = user.op == Op::both || user.op == Op::either || user.op == Op::negation;
  return (user.op == Op::guard || user.op == Op::begin_if || user.op == Op::end_loop || (is_logic && is_user_fused)) &&
         is_condition(condition.op);
}

void find_lifetimes(const TypedProgram& program, const Function& function, std::vector<Location>& locations) {
  const std::vector<Instruction>& body = function.body;
  const int end = int(body.size());
  std::vector<int> uses(locations.size());
  const auto use = [&](Ref ref, int at) {
    if (ref.is_local()) locations[ref.index].last = std::max(locations[ref.index].last, at);
  };
  const auto define = [&](Ref ref, int at) {
    if (ref.is_local() && locations[ref.index].first == Location::kNone) locations[ref.index].first = at;
    use(ref, at);
  };
  const auto outlive = [&](Ref ref) {
    use(ref, end + 1);
    if (ref.is_local()) uses[ref.index] += 2;
  };

  // Instruction i has the position i + 1, so that what the function starts with comes before it.
  for (const Ref parameter : function.parameters) define(parameter, 0);
  for (const Carried& carried :
       std::span(program.carried).first(&function == &program.step() ? program.carried.size() : 0)) {
    define(carried.current, 0);
    outlive(carried.current);
    outlive(carried.next);
  }
  for (const Ref result : function.results) outlive(result);
  for (int i = 0; i < end; ++i) {
    define(body[i].result, i + 1);
    for (const Ref result : body[i].results) define(result, i + 1);
    for (const Ref operand : body[i].operands) {
      if (operand.is_local()) ++uses[operand.index];
    }
  }
  for (int i = end - 1; i >= 0; --i) {
    const Instruction& user = body[i];
    const bool is_fused = user.result.is_local() && locations[user.result.index].fused;
    for (size_t n = 0; n < user.operands.size(); ++n) {
      const Ref operand = user.operands[n];
      use(operand, is_fused ? locations[user.result.index].last : i + 1);
      if (!operand.is_local() || uses[operand.index] != 1 || locations[operand.index].first <= 0) continue;
      const Instruction& source = body[locations[operand.index].first - 1];
      if (can_fuse(user, n, is_fused, source)) locations[operand.index].fused = &source;
    }
  }
  // What a loop reads from outside must last through all its rounds.
  std::vector<int> open_loops;
  for (int position = 1; position <= end; ++position) {
    if (body[position - 1].op == Op::begin_loop) open_loops.push_back(position);
    if (body[position - 1].op != Op::end_loop) continue;
    for (Location& location : locations) {
      if (location.first < open_loops.back() && open_loops.back() < location.last)
        location.last = std::max(location.last, position);
    }
    open_loops.pop_back();
  }
}

// How often each instruction may be expected to run, by its position.
std::vector<double> frequencies_of(const Function& function) {
  constexpr double kRoundsOfALoop = 8;
  std::vector<double> frequencies{1};
  for (const Instruction& step : function.body) {
    const double factor = step.op == Op::begin_loop ? kRoundsOfALoop : step.op == Op::end_loop ? 1 / kRoundsOfALoop : 1;
    frequencies.push_back(frequencies.back() * factor);
  }
  return frequencies;
}

// Goes backward through the branches, since intervals alone would also keep what only the other arm reads or writes.
std::vector<std::vector<int>> find_kept(const Function& function, const std::vector<Location>& locations) {
  using Locals = boost::dynamic_bitset<>;
  const int end = int(function.body.size());
  const auto all_that = [&](const auto& holds) {
    Locals locals(locations.size());
    for (size_t i = 0; i < locations.size(); ++i) locals[i] = holds(locations[i]);
    return locals;
  };
  Locals live = all_that([&](const Location& location) { return location.last > end; });
  const std::function<void(const Instruction&)> read = [&](const Instruction& step) {
    for (const Ref operand : step.operands) {
      if (!operand.is_local()) continue;
      const Instruction* fused = locations[operand.index].fused;
      fused ? read(*fused) : void(live.set(operand.index));
    }
  };
  std::vector<Locals> branches;
  std::vector<Locals> loops;  // what lasts through each open one
  std::vector<std::vector<int>> kept(end + 1);
  for (int position = end; position > 0; --position) {
    const Instruction& step = function.body[position - 1];
    if (step.op == Op::end_if) branches.push_back(live);
    if (step.op == Op::begin_else) std::swap(live, branches.back());
    if (step.op == Op::begin_if) {
      live |= branches.back();
      branches.pop_back();
    }
    if (step.op == Op::end_loop) {
      int begin = position - 1;
      for (int open = 1; (open += int{function.body[begin - 1].op == Op::end_loop} -
                                  int{function.body[begin - 1].op == Op::begin_loop}) > 0;)
        --begin;
      loops.push_back(all_that([&](const Location& one) { return one.first < begin && position <= one.last; }));
    }
    if (step.op == Op::tail_call) live.reset();
    for (const Ref result : step.results) live.reset(result.index);
    if (step.result.is_local()) live.reset(step.result.index);
    if (!loops.empty()) live |= loops.back();
    if (step.op == Op::begin_loop) loops.pop_back();
    for (size_t local = live.find_first(); is_call(step.op) && local != Locals::npos; local = live.find_next(local)) {
      // What lasts through a loop may seem live before it is first written, when its register is another's.
      if (locations[local].first < position) kept[position].push_back(int(local));
    }
    read(step);
  }
  return kept;
}

}  // namespace

Allocation::Allocation(const TypedProgram& program, const Function& function) : locations(program.boxes.size()) {
  find_lifetimes(program, function, locations);
  kept_across = find_kept(function, locations);
  size_t most_operands = 0;
  for (const Instruction& step : function.body) {
    if (step.op == Op::routine) most_operands = std::max(most_operands, step.operands.size());
  }
  frame_size = owners_offset = int(most_operands * sizeof(Value*));
  for (const Instruction& step : function.body) {
    if (step.op != Op::routine || !step.result.is_local() || locations[step.result.index].offset != Location::kNone)
      continue;
    locations[step.result.index].offset = std::exchange(frame_size, frame_size + sizeof(Value));
    ++owner_count;
  }

  std::vector<int> order;
  for (int local = 0; local < int(locations.size()); ++local) {
    Location& location = locations[local];
    if (location.first == Location::kNone || location.fused || location.offset != Location::kNone) continue;
    if (program.boxes[local]) {
      location.offset = std::exchange(frame_size, frame_size + sizeof(Value));
    } else {
      order.push_back(local);
    }
  }
  const std::vector<double> frequencies = frequencies_of(function);
  std::vector<double> uses(locations.size());
  std::vector<double> reloads(locations.size());
  std::vector<double> hottest(locations.size(), 1);
  for (size_t i = 0; i < function.body.size(); ++i) {
    for (const int local : kept_across[i + 1]) reloads[local] += frequencies[i];
    for (const Ref operand : function.body[i].operands) {
      if (!operand.is_local()) continue;
      uses[operand.index] += frequencies[i];
      hottest[operand.index] = std::max(hottest[operand.index], frequencies[i]);
    }
  }
  // Within a loop, what it defines comes before what it only reads, which costs no store.
  const auto rank = [&](int local) {
    return std::tuple(-hottest[local], -frequencies[locations[local].first], locations[local].first);
  };
  std::ranges::stable_sort(order, {}, rank);

  std::vector<const Location*> tenants[kRegisters];
  for (const int local : order) {
    Location& location = locations[local];
    // A register is free only after its last use, so that a result never overwrites an operand.
    const auto overlaps = [&](const Location* other) {
      return other->first <= location.last && location.first <= other->last;
    };
    for (int reg = kScratchRegisters; reg < kRegisters && reloads[local] <= 2 * uses[local]; ++reg) {
      if (std::ranges::any_of(tenants[reg], overlaps)) continue;
      location.reg = reg;
      tenants[reg].push_back(&location);
      break;
    }
    const bool outlives_release = owner_count > 0 && location.last > int(function.body.size());
    if (location.reg == Location::kNone || outlives_release || reloads[local] > 0) {
      location.offset = std::exchange(frame_size, frame_size + sizeof(double));
    }
  }
  if (std::ranges::any_of(function.body, [](const Instruction& step) { return step.op == Op::tail_call; })) {
    depth_offset = std::exchange(frame_size, frame_size + sizeof(int64_t));
  }
  frame_size = (frame_size + 7) / 16 * 16 + 8;  // with the return address, a multiple of 16
}

}  // namespace sheaf::typed
