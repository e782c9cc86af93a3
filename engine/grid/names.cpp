#include "engine/grid/names.h"

#include "engine/builtin/registry.h"

namespace sheaf {
namespace {

// Of each kind, or many unknown names among many known ones would cost their product.
constexpr size_t kMostSuggested = 500;

template <class Definition>
void put(NameMap<size_t>& indexes, std::deque<Definition>& all, Definition&& definition) {
  const auto [entry, is_new] = indexes.try_emplace(definition.name, all.size());
  if (is_new)
    all.push_back(std::forward<Definition>(definition));
  else
    all[entry->second] = std::forward<Definition>(definition);
}

// Gives the index that it had, if others have moved up to close the gap.
template <class Definition>
std::optional<size_t> take_out(NameMap<size_t>& indexes, std::string_view name, std::deque<Definition>& all) {
  const auto entry = indexes.find(name);
  if (entry == indexes.end()) return std::nullopt;
  const size_t index = entry->second;
  indexes.erase(entry);
  all.erase(all.begin() + ptrdiff_t(index));
  return index < all.size() ? std::optional(index) : std::nullopt;
}

void close_gap(NameMap<size_t>& indexes, size_t gap) {
  for (auto& [name, index] : indexes) index -= size_t{index > gap};
}

}  // namespace

void Names::add_sheet(std::string_view name) { sheet_indexes_.emplace(name, int(sheet_indexes_.size())); }

void Names::define(NamedFunction function) { put(function_indexes_, functions_, std::move(function)); }

void Names::define(NamedRange range) {
  NameMap<size_t>& indexes = range_indexes_[range.scope];
  put(indexes, ranges_, std::move(range));
}

void Names::remove_sheet(std::string_view name) { sheet_indexes_.erase(name); }

void Names::remove_function(std::string_view name) {
  if (const auto gap = take_out(function_indexes_, name, functions_)) close_gap(function_indexes_, *gap);
}

void Names::remove_range(std::string_view name, int scope) {
  const auto gap = take_out(range_indexes_[scope], name, ranges_);
  if (!gap) return;
  for (auto& [other, indexes] : range_indexes_) close_gap(indexes, *gap);
}

std::optional<int> Names::find_sheet(std::string_view name) const {
  const auto found = sheet_indexes_.find(name);
  return found == sheet_indexes_.end() ? std::nullopt : std::optional(found->second);
}

const NamedFunction* Names::find_function(std::string_view name) const {
  if (functions_.empty()) return nullptr;
  const auto found = function_indexes_.find(name);
  return found == function_indexes_.end() ? nullptr : &functions_[found->second];
}

const NamedRange* Names::find_name(std::string_view name, int from_sheet) const {
  for (const int scope : {from_sheet, kNoSheet}) {
    const auto indexes = range_indexes_.find(scope);
    if (indexes == range_indexes_.end()) continue;
    if (const auto found = indexes->second.find(name); found != indexes->second.end()) return &ranges_[found->second];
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
