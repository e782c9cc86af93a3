// CSV to CSV. Reading turns +4412345678, 1.10 and 12E45 into numbers, and writing those would change the fields, so the
// fields that no edit has touched are copied instead.
#pragma once

#include <string>
#include <string_view>

#include "engine/formats/document.h"
#include "engine/formats/json.h"

namespace sheaf {

// Writes the first sheet of a document that was loaded from `original`, the decoded text of the file at `path`. Gives
// false if some untouched field had to be spelt anew, to mean the same or to be safe in the new file.
bool copy_csv(std::string_view original, const std::string& path, Document& document, const TextSink& sink,
              char separator);

}  // namespace sheaf
