// A table by name, in which case does not matter. Looking a name up makes no copy of it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <string_view>

#include "engine/value/unicode.h"

namespace sheaf {

struct NameHash {
  using is_transparent = void;

  // FNV-1a, without the bit in which the cases of ASCII differ.
  static size_t of_bytes(std::string_view bytes) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : bytes) hash = (hash ^ uint8_t(byte | 0x20)) * 0x100000001b3;
    return hash;
  }
  size_t operator()(std::string_view name) const { return is_ascii(name) ? of_bytes(name) : of_bytes(fold_case(name)); }
};

struct NameEqual {
  using is_transparent = void;

  bool operator()(std::string_view a, std::string_view b) const { return a == b || equal_ignoring_case(a, b); }
};

// With string_view for the key, the names must outlive it.
template <class T, class Key = std::string>
using NameMap = boost::unordered_flat_map<Key, T, NameHash, NameEqual>;

}  // namespace sheaf
