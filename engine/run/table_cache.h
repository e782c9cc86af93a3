// What Context::cached keeps. Entries live in two generations: when the young one is full the old one is dropped, so an
// index in steady use outlasts any number of entries that are asked for once.
// An array gets an entry only when it is asked about a second time, and loses it soon after its last user has let go.
#pragma once

#include <memory>

#include "engine/builtin/context.h"

namespace sheaf {

// With this bit in its variant, an entry outlasts edits to its tables, and must follow their stamps itself.
inline constexpr uint64_t kOutlastsEdits = uint64_t{1} << 63;

class TableCache {
 public:
  TableCache();
  ~TableCache();

  std::shared_ptr<void> find(std::span<const Table> tables, Context::Maker maker, uint64_t variant);
  std::shared_ptr<void> find(std::string_view text, Context::Maker maker);
  void clear();

 private:
  class Entries;
  std::unique_ptr<Entries> entries_;  // made on first use
};

}  // namespace sheaf
