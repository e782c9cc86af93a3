// Zip archives in memory. minizip stays behind this header.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/xlsx/packer.h"

namespace sheaf::xlsx {

// What is read of an archive may unpack to the base plus so many times its size, and never past the ceiling.
inline constexpr uint64_t kUnpackedBase = 64 << 20;
inline constexpr uint64_t kUnpackedRatio = 200;
inline constexpr uint64_t kUnpackedCeiling = uint64_t{2} << 30;

// A fault of the file as a whole, or of the part being read.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws Damage. Names ignore case.
class ZipReader {
 public:
  explicit ZipReader(std::string_view bytes);
  ~ZipReader();

  // What a name is compared by.
  static std::string key_of(std::string_view name);

  std::vector<std::string> names() const;             // as keys
  std::vector<std::string> names_as_written() const;  // in the archive's order
  bool contains(std::string_view name) const;
  // Hands over the unpacked bytes piece by piece.
  void read(std::string_view name, const std::function<void(std::string_view)>& take);
  std::string read_whole(std::string_view name);

 private:
  friend class ZipWriter;
  struct State;
  std::unique_ptr<State> state_;
};

// The same entries always give the same bytes.
class ZipWriter {
 public:
  explicit ZipWriter(int threads = 1);
  ~ZipWriter();

  void start(const std::string& name);  // ends the entry before
  void write(std::string_view bytes);
  void add(const std::string& name, const Packed& packed);
  // Adds another archive's entry as it is, still packed. Throws Damage.
  void copy(ZipReader& from, const std::string& name);
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sheaf::xlsx
