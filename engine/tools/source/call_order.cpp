#include "engine/tools/source/call_order.h"

#include <set>

#include "engine/compile/binder.h"

namespace sheaf {

std::vector<const NamedFunction*> with_callees_first(const Workbook& workbook,
                                                     std::span<const NamedFunction* const> functions) {
  struct Visit {
    const NamedFunction* function;
    bool has_callees_done = false;
  };
  std::vector<Visit> waiting;
  for (auto function = functions.rbegin(); function != functions.rend(); ++function) waiting.push_back({*function});
  std::set<const NamedFunction*> seen;
  std::vector<const NamedFunction*> order;
  while (!waiting.empty()) {
    const auto [function, has_callees_done] = waiting.back();
    waiting.pop_back();
    if (has_callees_done) order.push_back(function);
    if (!seen.insert(function).second) continue;
    waiting.push_back({function, true});
    const BoundFormula bound(workbook.scope(), *function);
    const auto& nodes = function->body->nodes;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (const NamedFunction* callee = bound.meaning(*node).function) waiting.push_back({callee});
    }
  }
  return order;
}

}  // namespace sheaf
