#include "functions/lookup/search.h"

#include <numeric>

#include "engine/builtin/cell_reader.h"
#include "engine/builtin/index_demand.h"
#include "engine/value/coerce.h"
#include "engine/value/key_set.h"
#include "functions/text/wildcard.h"

namespace sheaf {
namespace {

using Position = std::optional<int>;

int filled_length(const Table& line) { return int(line.filled_size().count()); }

template <class Test>
Position scan(const Table& line, int length, bool backward, Test test) {
  CellReader cells(line);
  for (int i = 0; i < length; ++i) {
    const int position = backward ? length - 1 - i : i;
    if (test(cells[position], position)) return position;
  }
  return std::nullopt;
}

// Of equally near values, the first met wins.
Position scan_for_key(const Table& line, const Value& key, Match match, bool backward) {
  const int side = match == Match::or_smaller ? -1 : 1;
  Position nearest;
  Value nearest_value;
  const Position exact = scan(line, filled_length(line), backward, [&](const Value& value, int position) {
    if (value.type() != key.type()) return false;
    if (match == Match::exact) return same_key(value, key);
    const int order = compare(value, key) * side;
    if (order > 0 && (!nearest || compare(value, nearest_value) * side < 0)) {
      nearest = position;
      nearest_value = value.borrow();
    }
    return order == 0;
  });
  return exact ? exact : nearest;
}

// Steps to the nearest value of one type. Where that is far again and again, it keeps a list of their positions.
class ValuesOfType {
 public:
  ValuesOfType(Context& context, const Table& line, Type type)
      : context_(context), cells_(line), type_(type), length_(filled_length(line)) {}

  int length() const { return length_; }
  Value operator[](int position) { return cells_[position]; }

  // The first from `start` on, in steps of 1 or -1, before `end`.
  Position nearest(int start, int end, int step) {
    for (int position = start; position != end; position += step) {
      if (cells_[position].type() == type_) return position;
      if (std::abs(position - start) != kFewestCellsToIndex || !has_list()) continue;
      const std::vector<int>& positions = *list_->positions;
      const auto after = std::lower_bound(positions.begin(), positions.end(), position);
      if (after == (step > 0 ? positions.end() : positions.begin())) break;
      const int found = step > 0 ? after[0] : after[-1];
      return (end - found) * step > 0 ? Position(found) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  struct List {
    IndexDemand<> demand;
    std::optional<std::vector<int>> positions;
  };

  bool has_list() {
    if (list_) return list_->positions.has_value();
    list_ = context_.cached<List>(cells_.table(), uint64_t(type_));
    if (!list_->demand.is_due()) return false;
    if (list_->positions) return true;
    std::vector<int>& positions = list_->positions.emplace();
    for (int position = 0; position < length_; ++position) {
      if (cells_[position].type() == type_) positions.push_back(position);
    }
    return true;
  }

  Context& context_;
  CellReader cells_;
  Type type_;
  int length_;
  std::shared_ptr<List> list_;
};

// In a line sorted in the direction of `sign`, the last value that is not past the key.
Position last_not_past(ValuesOfType& values, const Value& key, int sign) {
  Position found;
  for (int low = 0, high = values.length() - 1; low <= high;) {
    const int middle = std::midpoint(high, low);  // the upper of two, which shows on unsorted data
    const Position probe = values.nearest(middle, low - 1, -1);
    if (probe && compare(values[*probe], key) * sign > 0) {
      high = *probe - 1;
    } else {
      if (probe) found = probe;
      low = middle + 1;
    }
  }
  return found;
}

Position halve(Context& context, const Table& line, const Value& key, Match match, int sign) {
  ValuesOfType values(context, line, key.type());
  const Position before = last_not_past(values, key, sign);
  if (match == (sign > 0 ? Match::or_smaller : Match::or_larger)) return before;
  if (before && same_key(values[*before], key)) return before;
  return match == Match::exact ? std::nullopt : values.nearest(before.value_or(-1) + 1, values.length(), 1);
}

// Where each distinct value of a line is first met in one direction.
class LineIndex {
 public:
  IndexDemand<> demand;

  Position find(const Table& line, const Value& key, Match match, bool backward) {
    extend(line, backward);
    const int number = match == Match::exact ? keys_.find(key) : nearest(key, match);
    if (number == KeySet::kAbsent || positions_[number] >= line.count()) return std::nullopt;
    return positions_[number];
  }

 private:
  void extend(const Table& line, bool backward) {
    if (line.count() <= covered_) return;
    constexpr int kLookAhead = 12;
    CellReader cells(line);
    CellReader ahead(line);
    const int end = filled_length(line);
    for (int position = covered_; position < end; ++position) {
      if (position + kLookAhead < end) keys_.prefetch(ahead[position + kLookAhead]);
      const int number = keys_.add(cells[position]);
      if (number == int(positions_.size())) positions_.push_back(position);
      if (backward) positions_[number] = position;
    }
    covered_ = std::max(covered_, end);
  }

  int nearest(const Value& key, Match match) {
    const auto value_of = [&](int number) -> const Value& { return keys_.key(number)[0]; };
    if (sorted_.empty()) {
      for (int number = 0; number < keys_.size(); ++number) {
        if (!value_of(number).is_blank() && !value_of(number).is_error()) sorted_.push_back(number);
      }
      std::sort(sorted_.begin(), sorted_.end(), [&](int a, int b) { return compare(value_of(a), value_of(b)) < 0; });
    }
    const bool smaller = match == Match::or_smaller;
    auto at = std::partition_point(sorted_.begin(), sorted_.end(), [&](int number) {
      const int order = compare(value_of(number), key);
      return order < 0 || (smaller && order == 0);
    });
    if (at == (smaller ? sorted_.begin() : sorted_.end())) return KeySet::kAbsent;
    if (smaller) --at;
    return value_of(*at).type() == key.type() ? *at : KeySet::kAbsent;
  }

  int covered_ = 0;
  KeySet keys_;
  std::vector<int> positions_;  // by the key's number
  std::vector<int> sorted_;     // the keys' numbers, made for the first inexact search
};

// Looks only at what is filled.
Position search_unsorted(Context& context, const Table& line, const Value& key, Match match, bool backward) {
  if (line.count() >= kFewestCellsToIndex) {
    // A first exact match does not depend on what follows it, so columns that start alike share one index.
    const bool extensible = match == Match::exact && !backward;
    const auto index = context.cached<LineIndex>(extensible ? line.row(0) : line, extensible ? 0 : backward ? 1 : 2);
    if (index->demand.is_due()) return index->find(line, key, match, backward);
  }
  return scan_for_key(line, key, match, backward);
}

}  // namespace

Position search(Context& context, const Table& line, const Value& key, Match match, Direction direction) {
  const bool backward = direction == Direction::backward;
  if (key.is_blank()) {
    const int filled = filled_length(line);
    const bool ends_blank = filled < line.count();
    if (backward && ends_blank) return int(line.count()) - 1;
    const Position found = search_unsorted(context, line, key, Match::exact, backward);
    return found || !ends_blank ? found : filled;
  }
  if (match == Match::wildcard) {
    if (key.is_text() && has_wildcards(key.text())) {
      const Wildcard pattern(key.text());
      return scan(line, filled_length(line), backward, [&](const Value& value, int) {
        context.poll();
        return value.is_text() && pattern.matches(value.text());
      });
    }
    match = Match::exact;
  }
  if (direction == Direction::ascending) return halve(context, line, key, match, 1);
  if (direction == Direction::descending) return halve(context, line, key, match, -1);
  return search_unsorted(context, line, key, match, backward);
}

}  // namespace sheaf
