#include "engine/formats/xlsx/packer.h"

#define ZLIB_CONST
#include <zlib.h>

#include <atomic>
#include <utility>
#include <vector>

#include "engine/run/thread_pool.h"
#include "engine/value/assert.h"

namespace sheaf::xlsx {
namespace {

constexpr size_t kPiece = 256 << 10;
constexpr size_t kBatch = 16 * kPiece;

// It ends on a whole byte, and does not end the stream.
Packed pack(std::string_view bytes) {
  constexpr int kLevel = 2;  // a third faster than the next, for files that are 4% larger
  constexpr int kMemoryLevel = 8;
  constexpr size_t kRoomToFlush = 16;
  std::string piece(compressBound(uLong(bytes.size())) + kRoomToFlush, '\0');
  z_stream stream{};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const auto* input = reinterpret_cast<const Bytef*>(bytes.data());
  stream.next_in = input;
  stream.avail_in = uInt(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(piece.data());
  stream.avail_out = uInt(piece.size());
  deflate(&stream, Z_SYNC_FLUSH);
  SHEAF_ASSERT(stream.avail_in == 0 && stream.avail_out > 0);
  const size_t size = stream.total_out;
  deflateEnd(&stream);
  return {{piece.substr(0, size)}, bytes.size(), uint32_t(crc32(0, input, uInt(bytes.size())))};
}

void join(Packed& front, Packed back) {
  for (std::string& piece : back.pieces) front.pieces.push_back(std::move(piece));
  front.checksum = uint32_t(crc32_combine(front.checksum, back.checksum, z_off_t(back.size)));
  front.size += back.size;
}

}  // namespace

Packer::Packer(int threads) : threads_(threads) {}
Packer::~Packer() = default;

void Packer::append(std::string_view bytes) {
  while (pending_.size() + bytes.size() >= kBatch) {
    const size_t count = kBatch - pending_.size();
    pending_ += bytes.substr(0, count);
    bytes.remove_prefix(count);
    pack_pending();
  }
  pending_ += bytes;
}

void Packer::pack_pending() {
  std::vector<Packed> pieces((pending_.size() + kPiece - 1) / kPiece);
  std::atomic<size_t> next = 0;
  const auto work = [&](int /*member*/) {
    for (size_t i = next++; i < pieces.size(); i = next++)
      pieces[i] = pack(std::string_view(pending_).substr(i * kPiece, kPiece));
  };
  if (!pool_ && threads_ != 1 && pending_.size() == kBatch) pool_ = std::make_unique<ThreadPool>(threads_);
  pool_ ? pool_->run(work) : work(0);
  for (Packed& piece : pieces) join(packed_, std::move(piece));
  pending_.clear();
}

Packed Packer::finish(std::string_view head) {
  pack_pending();
  Packed whole = head.empty() ? Packed() : pack(head);
  join(whole, std::exchange(packed_, {}));
  whole.pieces.emplace_back("\x03\x00", 2);  // an empty last block
  return whole;
}

}  // namespace sheaf::xlsx
