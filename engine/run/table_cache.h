// What Context::cached keeps. Entries live in two generations: when the young one is full the old one is dropped, so an
// index in steady use outlasts any number of entries that are asked for once.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "engine/builtin/context.h"

namespace sheaf {

class TableCache {
 public:
  std::shared_ptr<void> find(std::span<const Table> tables, Context::Maker maker, uint64_t variant);
  std::shared_ptr<void> find(std::string_view text, Context::Maker maker);
  void clear();

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<void> data;
    uint64_t stamp = 0;
    std::vector<Value> arrays;  // held, so that no other array gets the address in the key
  };
  using Generation = std::unordered_map<std::string_view, std::unique_ptr<Entry>>;

  // The entry for a key, new and empty if there is none.
  Entry& entry_for(std::string_view key, int64_t elements);

  Generation young_;
  Generation old_;
  int64_t young_elements_ = 0;
  Entry* last_ = nullptr;
  std::string text_key_;
};

}  // namespace sheaf
