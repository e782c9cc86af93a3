#include "engine/compile/keys.h"

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/invariants.h"
#include "engine/run/memo.h"

namespace sheaf {
namespace {

using Kind = Expression::Kind;

constexpr int kMostParts = 200;  // of a call that gets a memo

bool is_choice(const Builtin& builtin) {
  return builtin.primitive >= Primitive::branch && builtin.primitive <= Primitive::array_mode;
}

// Whether a reference to one cell, as that child, counts just as the cell's value does. `is_read` says that of `e`.
bool only_reads(const Expression& e, size_t child, bool is_read) {
  if (e.kind == Kind::operation) return e.op != Operator::span;
  if (e.kind == Kind::array || e.kind == Kind::row) return true;
  if (e.kind == Kind::memo) return is_read;
  if (e.kind != Kind::builtin) return false;
  const Primitive primitive = e.builtin->primitive;
  const Passing passing = e.builtin->passing_of(child);
  if (passing == Passing::scalar || passing == Passing::single) return true;
  if (passing == Passing::lazy) return is_read && (is_choice(*e.builtin) || primitive == Primitive::lookup_in_column);
  const bool is_criterion = primitive == Primitive::fold_if ? child == 1 : primitive == Primitive::fold_ifs;
  return is_criterion && passing == Passing::raw;
}

template <class T>
void add_once(std::vector<T>& all, const T& one) {
  if (std::ranges::find(all, one) == all.end()) all.push_back(one);
}

struct Keys {
  // False if the expression takes more from the row than values, or is large.
  bool add_those_of(const Expression& e, bool is_read) {
    if (++parts > kMostParts || e.kind == Kind::lambda || e.kind == Kind::let || e.kind == Kind::unknown) return false;
    if (e.kind == Kind::builtin && has_effects(*e.builtin, e.children.size())) return false;
    if (e.kind == Kind::variable) add_once(is_read ? variables : others, e.variable);
    if (e.kind == Kind::reference && is_fill && e.analysis.reads_row) {
      add_once(cells, e.reference);
      return is_read && e.reference.reference.is_cell;
    }
    for (size_t i = 0; i < e.children.size(); ++i) {
      if (!add_those_of(e.children[i], only_reads(e, i, is_read))) return false;
    }
    return true;
  }

  bool is_fill;
  int parts = 0;
  std::vector<SheetReference> cells;
  std::vector<Variable> variables;
  std::vector<Variable> others;
};

// A search of a range costs more than finding its result again does. In a fill, so does work on a text or a date.
bool is_costly(const Expression& e, bool is_in_lambda) {
  if (e.kind != Kind::builtin || e.analysis.is_light || is_choice(*e.builtin) || e.builtin->kernel ||
      e.builtin->has(Trait::spills | Trait::loop)) {
    return false;
  }
  return e.analysis.reads_ranges ||
         (!is_in_lambda && e.builtin->primitive == Primitive::none && !e.builtin->has(Trait::stacks_rows));
}

struct Surroundings {
  bool is_fill;
  bool repeats;
  bool is_in_lambda;
  bool is_read;
  size_t key_count = MemoNode::kMostKeys + 1;  // of the nearest memo, which leaves nothing to one with the same keys
};

void mark(Expression& e, Surroundings around) {
  if (e.kind == Kind::lambda) return mark(e.children[0], {around.is_fill, true, true, false});
  Keys keys{around.is_fill};
  bool is_marked = around.repeats && is_costly(e, around.is_in_lambda) && keys.add_those_of(e, around.is_read);
  std::erase_if(keys.variables, [&](Variable one) { return std::ranges::count(keys.others, one) > 0; });
  const size_t count = keys.cells.size() + keys.variables.size();
  is_marked = is_marked && count > 0 && count < around.key_count;
  for (size_t i = 0; i < e.children.size(); ++i) {
    mark(e.children[i], {around.is_fill, around.repeats, around.is_in_lambda, only_reads(e, i, around.is_read),
                         is_marked ? count : around.key_count});
  }
  if (!is_marked) return;
  Expression memo{.kind = Kind::memo, .index = kMemoWithKeys, .captures = keys.variables, .analysis = e.analysis};
  memo.children.push_back(std::move(e));
  e = std::move(memo);
}

}  // namespace

void mark_keys(Expression& body, bool is_fill, bool repeats) { mark(body, {is_fill, repeats, !is_fill, is_fill}); }

}  // namespace sheaf
