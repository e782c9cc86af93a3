// Reading and writing whole files, for hosts: the engine itself calls none of these. All throw FileError.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sheaf {

// A Loader. Only a regular file is read: a device or a pipe may never end.
std::string read_file(const std::string& path);

// Changes when the file may have, on every file system and however an editor saves. All zero for a missing file.
using FileStamp = std::array<int64_t, 4>;
FileStamp stamp_of(const std::string& path);

// Whatever goes wrong, the file is either as it was or whole. It keeps its mode, and a symbolic link stays one.
void write_file(const std::string& path, std::string_view bytes);

// These two write in the same way, but replace nothing that the caller has not seen. So of two programs that write to
// one file at once, the later is refused.
void create_file(const std::string& path, std::string_view bytes);
void update_file(const std::string& path, std::string_view old_bytes, std::string_view bytes);

}  // namespace sheaf
