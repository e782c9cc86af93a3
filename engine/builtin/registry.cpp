#include "engine/builtin/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/value/name_map.h"

namespace sheaf {
namespace {

// Whether so few edits turn one text into the other. Swapping two neighbours counts as one.
bool is_within(size_t edits, std::string_view a, std::string_view b) {
  const size_t same = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.size() > b.size() + edits || b.size() > a.size() + edits) return false;
  if (a.empty() || b.empty()) return true;
  if (edits == 0) return false;
  const auto after = [&](size_t in_a, size_t in_b) { return is_within(edits - 1, a.substr(in_a), b.substr(in_b)); };
  const bool is_swap = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return after(1, 1) || after(1, 0) || after(0, 1) || (is_swap && after(2, 2));
}

}  // namespace

struct BuiltinRegistry::Index {
  NameMap<const Builtin*, std::string_view> builtins;
};

void BuiltinRegistry::add(std::span<const Family> families) {
  for (const Family& family : families) {
    for (const Builtin& builtin : family.builtins) {
      entries_.push_back({builtin.name(), family.name, &builtin});
      for (std::string_view rest = builtin.aliases; !rest.empty();) {
        entries_.push_back({rest.substr(0, rest.find(' ')), family.name, &builtin});
        rest.remove_prefix(std::min(rest.size(), entries_.back().name.size() + 1));
      }
    }
  }
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) { return a.name < b.name; });
  const auto index = std::make_shared<Index>();
  index->builtins.reserve(entries_.size());
  for (const Entry& entry : entries_) index->builtins[entry.name] = entry.builtin;
  index_ = index;
}

const Builtin* BuiltinRegistry::find(std::string_view name) const {
  if (!index_) return nullptr;
  const auto found = index_->builtins.find(name);
  return found == index_->builtins.end() ? nullptr : found->second;
}

std::string wrong_count_message(const Builtin& builtin, size_t count) {
  const size_t least = builtin.required;
  const size_t most = builtin.parameters.size();
  std::string wanted = fmt::format("{} {} {}", least, most == least + 1 ? "or" : "to", most);
  if (most == least) wanted = std::to_string(least);
  if (builtin.group == 1) wanted = fmt::format("{} or more", least);
  if (builtin.group > 1) wanted = fmt::format("{}, {} or more", least, least + builtin.group);
  return fmt::format("{} takes {} argument{}{}, but got {}", builtin.name(), wanted, wanted == "1" ? "" : "s",
                     builtin.group > 1 ? fmt::format(" in groups of {}", builtin.group) : "", count);
}

std::string closest_name(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr size_t kLongest = 255;
  const std::string upper = to_upper(name.substr(0, kLongest));
  size_t best = std::min<size_t>(upper.size() / 3, 2) + 1;
  std::string_view closest;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() >= upper.size() + best || candidate.size() + best <= upper.size()) continue;
    for (const std::string other = to_upper(candidate); best > 0 && is_within(best - 1, upper, other); --best)
      closest = candidate;
  }
  return std::string(closest);
}

}  // namespace sheaf
