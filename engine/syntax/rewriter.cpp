#include "engine/syntax/rewriter.h"

#include <algorithm>

#include "engine/value/assert.h"

namespace sheaf {

void Rewriter::replace(size_t begin, size_t end, std::string text) {
  SHEAF_ASSERT(begin <= end && end <= text_.size());
  constexpr size_t kUsualEdits = 8;
  if (edits_.empty()) edits_.reserve(kUsualEdits);
  edits_.push_back({begin, end, std::move(text)});
}

const std::vector<TextEdit>& Rewriter::edits() {
  const auto precedes = [](const TextEdit& a, const TextEdit& b) {
    return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
  };
  if (!std::is_sorted(edits_.begin(), edits_.end(), precedes)) std::stable_sort(edits_.begin(), edits_.end(), precedes);
  return edits_;
}

std::string Rewriter::result() {
  size_t size = text_.size();
  for (const TextEdit& edit : edits()) size += edit.text.size() - (edit.end - edit.begin);
  std::string text;
  text.reserve(size);
  size_t copied = 0;
  for (const TextEdit& edit : edits_) {
    SHEAF_ASSERT(edit.begin >= copied);
    text.append(text_, copied, edit.begin - copied).append(edit.text);
    copied = edit.end;
  }
  text.append(text_, copied);
  return text;
}

}  // namespace sheaf
