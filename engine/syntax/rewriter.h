// The one way to change source: name parts of the old text and what replaces each, in any order. All else keeps its
// bytes, and no offset ever needs adjusting.
//
//   Rewriter rewriter(formula.source);
//   rewriter.replace(node.name, "total");
//   rewriter.insert(node.span.end, " + 1");
//   std::string changed = rewriter.result();
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/syntax/formula.h"

namespace sheaf {

struct TextEdit {
  size_t begin = 0;  // bytes of the old text
  size_t end = 0;
  std::string text;
};

class Rewriter {
 public:
  explicit Rewriter(std::string_view text) : text_(text) {}  // which must outlive it

  // Parts must not overlap. Insertions at one offset keep their order, and precede a part that begins there.
  void replace(size_t begin, size_t end, std::string text);
  void replace(Span span, std::string text) { replace(span.begin, span.end, std::move(text)); }
  // `part` is a view into the old text.
  void replace(std::string_view part, std::string text) {
    replace(offset_of(part), offset_of(part) + part.size(), std::move(text));
  }
  void insert(size_t offset, std::string text) { replace(offset, offset, std::move(text)); }
  size_t offset_of(std::string_view part) const { return size_t(part.data() - text_.data()); }

  bool empty() const { return edits_.empty(); }
  const std::vector<TextEdit>& edits();  // in the order of the text
  std::string result();

 private:
  std::string_view text_;
  std::vector<TextEdit> edits_;
};

}  // namespace sheaf
