#include "engine/formats/disk.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "engine/formats/document.h"
#include "engine/value/platform.h"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxFileBytes = int64_t{2} << 30;
constexpr int kMaxLinks = 40;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  operator int() const { return number_; }

 private:
  int number_;
};

[[noreturn]] void fail(const std::string& path, std::string_view verb, int cause = errno) {
  throw FileError(path, fmt::format("cannot be {}: {}", verb, std::strerror(cause)));
}

void require_regular(const std::string& path, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return;
  const char* kind = S_ISDIR(status.st_mode)    ? "a folder"
                     : S_ISFIFO(status.st_mode) ? "a pipe"
                     : S_ISSOCK(status.st_mode) ? "a socket"
                                                : "a device";
  throw FileError(path, fmt::format("is {}, not a file", kind));
}

// Where a chain of symbolic links ends, whether or not a file is there yet.
fs::path final_target(const std::string& path) {
  fs::path target = path;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  fail(path, "written", ELOOP);
}

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(size_t(written));
  }
  return true;
}

// Writes a draft beside the target, which `install` then renames. That gives false and sets errno if it fails.
template <class Install>
void write_beside(const std::string& path, std::string_view bytes, Install install) {
  const fs::path target = final_target(path);
  struct stat old {};
  const bool replaces = stat(target.c_str(), &old) == 0;
  if (replaces) {
    require_regular(path, old);
    // Renaming over a file needs no right to write it, and root has every right, so ask the mode too.
    if (access(target.c_str(), W_OK) != 0 || (old.st_mode & 0222) == 0) throw FileError(path, "is read-only");
  }

  const std::string draft = target.parent_path() / fmt::format(".sheaf-{:08x}", std::random_device()());
  const mode_t mode = replaces ? 0600 : 0666;
  const int nameless = open_nameless(target.parent_path(), mode);
  const Descriptor file(nameless >= 0 ? nameless : open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  if (file < 0) fail(path, "written");
  if (replaces) {
    // Only root may give a file away, but anyone may keep its group if they are in it.
    if (fchown(file, old.st_uid, old.st_gid) != 0) std::ignore = fchown(file, uid_t(-1), old.st_gid);
    fchmod(file, old.st_mode & 07777);
  }
  try {
    if (!write_all(file, bytes) || fsync(file) != 0 || (nameless >= 0 && !give_name(file, draft)) ||
        !install(draft, target.native())) {
      fail(path, "written");
    }
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

bool is_at(int file, const std::string& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(file, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

}  // namespace

std::string read_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail(path, "read");
  require_regular(path, status);
  if (status.st_size > kMaxFileBytes) throw FileError(path, "is larger than the limit of 2 GiB");
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file < 0) fail(path, "read");

  std::string bytes(size_t(status.st_size), '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = read(file, bytes.data() + filled, bytes.size() - filled);
    if (count < 0) fail(path, "read");
    if (count == 0) break;
    filled += size_t(count);
  }
  bytes.resize(filled);
  return bytes;
}

FileStamp stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {int64_t(status.st_ino), status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

void write_file(const std::string& path, std::string_view bytes) {
  write_beside(path, bytes, [](const std::string& draft, const std::string& target) {
    return rename(draft.c_str(), target.c_str()) == 0;
  });
}

void create_file(const std::string& path, std::string_view bytes) {
  write_beside(path, bytes, [&](const std::string& draft, const std::string& target) {
    if (rename_without_replacing(draft, target)) return true;
    if (errno == EEXIST) throw FileError(path, "the file exists; add --force to replace it");
    return false;
  });
}

void update_file(const std::string& path, std::string_view old_bytes, std::string_view bytes) {
  write_beside(path, bytes, [&](const std::string& draft, const std::string& target) {
    // The lock keeps other writers out from the comparison to the renaming. Not every file system has locks.
    const Descriptor old(open(target.c_str(), O_WRONLY | O_CLOEXEC));
    struct flock whole_file {};
    whole_file.l_type = F_WRLCK;
    while (fcntl(old, F_OFD_SETLKW, &whole_file) != 0 && errno == EINTR) continue;
    if (!is_at(old, target) || read_file(target) != old_bytes) {
      throw FileError(path, "has changed since it was read, so nothing was written");
    }
    return rename(draft.c_str(), target.c_str()) == 0;
  });
}

}  // namespace sheaf
