#include "engine/formats/xlsx/zip.h"

#include <fmt/format.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <map>
#include <optional>

#include "engine/grid/workbook.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

constexpr size_t kPiece = 1 << 18;

// What minizip takes for a file.
struct MemoryFile {
  std::string_view input;
  std::string output;
  uint64_t position = 0;

  static MemoryFile& of(void* self) { return *static_cast<MemoryFile*>(self); }

  zlib_filefunc64_def functions() {
    return {[](void* self, const void*, int) { return self; },
            [](void* self, void*, void* buffer, uLong size) -> uLong {
              MemoryFile& file = of(self);
              if (file.position > file.input.size()) return 0;
              const size_t count = file.input.copy(static_cast<char*>(buffer), size, file.position);
              file.position += count;
              return count;
            },
            [](void* self, void*, const void* buffer, uLong size) -> uLong {
              MemoryFile& file = of(self);
              file.output.replace(file.position, size, static_cast<const char*>(buffer), size);
              file.position += size;
              return size;
            },
            [](void* self, void*) -> ZPOS64_T { return of(self).position; },
            [](void* self, void*, ZPOS64_T offset, int origin) -> long {
              MemoryFile& file = of(self);
              if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += file.position;
              if (origin == ZLIB_FILEFUNC_SEEK_END) offset += file.input.size() + file.output.size();
              file.position = offset;
              return 0;
            },
            [](void*, void*) { return 0; },
            [](void*, void*) { return 0; },
            this};
  }
};

[[noreturn]] void does_not_unpack(std::string_view name) {
  throw Damage(fmt::format("the file is damaged: its part {} does not unpack", name));
}

}  // namespace

std::string ZipReader::key_of(std::string_view name) {
  std::string key(name);
  for (char& c : key) c = c == '\\' ? '/' : c >= 'A' && c <= 'Z' ? char(c | 0x20) : c;
  return key;
}

struct ZipReader::State {
  struct Entry {
    unz64_file_pos place;
    uint64_t size;
    bool is_encrypted;
  };

  const Entry& find(std::string_view name) const {
    const auto found = entries.find(key_of(name));
    if (found == entries.end()) throw Damage(fmt::format("the file is damaged: its part {} is missing", name));
    if (found->second.is_encrypted) throw Damage("the file is encrypted; save it without a password");
    return found->second;
  }

  // Hands over the entry that is open, and closes it.
  void drain(std::string_view name, uint64_t size, const std::function<void(std::string_view)>& take) const {
    std::string piece(std::min<uint64_t>(size, kPiece) + 1, '\0');
    int count = 0;
    while ((count = unzReadCurrentFile(archive.get(), piece.data(), unsigned(piece.size()))) > 0)
      take({piece.data(), size_t(count)});
    if (count < 0 || unzCloseCurrentFile(archive.get()) != UNZ_OK) does_not_unpack(name);
  }

  MemoryFile file;
  std::unique_ptr<void, int (*)(unzFile)> archive{nullptr, unzClose};
  std::map<std::string, Entry> entries;
  std::vector<std::string> names;
  uint64_t copied = 0;  // bytes, which entries that overlap could multiply
  uint64_t limit = 0;
  uint64_t unpacked = 0;
};

ZipReader::ZipReader(std::string_view bytes) : state_(std::make_unique<State>()) {
  constexpr const char* kNoIndex =
      "the file is truncated or damaged: the index at the end of its zip archive is missing";
  // minizip-ng would make up an index from the parts that it finds.
  if (bytes.rfind("PK\x05\x06") == std::string_view::npos) throw Damage(kNoIndex);
  state_->file.input = bytes;
  state_->limit = std::min(kUnpackedCeiling, kUnpackedBase + kUnpackedRatio * bytes.size());
  auto functions = state_->file.functions();
  state_->archive.reset(unzOpen2_64("", &functions));
  void* archive = state_->archive.get();
  if (archive == nullptr) throw Damage(kNoIndex);
  for (int status = unzGoToFirstFile(archive); status == UNZ_OK; status = unzGoToNextFile(archive)) {
    unz_file_info64 info{};
    unz64_file_pos place{};
    char name[512] = {};
    if (unzGetCurrentFileInfo64(archive, &info, name, sizeof name - 1, nullptr, 0, nullptr, 0) != UNZ_OK)
      throw Damage(kNoIndex);
    unzGetFilePos64(archive, &place);
    const State::Entry entry{place, info.uncompressed_size, (info.flag & 1) != 0};
    if (state_->entries.try_emplace(key_of(name), entry).second) state_->names.emplace_back(name);
  }
}

ZipReader::~ZipReader() = default;

std::vector<std::string> ZipReader::names() const {
  std::vector<std::string> names;
  names.reserve(state_->entries.size());
  for (const auto& entry : state_->entries) names.push_back(entry.first);
  return names;
}

std::vector<std::string> ZipReader::names_as_written() const { return state_->names; }

bool ZipReader::contains(std::string_view name) const { return state_->entries.contains(key_of(name)); }

void ZipReader::read(std::string_view name, const std::function<void(std::string_view)>& take) {
  const auto& [place, size, is_encrypted] = state_->find(name);
  // minizip never gives more than the size that the index states.
  if (size > state_->limit - state_->unpacked)
    throw Damage(fmt::format("{} would unpack to {} MB, and the limit for a file of this size is {} MB in all", name,
                             size >> 20, state_->limit >> 20));
  state_->unpacked += size;

  void* archive = state_->archive.get();
  if (unzGoToFilePos64(archive, &place) != UNZ_OK || unzOpenCurrentFile(archive) != UNZ_OK) does_not_unpack(name);
  state_->drain(name, size, take);
}

std::string ZipReader::read_whole(std::string_view name) {
  std::string text;
  read(name, [&](std::string_view piece) {
    if (text.empty()) text.reserve(state_->find(name).size);
    text += piece;
  });
  return text;
}

struct ZipWriter::State {
  explicit State(int threads) : packer(threads) {}
  State(const State&) = delete;
  ~State() {
    if (archive != nullptr) zipClose(archive, nullptr);
  }

  static void check(bool is_done) {
    if (!is_done) throw LimitError("the workbook is too large for an xlsx file");
  }

  // minizip is handed all entries packed already.
  void open(const std::string& name, int method) const {
    constexpr int kLevel = 6, kWindowBits = -15, kMemoryLevel = 8;  // zlib's usual ones, which only set flags here
    constexpr uLong kNameIsUtf8 = 1 << 11;
    zip_fileinfo info{};
    info.tmz_date.tm_mday = 1;
    info.tmz_date.tm_year = 1980;
    check(zipOpenNewFileInZip4(archive, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, method,
                               method == 0 ? 0 : kLevel, 1, kWindowBits, kMemoryLevel, 0, nullptr, 0, 0,
                               is_ascii(name) ? 0 : kNameIsUtf8) == ZIP_OK);
  }
  void put(std::string_view bytes) const {
    check(zipWriteInFileInZip(archive, bytes.data(), unsigned(bytes.size())) == ZIP_OK);
  }
  void close(uint64_t size, uLong checksum) const {
    check(size < UINT32_MAX && zipCloseFileInZipRaw64(archive, size, checksum) == ZIP_OK);
  }

  void add(const std::string& name, const Packed& packed) const {
    open(name, Z_DEFLATED);
    for (const std::string& piece : packed.pieces) put(piece);
    close(packed.size, packed.checksum);
  }
  void end_started() {
    if (started) add(*std::exchange(started, std::nullopt), packer.finish());
  }

  MemoryFile file;
  zipFile archive = nullptr;
  Packer packer;
  std::optional<std::string> started;  // the name of the entry in the packer
};

ZipWriter::ZipWriter(int threads) : state_(std::make_unique<State>(threads)) {
  auto functions = state_->file.functions();
  state_->archive = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
}

ZipWriter::~ZipWriter() = default;

void ZipWriter::start(const std::string& name) {
  state_->end_started();
  state_->started = name;
}

void ZipWriter::write(std::string_view bytes) { state_->packer.append(bytes); }

void ZipWriter::add(const std::string& name, const Packed& packed) {
  state_->end_started();
  state_->add(name, packed);
}

void ZipWriter::copy(ZipReader& from, const std::string& name) {
  state_->end_started();
  ZipReader::State& source = *from.state_;
  void* archive = source.archive.get();
  unz_file_info64 old{};
  int method = 0, level = 0;
  if (unzGoToFilePos64(archive, &source.find(name).place) != UNZ_OK ||
      unzGetCurrentFileInfo64(archive, &old, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK ||
      old.compressed_size > source.file.input.size() - source.copied ||
      unzOpenCurrentFile2(archive, &method, &level, 1) != UNZ_OK)
    does_not_unpack(name);
  source.copied += old.compressed_size;
  state_->open(name, method);
  source.drain(name, old.compressed_size, [&](std::string_view piece) { state_->put(piece); });
  state_->close(old.uncompressed_size, old.crc);
}

std::string ZipWriter::finish() {
  state_->end_started();
  State::check(zipClose(std::exchange(state_->archive, nullptr), nullptr) == ZIP_OK);
  return std::move(state_->file.output);
}

}  // namespace sheaf::xlsx
