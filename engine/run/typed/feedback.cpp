#include "engine/run/typed/feedback.h"

#include "engine/builtin/table.h"

namespace sheaf::typed {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

Shape array_shape(Size size, bool is_plain, Format format) {
  Shape shape{.type = Type::array, .is_plain = is_plain, .format = is_plain ? format : kAutomatic};
  if (is_plain && size.count() > 0 && size.count() <= kMaxUnrolled) {
    shape.rows = uint8_t(size.rows);
    shape.columns = uint8_t(size.columns);
  }
  return shape;
}

Shape shape_of_cells(const Range& range, const CellSource& cells) {
  if (range.size().count() > kMaxUnrolled) return {.type = Type::array};
  if (!cells.is_finished(range)) return {.type = Type::range};
  const Value corner = cells.peek(range.corner());
  if (range.is_cell()) return Shape::of(corner, cells);
  bool is_plain = corner.is_number();
  for (int row = 0; row < range.rows(); ++row) {
    for (int column = 0; column < range.columns(); ++column) {
      is_plain &= cells.peek(range.at(row, column)).tag() == corner.tag();
    }
  }
  return array_shape(range.size(), is_plain, corner.format());
}

}  // namespace

Shape Shape::of(const Value& value, const CellSource& cells) {
  if (value.is_range()) {
    Shape shape = shape_of_cells(value.range(), cells);
    shape.is_range = true;
    return shape;
  }
  if (value.is_array()) {
    const Array& array = value.array();
    const bool is_plain = !array.is_deferred() && array.is_numeric();
    return array_shape(array.size(), is_plain, is_plain ? array.format() : kAutomatic);
  }
  return {
      .type = value.type(), .is_plain = value.is_text() && value.shared_text().is_ascii(), .format = value.format()};
}

void Site::Majority::vote(Shape shape) {
  const int before = lead.load(kRelaxed);
  if (before <= 0) candidate.store(shape, kRelaxed);
  lead.store(candidate.load(kRelaxed) == shape ? before + 1 : before - 1, kRelaxed);
}

int Site::note(Shape shape) {
  with_size_.vote(shape);
  without_size_.vote(shape.without_size());
  return seen_.fetch_add(1, kRelaxed) + 1;
}

std::optional<Shape> Site::usual() const {
  for (const Majority* majority : {&with_size_, &without_size_}) {
    if (majority->lead.load(kRelaxed) * 8 >= seen_.load(kRelaxed) * 7) return majority->candidate.load(kRelaxed);
  }
  return std::nullopt;
}

void Site::strike() {
  ++strikes_;
  for (std::atomic<int>* count : {&with_size_.lead, &without_size_.lead, &seen_}) count->store(0, kRelaxed);
}

bool Feedback::blame(int64_t failures) {
  bool has_culprit = false;
  for (auto& [key, site] : sites_) {
    const int64_t own = site.failures_.exchange(0, kRelaxed);
    if (own == 0 || own * 8 < failures) continue;
    site.strike();
    has_culprit = true;
  }
  return has_culprit;
}

}  // namespace sheaf::typed
