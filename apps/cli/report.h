// Prints the lists that diff and info give, under titles or as members of a JSON object. An item is spelt only when it
// is printed, as there may be millions.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace sheaf::cli {

using ItemText = std::function<std::string(size_t index)>;

// Prints nothing for an empty list. On a terminal a long list is cut short. The lines are printed as they are.
void print_section(std::string_view title, size_t count, const ItemText& line_of);
// Prints `before`, the key and the list.
void print_json_list(std::string_view before, std::string_view key, size_t count, const ItemText& json_of);

template <class Items, class Spell>
void print_section(std::string_view title, const Items& items, Spell line_of) {
  print_section(title, items.size(), ItemText([&](size_t index) { return line_of(items[index]); }));
}

template <class Items, class Spell>
void print_json_list(std::string_view before, std::string_view key, const Items& items, Spell json_of) {
  print_json_list(before, key, items.size(), ItemText([&](size_t index) { return json_of(items[index]); }));
}

}  // namespace sheaf::cli
