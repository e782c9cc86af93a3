#include "engine/run/table_cache.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

namespace sheaf {
namespace {

constexpr size_t kEntriesPerGeneration = 1024;
constexpr int64_t kElementsPerGeneration = kMaxArraySize;
constexpr int64_t kElementsBetweenSweeps = 1 << 17;
constexpr size_t kMostTables = 16;

struct Entry {
  std::string key;
  std::shared_ptr<void> data;
  uint64_t stamp = 0;
  std::vector<Value> arrays;  // held, so that no other array gets the address in the key
  int64_t elements = 0;       // of those, or the bytes of a text
};

uint64_t mix(uint64_t hash, uint64_t word) { return (std::rotl(hash, 29) ^ word) * 0x9e37'79b9'7f4a'7c15; }

}  // namespace

class TableCache::Entries {
 public:
  // Null if there is none. `hash` need only tell apart the few keys that are in steady use.
  Entry* find(std::string_view key, uint64_t hash) {
    Entry*& recent = recent_[hash >> (64 - kRecentBits)];
    return recent && recent->key == key ? recent : find_elsewhere(key, recent);
  }

  [[gnu::noinline]] Entry* find_elsewhere(std::string_view key, Entry*& recent) {
    if (const auto found = young_.find(key); found != young_.end()) return recent = found->second.get();
    auto node = old_.extract(key);
    return node ? recent = &add(std::move(node.mapped())) : nullptr;
  }

  Entry& add(std::unique_ptr<Entry> entry) {
    if (young_elements_ > next_sweep_) sweep();
    if (young_.size() >= kEntriesPerGeneration || young_elements_ > kElementsPerGeneration) {
      recent_ = {};
      old_ = std::exchange(young_, {});
      young_elements_ = 0;
      next_sweep_ = kElementsBetweenSweeps;
    }
    young_elements_ += entry->elements;
    const std::string_view key = entry->key;
    return *young_.emplace(key, std::move(entry)).first->second;
  }

  // Null if one of the tables is an array that has not been asked about before.
  [[gnu::noinline]] Entry* add_for(std::string_view key, std::span<const Table> tables) {
    bool has_new_array = false;
    for (const Table& table : tables)
      has_new_array |= !table.is_range() && table.source().array().count_use_as_key() == 0;
    if (has_new_array) return nullptr;
    auto added = std::make_unique<Entry>(Entry{std::string(key)});
    for (const Table& table : tables) {
      if (!table.is_range()) added->elements += added->arrays.emplace_back(table.source()).array().size().count();
    }
    return &add(std::move(added));
  }

  std::string text_key;

 private:
  static constexpr int kRecentBits = 8;
  using Generation = std::unordered_map<std::string_view, std::unique_ptr<Entry>>;

  // Nobody can ask again about an array that only this cache still holds.
  void sweep() {
    std::unordered_map<const Array*, uint32_t> holds;
    for (const Generation* generation : {&young_, &old_}) {
      for (const auto& [key, entry] : *generation) {
        for (const Value& array : entry->arrays) ++holds[&array.array()];
      }
    }
    for (auto& [array, count] : holds) count = array->references.load(std::memory_order_relaxed) - count;
    const auto is_dead = [&](const auto& item) {
      const std::vector<Value>& arrays = item.second->arrays;
      return std::any_of(arrays.begin(), arrays.end(), [&](const Value& one) { return holds[&one.array()] == 0; });
    };
    recent_ = {};
    std::erase_if(young_, is_dead);
    std::erase_if(old_, is_dead);
    young_elements_ = 0;
    for (const auto& [key, entry] : young_) young_elements_ += entry->elements;
    next_sweep_ = 2 * young_elements_ + kElementsBetweenSweeps;
  }

  Generation young_;
  Generation old_;
  std::array<Entry*, 1 << kRecentBits> recent_{};  // all in the young generation
  int64_t young_elements_ = 0;
  int64_t next_sweep_ = kElementsBetweenSweeps;
};

TableCache::TableCache() = default;
TableCache::~TableCache() = default;

std::shared_ptr<void> TableCache::find(std::span<const Table> tables, Context::Maker maker, uint64_t variant) {
  if (tables.size() > kMostTables) return maker();
  uint64_t words[2 + 3 * kMostTables];
  uint64_t* next = words;
  uint64_t hash = 0;
  const auto add = [&](uint64_t word) { hash = mix(hash, *next++ = word); };
  const auto add_size = [&](Size size) { add(uint64_t(size.rows) << 32 | uint32_t(size.columns)); };
  add(reinterpret_cast<uintptr_t>(maker));
  add(variant);
  uint64_t stamp = 0;
  for (const Table& table : tables) {
    if (table.is_range()) {
      const Range range = table.range();
      // No address of an array has the highest bit.
      add(uint64_t{1} << 63 | uint64_t(range.sheet) << 48 | uint64_t(range.left) << 32 | uint32_t(range.top));
      if ((variant & kOutlastsEdits) == 0) stamp += table.cells().stamp(range);
    } else if (table.source().is_array()) {
      add(reinterpret_cast<uintptr_t>(&table.source().array()));
      add_size(table.offset());
    } else {
      return maker();
    }
    add_size(table.size());
  }
  const std::string_view key(reinterpret_cast<const char*>(words), (next - words) * sizeof(uint64_t));
  if (!entries_) entries_ = std::make_unique<Entries>();
  Entry* entry = entries_->find(key, hash);
  if (!entry) entry = entries_->add_for(key, tables);
  if (!entry) return maker();
  if (!entry->data || entry->stamp != stamp) {
    entry->data = maker();
    entry->stamp = stamp;
  }
  return entry->data;
}

std::shared_ptr<void> TableCache::find(std::string_view text, Context::Maker maker) {
  if (!entries_) entries_ = std::make_unique<Entries>();
  // The complement keeps these keys apart from those of tables.
  const uintptr_t kind = ~reinterpret_cast<uintptr_t>(maker);
  std::string& key = entries_->text_key;
  key.resize(sizeof kind + text.size());
  std::memcpy(key.data(), &kind, sizeof kind);
  text.copy(key.data() + sizeof kind, text.size());
  uint64_t ending = 0;
  std::memcpy(&ending, key.data() + text.size(), sizeof ending);
  Entry* entry = entries_->find(key, mix(kind + text.size(), ending));
  if (!entry) entry = &entries_->add(std::make_unique<Entry>(Entry{.key = key, .elements = std::ssize(text)}));
  if (!entry->data) entry->data = maker();
  return entry->data;
}

void TableCache::clear() { entries_.reset(); }

}  // namespace sheaf
