#include "engine/formats/read_scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "engine/formats/document.h"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

// An absolute path with no link in the part of it that exists. It is empty if that cannot be found out.
fs::path real_path(const fs::path& path) {
  std::error_code fault;
  const fs::path real = fs::weakly_canonical(fs::absolute(path.empty() ? "." : path, fault), fault);
  return fault ? fs::path() : real.has_filename() ? real : real.parent_path();
}

// The way from a folder down to a file, if the file is under it.
std::optional<fs::path> way_down(const fs::path& folder, const fs::path& file) {
  const fs::path way = folder.empty() ? fs::path() : file.lexically_relative(folder);
  return way.empty() || *way.begin() == ".." ? std::nullopt : std::optional(way);
}

bool is_hidden(const fs::path& name) { return name != "." && name.native().starts_with('.'); }

fs::path work_tree_of(fs::path folder) {
  for (std::error_code ignored; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
  }
  return {};
}

}  // namespace

void require_readable(const std::string& path, const std::string& workbook_path, std::span<const std::string> allowed) {
  const fs::path file = real_path(path);
  if (file.empty()) throw FileError(path, "cannot be read: its folders and links cannot be followed");
  const auto holds_it = [&](const std::string& folder) { return !folder.empty() && way_down(real_path(folder), file); };
  if (std::ranges::any_of(allowed, holds_it)) return;

  const fs::path own_folder = real_path(fs::path(workbook_path).parent_path());
  std::optional<fs::path> way = way_down(own_folder, file);
  if (!way) way = way_down(work_tree_of(own_folder), file);
  if (way && std::none_of(way->begin(), way->end(), is_hidden)) return;
  throw FileError(
      path, fmt::format("a workbook may not read a file that is {}; to let it, add --allow-read {}",
                        way ? "hidden" : "outside its own folder and git work tree", file.parent_path().native()));
}

}  // namespace sheaf
