// The calls that only Linux has. The rest of sheaf keeps to standard C++ and POSIX, so a port starts with this module.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace sheaf {

// The memory that this process holds, or 0 if the system does not say.
uint64_t resident_bytes();

// The memory of the machine, or the limit of the container if that is lower.
uint64_t machine_memory();

// Gives the memory that malloc keeps for later back to the system.
void release_free_memory();

// Asks for huge pages under as much of a block as they cover.
void advise_huge_pages(void* memory, size_t bytes);

// The lowest address of this thread's stack, or 0 if the system does not say.
uintptr_t thread_stack_bottom();

// Maps private memory for a thread's stack, to be freed with munmap. Gives null if there is no room.
void* map_stack(size_t bytes);

// Opens a file without a name for writing, which a kill cannot leave behind. Gives -1 where there are no such files.
int open_nameless(const std::string& folder, mode_t mode);

// Links a nameless file into its folder. On failure it gives false and sets errno.
bool give_name(int file, const std::string& name);

// Renames a file in one step. On failure it gives false and sets errno, which is EEXIST if the new name is taken.
bool rename_without_replacing(const std::string& from, const std::string& to);

// Whether this process's user holds the socket that is connected from one port of 127.0.0.1 to another.
bool is_own_connection(uint16_t from_port, uint16_t to_port);

}  // namespace sheaf
