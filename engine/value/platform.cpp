#include "engine/value/platform.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <memory>
#include <optional>

namespace sheaf {
namespace {

constexpr const char* kOwnFiles = "/proc/self/fd/";

// Reads a number from one of the kernel's files, with a pattern of scanf.
std::optional<uint64_t> number_in(const char* path, const char* pattern) {
  FILE* file = std::fopen(path, "re");
  if (!file) return std::nullopt;
  uint64_t number = 0;
  const bool found = std::fscanf(file, pattern, &number) == 1;
  std::fclose(file);
  return found ? std::optional(number) : std::nullopt;
}

uint64_t page_bytes() { return uint64_t(sysconf(_SC_PAGESIZE)); }

}  // namespace

uint64_t resident_bytes() { return number_in("/proc/self/statm", "%*u %" SCNu64).value_or(0) * page_bytes(); }

uint64_t machine_memory() {
  const uint64_t physical = uint64_t(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  return std::min(physical, number_in("/sys/fs/cgroup/memory.max", "%" SCNu64).value_or(physical));
}

void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void advise_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes)) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

uintptr_t thread_stack_bottom() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* bottom = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(bottom);
}

void* map_stack(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

int open_nameless(const std::string& folder, mode_t mode) {
  if (access(kOwnFiles, X_OK) != 0) return -1;
  return open(folder.empty() ? "." : folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

bool give_name(int file, const std::string& name) {
  return linkat(AT_FDCWD, (kOwnFiles + std::to_string(file)).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool rename_without_replacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS and some other file systems lack the flag, but a link refuses a name that is taken too.
  return (errno == EINVAL || errno == ENOSYS) && link(from.c_str(), to.c_str()) == 0 && unlink(from.c_str()) == 0;
}

bool is_own_connection(uint16_t from_port, uint16_t to_port) {
  constexpr unsigned kEstablished = 1;
  std::ifstream sockets("/proc/net/tcp");
  for (std::string line; std::getline(sockets, line);) {
    unsigned address = 0, from = 0, to = 0, state = 0, user = 0;
    std::sscanf(line.c_str(), "%*u: %x:%x %*x:%x %x %*s %*s %*s %u", &address, &from, &to, &state, &user);
    if (address == htonl(INADDR_LOOPBACK) && from == from_port && to == to_port && state == kEstablished)
      return user == geteuid();
  }
  return false;
}

}  // namespace sheaf
