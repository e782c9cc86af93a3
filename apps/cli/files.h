// Finds the files that a command is given.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/disk.h"

namespace sheaf::cli {

bool file_exists(const std::string& path);
// Ignores case. `ending` has its dot.
bool has_ending(std::string_view path, std::string_view ending);

// Each path that is no folder, and in each folder, at any depth and sorted, the files with one of the endings.
// Hidden files and folders are passed over.
std::vector<std::string> find_files(std::span<const std::string> paths,
                                    std::initializer_list<std::string_view> endings = {".sheet"});

}  // namespace sheaf::cli
