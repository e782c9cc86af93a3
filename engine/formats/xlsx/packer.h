// Packs the bytes of one zip entry. Packing is half the cost of saving, so it is done in pieces that do not refer to
// one another, on several threads. The pieces have a fixed size, so any number of threads gives the same bytes.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

namespace sheaf {
class ThreadPool;
}

namespace sheaf::xlsx {

// A whole deflate stream, and what it unpacks to.
struct Packed {
  std::deque<std::string> pieces;
  uint64_t size = 0;
  uint32_t checksum = 0;
};

class Packer {
 public:
  explicit Packer(int threads);  // 0 is one for each core
  Packer(const Packer&) = delete;
  ~Packer();

  void append(std::string_view bytes);
  // Ends the entry, and starts anew. `head` goes in front of all that was appended.
  Packed finish(std::string_view head = {});

 private:
  void pack_pending();

  int threads_;
  std::unique_ptr<ThreadPool> pool_;  // made for the first large entry
  std::string pending_;
  Packed packed_;
};

}  // namespace sheaf::xlsx
