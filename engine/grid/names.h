// The names of a workbook's sheets, functions and ranges. All ignore case.
#pragma once

#include <deque>
#include <map>

#include "engine/compile/compiler.h"
#include "engine/value/name_map.h"

namespace sheaf {

class Names final : public Scope {
 public:
  using Hint = std::function<std::string(std::string_view name)>;

  explicit Names(const BuiltinRegistry& builtins) : builtins_(&builtins) {}

  void add_sheet(std::string_view name);
  void define(NamedFunction function);
  void define(NamedRange range);
  void remove_sheet(std::string_view name);
  void remove_function(std::string_view name);
  void remove_range(std::string_view name, int scope);
  void set_builtins(const BuiltinRegistry& builtins) { builtins_ = &builtins; }
  void set_hint(Hint hint) { hint_ = std::move(hint); }

  // In the order of their first definition.
  const std::deque<NamedFunction>& functions() const { return functions_; }
  const std::deque<NamedRange>& ranges() const { return ranges_; }

  const BuiltinRegistry& builtins() const override { return *builtins_; }
  std::optional<int> find_sheet(std::string_view name) const override;
  const NamedFunction* find_function(std::string_view name) const override;
  const NamedRange* find_name(std::string_view name, int from_sheet) const override;
  std::string advise_on(std::string_view name, std::vector<std::string_view> variables) const override;

 private:
  const BuiltinRegistry* builtins_;
  Hint hint_;
  std::deque<NamedFunction> functions_;
  std::deque<NamedRange> ranges_;
  NameMap<int> sheet_indexes_;
  NameMap<size_t> function_indexes_;
  std::map<int, NameMap<size_t>> range_indexes_;  // by scope
};

}  // namespace sheaf
