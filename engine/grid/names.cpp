#include "engine/grid/names.h"

#include "engine/builtin/registry.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// Of each kind, or many unknown names among many known ones would cost their product.
constexpr size_t kMostSuggested = 500;

template <class Key, class Definition>
void put(auto& indexes, Key key, std::deque<Definition>& all, Definition&& definition) {
  const auto [entry, is_new] = indexes.try_emplace(std::move(key), all.size());
  (is_new ? all.emplace_back() : all[entry->second]) = std::forward<Definition>(definition);
}

template <class Key, class Definition>
void take_out(auto& indexes, const Key& key, std::deque<Definition>& all) {
  const auto entry = indexes.extract(key);
  if (!entry) return;
  all.erase(all.begin() + ptrdiff_t(entry.mapped()));
  if (entry.mapped() == all.size()) return;
  for (auto& [other, index] : indexes) index -= size_t{index > entry.mapped()};
}

}  // namespace

void Names::add_sheet(std::string_view name) { sheet_indexes_.emplace(fold_case(name), int(sheet_indexes_.size())); }

void Names::define(NamedFunction function) {
  std::string key = fold_case(function.name);
  put(function_indexes_, std::move(key), functions_, std::move(function));
}

void Names::define(NamedRange range) {
  std::pair key(fold_case(range.name), range.scope);
  put(range_indexes_, std::move(key), ranges_, std::move(range));
}

void Names::remove_sheet(std::string_view name) { sheet_indexes_.erase(fold_case(name)); }

void Names::remove_function(std::string_view name) { take_out(function_indexes_, fold_case(name), functions_); }

void Names::remove_range(std::string_view name, int scope) {
  take_out(range_indexes_, std::pair(fold_case(name), scope), ranges_);
}

std::optional<int> Names::find_sheet(std::string_view name) const {
  const auto found = sheet_indexes_.find(fold_case(name));
  return found == sheet_indexes_.end() ? std::nullopt : std::optional(found->second);
}

const NamedFunction* Names::find_function(std::string_view name) const {
  const auto found = function_indexes_.find(fold_case(name));
  return found == function_indexes_.end() ? nullptr : &functions_[found->second];
}

const NamedRange* Names::find_name(std::string_view name, int from_sheet) const {
  for (const int scope : {from_sheet, kNoSheet}) {
    const auto found = range_indexes_.find({fold_case(name), scope});
    if (found != range_indexes_.end()) return &ranges_[found->second];
  }
  return nullptr;
}

std::string Names::advise_on(std::string_view name, std::vector<std::string_view> variables) const {
  if (std::string hint = hint_ ? hint_(name) : ""; !hint.empty()) return hint;
  std::vector<std::string_view> known = std::move(variables);
  for (size_t i = 0; i < std::min(functions_.size(), kMostSuggested); ++i) known.push_back(functions_[i].name);
  for (size_t i = 0; i < std::min(ranges_.size(), kMostSuggested); ++i) {
    if (ranges_[i].scope == kNoSheet) known.push_back(ranges_[i].name);
  }
  for (const BuiltinRegistry::Entry& entry : builtins_->entries()) known.push_back(entry.name);
  const std::string closest = closest_name(name, known);
  return closest.empty() ? "" : "did you mean " + closest + "?";
}

}  // namespace sheaf
