#include <fmt/format.h>

#include <filesystem>

#include "engine/edit/edit.h"
#include "engine/edit/file_text.h"
#include "engine/edit/libraries.h"
#include "engine/formats/disk.h"
#include "engine/formats/json.h"
#include "engine/formats/loading.h"
#include "engine/formats/read_scope.h"
#include "engine/formats/save.h"
#include "engine/formats/scan.h"
#include "engine/syntax/rewriter.h"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

bool exists(const std::string& path) {
  std::error_code missing;
  return fs::exists(path, missing);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

// A line that the old bytes have keeps its own end, be that unlike the others or missing.
std::string with_line_ends_of(std::string_view old_bytes, std::string_view text) {
  std::string bytes = in_style_of(old_bytes, text);
  const auto crlf_count = [](std::string_view of) {
    ptrdiff_t count = 0;
    for (size_t at = of.find("\r\n"); at != std::string_view::npos; at = of.find("\r\n", at + 2)) ++count;
    return count;
  };
  if (const ptrdiff_t count = crlf_count(old_bytes); count > 0 && count < std::ranges::count(old_bytes, '\n')) {
    std::multimap<std::string_view, std::string_view> ends;  // by line
    const auto take_line = [](std::string_view& rest) {
      const std::string_view line = scan::take(rest, rest.find_first_of("\r\n"));
      return std::pair(line, scan::take(rest, rest.starts_with("\r\n") ? 2 : 1));
    };
    for (std::string_view rest = old_bytes; !rest.empty();) {
      if (const auto [line, end] = take_line(rest); !end.empty()) ends.emplace(line, end);
    }
    const std::string unified = std::exchange(bytes, "");
    for (std::string_view rest = unified; !rest.empty();) {
      const auto [line, end] = take_line(rest);
      const auto own = ends.lower_bound(line);
      bytes.append(line).append(own != ends.end() && own->first == line ? ends.extract(own).mapped() : end);
    }
  }
  const std::string_view unended = old_bytes.substr(old_bytes.find_last_of("\r\n") + 1);
  const size_t length = bytes.find_last_not_of("\r\n") + 1;
  if (!unended.empty() && std::string_view(bytes).substr(0, length).ends_with(unended)) bytes.resize(length);
  return bytes;
}

// The text of the file `from` as it must read in the file `to`, to name the same files.
std::string moved(std::string_view text, const std::string& from, const std::string& to,
                  std::vector<std::string>& notices) {
  // `..` leads out of the real folder, and not out of a link to it.
  const auto folder_of = [](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path).parent_path()); };
  if (folder_of(from) == folder_of(to)) return std::string(text);
  Rewriter rewriter(text);
  for (const Statement& statement : parse_statements({from, text})) {
    if (!names_a_file(statement)) continue;
    const fs::path file = resolve_path(statement.body, from);
    try {
      require_readable(file, to, {});
    } catch (const FileError& refusal) {
      notices.push_back(fmt::format("it will not load as it is from its new folder: {}", refusal.what()));
    }
    if (statement.body.starts_with("\"/")) continue;
    rewriter.replace(statement.body,
                     json_string((folder_of(file) / file.filename()).lexically_relative(folder_of(to)).string()));
  }
  return rewriter.result();
}

}  // namespace

bool Session::has_unsaved_changes() { return !unwritten_.empty() || (draft_ && text() != saved_text_); }

// What the session last read from that file or wrote to it, if anything.
const Sources::Bytes* Session::known_bytes(const std::string& path) const {
  if (is_same_file(path, saved_path_)) return &saved_bytes_;
  return sources_.is_on_disk && is_same_file(path, sources_.path) ? &sources_.bytes : nullptr;
}

bool Session::would_overwrite(const std::string& path) const {
  const Sources::Bytes* known = known_bytes(path);
  return exists(path) && (!known || read_file(path) != **known);
}

std::vector<std::string> Session::files() const {
  std::vector<std::string> paths;
  if (sources_.is_on_disk && !sources_.path.empty()) paths.push_back(sources_.path);
  if (!saved_path_.empty() && saved_path_ != sources_.path) paths.push_back(saved_path_);
  for (const auto& [path, bytes] : sources_.files) paths.push_back(path);
  return paths;
}

bool Session::have_files_changed() const {
  return std::ranges::any_of(files(), [&](const std::string& path) {
    if (!exists(path)) return true;
    const Sources::Bytes* known = known_bytes(path);
    return read_file(path) != *(known ? *known : sources_.files.at(path));
  });
}

void Session::write(const std::string& path, std::string_view bytes, Overwrite overwrite) const {
  const Sources::Bytes* known = known_bytes(path);
  if (overwrite == Overwrite::anything || (overwrite == Overwrite::other_files && !known))
    return write_file(path, bytes);
  known ? update_file(path, **known, bytes) : create_file(path, bytes);
}

std::vector<std::string> Session::save_source(const std::string& path, Overwrite overwrite) {
  // A file has only the libraries that it names.
  std::vector<std::string> notices;
  for (const std::string& library : lends_libraries_ ? libraries_in_use(document()) : std::set<std::string>()) {
    try {
      enter("use " + library);
    } catch (const FileError& error) {
      notices.push_back(fmt::format("the line `use {}`, which the file needs, is left out: {}", library, error.what()));
    }
  }
  std::string saved = text();
  if (!why_read_only_.empty() && cells_changed_ > 0) throw FileError("", why_read_only_);
  if (saved.find('\0') != std::string::npos)
    throw FileError(path, "a .sheet file cannot hold a formula with a zero character");
  // Only the whole file shows whether a typed decimal comma is ambiguous in it.
  if (cells_changed_ > 0 && workbook().conventions().locale().decimal_mark == ',') load(saved);

  const std::string_view style = file_type(saved_path_) == FileType::sheet ? *saved_bytes_
                                 : has_own_source()                        ? std::string_view(*sources_.bytes)
                                                                           : "";
  auto bytes = std::make_shared<std::string>(with_line_ends_of(style, moved(saved, source_path(), path, notices)));
  write(path, *bytes, overwrite);
  saved_text_ = std::move(saved);
  saved_bytes_ = std::move(bytes);
  saved_path_ = path;
  return notices;
}

std::vector<std::string> Session::save(const std::string& path, Overwrite overwrite,
                                       const std::function<void(const std::vector<std::string>&)>& approve) {
  if (has_own_source() && file_type(path) == FileType::sheet) return save_source(path, overwrite);
  // A new load has only included the file, and knows nothing of its bytes.
  if (file_type(sources_.path) == FileType::xlsx && !document().original)
    document().original = load(std::nullopt)->original;
  Saved saved = sheaf::save(document(), path, 0, {sources_.path, *sources_.bytes, options_.load.encoding});
  if (approve) approve(saved.notices);
  write(path, saved.bytes, overwrite);
  // A workbook that goes to another kind of file is only exported.
  if (!has_own_source() && file_type(path) == file_type(sources_.path)) {
    if (options_.history > 0) saved_text_ = text();
    saved_bytes_ = std::make_shared<std::string>(std::move(saved.bytes));
    saved_path_ = path;
  }
  return std::move(saved.notices);
}

}  // namespace sheaf
