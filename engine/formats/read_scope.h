// Which files a workbook may name. A workbook from a stranger could otherwise copy any file of the user's into its
// results, and from there into a report or a converted file.
#pragma once

#include <span>
#include <string>

namespace sheaf {

// Throws FileError unless the file at `path`, once links are resolved, lies under one of the `allowed` folders, or
// else under the workbook's own folder or its git work tree and through no hidden name below that.
void require_readable(const std::string& path, const std::string& workbook_path, std::span<const std::string> allowed);

}  // namespace sheaf
