#include "apps/cli/files.h"

#include <strings.h>
#include <unistd.h>

#include <filesystem>

#include "engine/formats/document.h"

namespace sheaf::cli {

namespace fs = std::filesystem;

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool has_ending(std::string_view path, std::string_view ending) {
  return path.size() >= ending.size() &&
         strncasecmp(path.data() + path.size() - ending.size(), ending.data(), ending.size()) == 0;
}

std::vector<std::string> find_files(std::span<const std::string> paths,
                                    std::initializer_list<std::string_view> endings) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code fault;
    if (!fs::is_directory(path, fault)) {
      files.push_back(path);
      continue;
    }
    const ptrdiff_t first = std::ssize(files);
    for (fs::recursive_directory_iterator entry(path, fault), end; !fault && entry != end; entry.increment(fault)) {
      const std::string name = entry->path().filename();
      // Office programs keep a lock file, ~$book.xlsx, beside a workbook that is open.
      if (name.starts_with('.') || name.starts_with("~$")) {
        entry.disable_recursion_pending();
      } else if (std::ranges::any_of(endings, [&](std::string_view ending) { return has_ending(name, ending); })) {
        if (std::error_code ignored; !entry->is_directory(ignored)) files.push_back(entry->path());
      }
    }
    if (fault) throw FileError(path, "cannot be read: " + fault.message());
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

}  // namespace sheaf::cli
