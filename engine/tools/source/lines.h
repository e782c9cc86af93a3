// Turns offsets in a text into lines and columns, and back. Both count from 1, and a column counts UTF-16 units, as
// positions in Sheets and in editors do.
#pragma once

#include <string_view>
#include <vector>

namespace sheaf {

struct LineAndColumn {
  int line = 1;
  int column = 1;
};

class Lines {
 public:
  explicit Lines(std::string_view text);  // which has \n for its line ends, and must outlive this

  int count() const { return int(starts_.size()); }
  std::string_view line(int number) const;  // without its end
  int line_of(const char* at) const;
  LineAndColumn position_of(const char* at) const;
  // A position past the end of its line, or of the text, means that end.
  size_t offset_of(LineAndColumn position) const;

 private:
  std::string_view text_;
  std::vector<size_t> starts_;
};

}  // namespace sheaf
