#include "engine/run/typed/feedback.h"

#include "engine/builtin/table.h"

namespace sheaf::typed {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

Shape array_shape(Size size, bool is_plain, Format format) {
  const auto known = [](int length) { return uint8_t(length <= kMaxUnrolled ? length : 0); };
  return {.type = Type::array,
          .is_plain = is_plain,
          .is_long = size.count() > kMaxShortArray,
          .format = is_plain ? format : kAutomatic,
          .rows = known(size.rows),
          .columns = known(size.columns)};
}

Shape shape_of_cells(const Range& range, const CellSource& cells) {
  if (range.size().count() > kMaxUnrolled) return array_shape(range.size(), false, kAutomatic);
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
    if (array.is_deferred()) return {.type = Type::array, .is_long = true};
    return array_shape(array.size(), array.is_numeric(), array.format());
  }
  return {
      .type = value.type(), .is_plain = value.is_text() && value.shared_text().is_ascii(), .format = value.format()};
}

Shape Shape::without_length() const {
  Shape shape = *this;
  (rows == 1 && columns != 1 ? shape.columns : shape.rows) = 0;
  return shape;
}

void Site::Majority::vote(Shape shape) {
  const int before = lead.load(kRelaxed);
  if (before <= 0) candidate.store(shape, kRelaxed);
  lead.store(candidate.load(kRelaxed) == shape ? before + 1 : before - 1, kRelaxed);
}

int Site::note(Shape shape) {
  majorities_[0].vote(shape);
  majorities_[1].vote(shape.without_length());
  majorities_[2].vote(shape.without_size());
  return seen_.fetch_add(1, kRelaxed) + 1;
}

std::optional<Shape> Site::usual() const {
  // Each strike gives up one more assumption about the size.
  for (const Majority& majority : std::span(majorities_).subspan(std::min(strikes_, 2))) {
    if (majority.lead.load(kRelaxed) * 8 >= seen_.load(kRelaxed) * 7) return majority.candidate.load(kRelaxed);
  }
  return std::nullopt;
}

void Site::strike() {
  ++strikes_;
  for (Majority& majority : majorities_) majority.lead.store(0, kRelaxed);
  seen_.store(0, kRelaxed);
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
