// From many values to one text, and back.
#include <fmt/format.h>

#include <boost/container/small_vector.hpp>

#include "engine/builtin/builtin.h"
#include "engine/builtin/kept_split.h"
#include "engine/builtin/primitive.h"
#include "engine/run/select/sparse.h"
#include "engine/value/characters.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"
#include "functions/text/growth.h"

namespace sheaf {
namespace {

using Spelling = std::string (*)(const Value& value, const Conventions& conventions);

// JOIN and TEXTJOIN are assumed to write a number as its cell would show it. `plain_text` is the other candidate.
constexpr Spelling kJoinSpelling = display_text;

Value join(const Rest<Table>& tables, std::string_view delimiter, bool skip_empty, Spelling spell, Context& context) {
  const Conventions& conventions = context.conventions();
  fmt::memory_buffer result;
  const auto append = [&](std::string_view text) {
    text.size() == 1 ? result.push_back(text[0]) : result.append(text);
  };
  Value failure;
  bool is_first = true;
  const auto add = [&](const Value& item) {
    if (item.is_error() || item.is_lambda()) {
      failure = to_text(item, conventions);
      return false;
    }
    if (skip_empty && item.is_text() && item.text().empty()) return true;
    if (!std::exchange(is_first, false)) append(delimiter);
    item.is_text() ? append(item.text()) : append(spell(item, conventions));
    return !has_outgrown({result.data(), result.size()});
  };
  for (const Table table : tables) {
    bool going = true;
    if (skip_empty || delimiter.empty()) {
      const Value fewer =
          is_deferred(table.source()) ? compacted(context, table.source(), Skipped::empty_texts) : Value();
      going = (fewer.is_blank() ? table : Table(fewer, context.cells())).for_each(add);
    } else {
      for (int64_t index = 0; going && index < table.count();) {
        const CellBlock cells = table.block(index);
        for (int i = 0; going && i < cells.count; ++i) going = add(cells.borrow(i));
        index += cells.count;
      }
    }
    if (!going) break;
  }
  return failure.is_error() ? failure : checked_text({result.data(), result.size()});
}

struct Splitting {
  std::string_view delimiter;
  bool by_each;
  bool remove_empty;

  // The first delimiter in the text, or an empty view at its end.
  std::string_view find_in(std::string_view text) const {
    if (!by_each || delimiter.size() == 1) {
      return text.substr(std::min(text.find(delimiter), text.size()), delimiter.size());
    }
    while (!text.empty()) {
      const std::string_view character = take_first(text).bytes;
      if (delimiter.find(character) != std::string_view::npos) return character;
    }
    return text;
  }
};

Value split(std::string_view text, const Splitting& how, const Conventions& conventions) {
  boost::container::small_vector<Value, 16> pieces;
  for (bool more = true; more;) {
    const std::string_view delimiter = how.find_in(text);
    const std::string_view piece(text.data(), delimiter.data());
    if (!piece.empty() || !how.remove_empty) pieces.push_back(text_to_value(piece, conventions));
    text.remove_prefix(piece.size() + delimiter.size());
    more = !delimiter.empty();
  }
  return make_array(1, int64_t(std::max<size_t>(pieces.size(), 1)),
                    [&](int /*row*/, int column) { return pieces.empty() ? Value() : std::move(pieces[column]); });
}

[[gnu::noinline]] Value split_and_keep(const Text& text, const Splitting& how, uint64_t variant,
                                       const Conventions& conventions) {
  if (text.view().empty()) return value_error("the text is empty");
  if (how.delimiter.empty()) return value_error("the delimiter is empty");
  Value pieces = split(text.view(), how, conventions);
  if (pieces.is_array()) text.keep_split(how.delimiter, variant, pieces);
  return pieces;
}

constexpr Builtin kFunctions[] = {
    {"CONCATENATE(values...)",
     "Joins values with nothing between them, as & does. Ranges go row by row.",
     {R"(CONCATENATE("No. ", {4, 2}))", "No. 42"},
     [](Context& context, Rest<Table> values) { return join(values, "", false, plain_text, context); }},
    {"JOIN(delimiter, values...)",
     "Joins values, rows and columns with a delimiter. Numbers appear as cells show them.",
     {R"(JOIN("-", {1, 2}, "x"))", "1-2-x"},
     [](Context& context, std::string_view delimiter, Rest<Table> values) {
       for (const Table table : values) {
         if (table.rows() > 1 && table.columns() > 1) {
           return value_error("each range must be a single row or column; TEXTJOIN takes any shape");
         }
       }
       Value joined = join(values, delimiter, false, kJoinSpelling, context);
       // Such a text is often a vector, so this counts as its first split, and the next one's pieces are kept.
       if (joined.is_text()) joined.shared_text().keep_split(delimiter, 0, {});
       return joined;
     },
     {Trait::only_in_sheets | Trait::passes_text}},
    {"TEXTJOIN(delimiter, skip_empty, values...)",
     "Joins values and ranges of any shape, row by row, with a delimiter.",
     {R"(TEXTJOIN("/", TRUE, {"a", ""; "b", "c"}))", "a/b/c"},
     [](Context& context, std::string_view delimiter, bool skip_empty, Rest<Table> values) {
       return join(values, delimiter, skip_empty, kJoinSpelling, context);
     },
     {Trait::xlsx_prefixed}},
    {"SPLIT(text, delimiter, [split_by_each], [remove_empty])",
     "Cuts a text into a row of pieces, each read as if typed. By default every character of the delimiter cuts, and "
     "empty pieces are dropped.",
     {R"(SPLIT("1,b;;3", ",;"))", "{1, b, 3}"},
     [](Context& context, SharedText text, std::string_view delimiter, Opt<bool> by_each, Opt<bool> remove_empty) {
       const Splitting how{delimiter, by_each.value_or(true), remove_empty.value_or(true)};
       const uint64_t variant = split_variant(context.conventions(), how.by_each, how.remove_empty);
       // A slice, because many threads may split the same text.
       if (const Value* pieces = text->shared_text().find_split(delimiter, variant))
         return slice(*pieces, 0, pieces->array().size());
       return split_and_keep(text->shared_text(), how, variant, context.conventions());
     },
     {.traits = Trait::spills | Trait::stacks_rows | Trait::only_in_sheets,
      .primitive = Primitive::split,
      .shape = ResultShape::pieces}},
};

}  // namespace

Family text_joining_functions() { return {"text", kFunctions}; }

}  // namespace sheaf
