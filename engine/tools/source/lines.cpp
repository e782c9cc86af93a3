#include "engine/tools/source/lines.h"

#include <algorithm>

#include "engine/value/unicode.h"

namespace sheaf {

Lines::Lines(std::string_view text) : text_(text), starts_{0} {
  for (size_t end = 0; (end = text.find('\n', end)) != std::string_view::npos;) starts_.push_back(++end);
}

std::string_view Lines::line(int number) const {
  const size_t begin = starts_[number - 1];
  return text_.substr(begin, number < count() ? starts_[number] - 1 - begin : std::string_view::npos);
}

int Lines::line_of(const char* at) const {
  return int(std::upper_bound(starts_.begin(), starts_.end(), size_t(at - text_.data())) - starts_.begin());
}

LineAndColumn Lines::position_of(const char* at) const {
  const int number = line_of(at);
  return {number, 1 + int(text_length({text_.data() + starts_[number - 1], at}))};
}

size_t Lines::offset_of(LineAndColumn position) const {
  if (position.line > count()) return text_.size();
  const int number = std::max(position.line, 1);
  return starts_[number - 1] + byte_offset(line(number), std::max(position.column, 1) - 1);
}

}  // namespace sheaf
