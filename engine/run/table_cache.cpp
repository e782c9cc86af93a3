#include "engine/run/table_cache.h"

namespace sheaf {
namespace {

constexpr size_t kEntriesPerGeneration = 1024;
constexpr int64_t kArrayElementsPerGeneration = kMaxArraySize;
constexpr size_t kMostTables = 16;

}  // namespace

TableCache::Entry& TableCache::entry_for(std::string_view key, int64_t elements) {
  if (last_ && last_->key == key) return *last_;
  if (const auto found = young_.find(key); found != young_.end()) return *(last_ = found->second.get());

  std::unique_ptr<Entry> entry;
  if (auto node = old_.extract(key)) {
    entry = std::move(node.mapped());
  } else {
    entry = std::make_unique<Entry>(Entry{std::string(key)});
  }
  if (young_.size() >= kEntriesPerGeneration || young_elements_ > kArrayElementsPerGeneration) {
    old_ = std::exchange(young_, {});
    young_elements_ = 0;
  }
  young_elements_ += elements;
  last_ = entry.get();
  young_.emplace(last_->key, std::move(entry));
  return *last_;
}

std::shared_ptr<void> TableCache::find(std::span<const Table> tables, Context::Maker maker, uint64_t variant) {
  if (tables.size() > kMostTables) return maker();
  uint64_t words[2 + 3 * kMostTables];
  size_t size = 0;
  const auto add = [&](uint64_t high, uint64_t low) { words[size++] = high << 32 | low; };
  add(0, reinterpret_cast<uintptr_t>(maker));
  add(0, variant);
  uint64_t stamp = 0;
  int64_t elements = 0;
  for (const Table& table : tables) {
    if (table.is_single_value()) return maker();
    if (table.is_range()) {
      const Range range = table.range();
      add(0, range.sheet);
      add(range.top, range.left);
      stamp += table.cells_->stamp(range);
    } else {
      add(0, reinterpret_cast<uintptr_t>(&table.source_.array()));
      add(table.top_, table.left_);
      elements += table.source_.array().size().count();
    }
    add(table.rows(), table.columns());
  }

  Entry& entry = entry_for({reinterpret_cast<const char*>(words), size * sizeof(uint64_t)}, elements);
  if (!entry.data || entry.stamp != stamp) {
    entry.data = maker();
    entry.stamp = stamp;
    entry.arrays.clear();
    for (const Table& table : tables) {
      if (!table.is_range()) entry.arrays.push_back(table.source_);
    }
  }
  return entry.data;
}

std::shared_ptr<void> TableCache::find(std::string_view text, Context::Maker maker) {
  // The complement keeps these keys apart from those of tables.
  const uintptr_t kind = ~reinterpret_cast<uintptr_t>(maker);
  text_key_.assign(reinterpret_cast<const char*>(&kind), sizeof kind).append(text);
  Entry& entry = entry_for(text_key_, int64_t(text.size()));
  if (!entry.data) entry.data = maker();
  return entry.data;
}

void TableCache::clear() {
  young_.clear();
  old_.clear();
  young_elements_ = 0;
  last_ = nullptr;
}

}  // namespace sheaf
