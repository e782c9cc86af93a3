// The protocol's framing on standard input and output: headers, an empty line, and as many bytes as Content-Length
// says.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sheaf::lsp {

struct Frame {
  std::string body;
  std::string fault;  // why there is no body
};

class FrameReader {
 public:
  // Nothing at the end of the input. After a fault it goes on from the next Content-Length.
  std::optional<Frame> next();

 private:
  bool read_more();
  std::optional<std::string> read_line();

  std::string buffer_;
  size_t used_ = 0;
};

void write_frame(std::string_view body);

}  // namespace sheaf::lsp
