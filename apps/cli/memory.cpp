#include "apps/cli/memory.h"

#include <sys/resource.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "engine/value/platform.h"

// The sanitizers have an allocator of their own, and map far more than they use.
#ifdef SHEAF_SANITIZED

void sheaf::cli::use_huge_pages() {}
void sheaf::cli::limit_memory() {}

#else

#include <mimalloc.h>

namespace {

void* or_throw(void* memory) {
  if (!memory) throw std::bad_alloc();
  return memory;
}

}  // namespace

// mimalloc's own operator new aborts, but its malloc gives null. Its operator delete frees both.
void* operator new(size_t size) { return or_throw(std::malloc(size)); }
void* operator new[](size_t size) { return or_throw(std::malloc(size)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return or_throw(std::aligned_alloc(size_t(alignment), size));
}
void* operator new[](size_t size, std::align_val_t alignment) { return operator new(size, alignment); }

void sheaf::cli::use_huge_pages() {
  mi_option_enable(mi_option_large_os_pages);
  // mimalloc mapped its first segment before it had that option. A small run needs only the start of it, and is quicker
  // without huge pages.
  constexpr size_t kSegment = size_t{32} << 20;
  constexpr size_t kStart = size_t{4} << 20;
  char* const probe = static_cast<char*>(mi_malloc(1));
  if (probe) advise_huge_pages(probe - reinterpret_cast<uintptr_t>(probe) % kSegment + kStart, kSegment - kStart);
  mi_free(probe);
}

void sheaf::cli::limit_memory() {
  rlimit limit{};
  if (getrlimit(RLIMIT_DATA, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  limit.rlim_cur = machine_memory() / 4 * 3;
  setrlimit(RLIMIT_DATA, &limit);
}

#endif
