#include "engine/builtin/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/builtin/builtin.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// Swapping two neighbours counts as one edit.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1), previous(b.size() + 1), current(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], before[j - 2] + 1);
      }
    }
    before.swap(previous);
    previous.swap(current);
  }
  return previous.back();
}

}  // namespace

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
}

const Builtin* BuiltinRegistry::find(std::string_view name) const {
  const std::string upper = to_upper(name);
  const auto after = std::upper_bound(entries_.begin(), entries_.end(), upper,
                                      [](std::string_view key, const Entry& entry) { return key < entry.name; });
  return after != entries_.begin() && after[-1].name == upper ? after[-1].builtin : nullptr;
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
    if (const size_t distance = edit_distance(upper, to_upper(candidate)); distance < best) {
      best = distance;
      closest = candidate;
    }
  }
  return std::string(closest);
}

}  // namespace sheaf
