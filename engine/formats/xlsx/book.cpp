#include "engine/formats/xlsx/book.h"

#include <fmt/format.h>

namespace sheaf::xlsx {

std::optional<Range> Book::array_holding(Cell cell) const {
  const auto found = arrays.lower_bound({cell.sheet, cell.column, cell.row});
  return found != arrays.end() && found->second.contains(cell) ? std::optional(found->second) : std::nullopt;
}

void Book::count_cells(int64_t count) {
  const int64_t limit = workbook().options().max_cells;
  cells_read += count;
  if (cells_read > limit) throw LimitError(fmt::format("the file has over {} cells", limit));
}

void Book::notice(std::string_view message) {
  loading.document.notices.push_back(fmt::format("{}: {}", path, message));
}

std::string Book::list(const std::vector<Cell>& cells) {
  constexpr size_t kMostListed = 10;
  std::string text;
  for (size_t i = 0; i < std::min(cells.size(), kMostListed); ++i)
    text += (i > 0 ? ", " : "") + workbook().address(Range::of(cells[i]));
  return cells.size() > kMostListed ? fmt::format("{} and {} more", text, cells.size() - kMostListed) : text;
}

void RichText::close(std::string_view name, std::string_view text) {
  if (name == "rPh") in_guide_ = false;
  if (name != "t" || in_guide_) return;
  text_ += text;
  if (text_.size() > kLongestXmlPiece) throw Damage(fmt::format("a cell's text is over {} MB", kLongestXmlPiece >> 20));
}

Value RichText::take() {
  Value value = text_.find("_x") == std::string::npos ? Value(text_) : Value(decode_escapes(text_));
  text_.clear();
  return value;
}

void check_count(size_t count, size_t limit, std::string_view what) {
  if (count > limit) throw Damage(fmt::format("the file has over {} {}", limit, what));
}

std::optional<Range> range_of(std::string_view text, int sheet) {
  const auto address = parse_address(text);
  return address ? address->reference.resolve(sheet, {}, {kMaxRows, kMaxColumns}) : std::nullopt;
}

}  // namespace sheaf::xlsx
