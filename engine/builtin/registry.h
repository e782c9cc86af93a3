// The built-ins that a workbook is handed, by name.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

struct Builtin;
struct Family;

class BuiltinRegistry {
 public:
  struct Entry {
    std::string_view name;  // in upper case; the built-in's own name or an alias
    std::string_view family;
    const Builtin* builtin;
  };

  // Of two built-ins with one name, the later is found. The built-ins must outlive the registry.
  void add(std::span<const Family> families);

  const Builtin* find(std::string_view name) const;            // ignores case
  std::span<const Entry> entries() const { return entries_; }  // sorted by name

 private:
  struct Index;

  std::vector<Entry> entries_;
  std::shared_ptr<const Index> index_;
};

// "ROUND takes 1 or 2 arguments, but got 3"
std::string wrong_count_message(const Builtin& builtin, size_t count);

// The candidate that `name` is most likely a slip for, or "" if none is close.
std::string closest_name(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace sheaf
