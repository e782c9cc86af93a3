#include "functions/text/regex.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/container/small_vector.hpp>
#include <vector>

#include "engine/builtin/builtin.h"
#include "engine/value/characters.h"
#include "engine/value/unicode.h"
#include "functions/text/class_run.h"
#include "functions/text/growth.h"

namespace sheaf {
namespace {

// The REGEX functions do not turn numbers and booleans into text.
Value coerce_to_strict_text(const Value& argument, Context& /*context*/) {
  if (argument.is_blank()) return "";
  return value_error(fmt::format("{} is a {}, not text", describe(argument), type_name(argument.type())));
}
constexpr Parameter kStrictText{Passing::scalar, coerce_to_strict_text, Type::text};
using StrictText = Passed<kStrictText>;

// Newer releases of RE2 take Abseil's string_view, to which the standard one does not always convert.
re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

struct Compiled {
  // RE2 itself says what the class holds, once the pattern has been used often enough to repay that.
  void count_use() {
    constexpr int kUsesUntilStudied = 32;
    if (uses > kUsesUntilStudied || ++uses <= kUsesUntilStudied) return;
    run = ClassRun::of(regex->pattern());
    for (size_t c = 0; run && c < run->members.size(); ++c)
      run->members[c] = RE2::FullMatch(run->literal + char(c), *regex);
  }

  std::optional<RE2> regex;
  std::optional<ClassRun> run;
  int uses = 0;
  Value refusal;
};

// Sheets has no Unicode classes, and \C could match part of a character.
std::string_view unsupported_escape(std::string_view pattern) {
  for (size_t at = pattern.find('\\'); at != std::string_view::npos; at = pattern.find('\\', at + 2)) {
    const std::string_view escape = pattern.substr(at, 2);
    if (escape == "\\p" || escape == "\\P" || escape == "\\C") return escape;
    if (escape == "\\Q") at = std::min(pattern.find("\\E", at), pattern.size());
  }
  return {};
}

// The result of use(compiled), or #REF! for a bad pattern.
template <class Use>
Value with_regex(Context& context, std::string_view pattern, Use use) {
  const auto compiled = context.cached<Compiled>(pattern);
  if (!compiled->regex) {
    const RE2& regex = compiled->regex.emplace(piece(pattern), RE2::Quiet);
    const std::string_view escape = unsupported_escape(pattern);
    if (!regex.ok() || !escape.empty()) {
      const std::string cause =
          regex.ok() ? fmt::format("{} is not supported", escape) : regex.error().substr(0, regex.error().find(": "));
      compiled->refusal = ref_error(fmt::format("{} is not a valid regular expression: {}", describe(pattern), cause));
    }
  }
  if (compiled->refusal.is_error()) return compiled->refusal;
  compiled->count_use();
  return use(*compiled);
}

// The latest match in a text. Group 0 is the whole of it.
class Match {
 public:
  Match(const Compiled& compiled, std::string_view text)
      : regex_(*compiled.regex),
        run_(compiled.run && is_ascii(text) ? &*compiled.run : nullptr),
        text_(text),
        groups_(regex_.NumberOfCapturingGroups() + 1) {}

  bool find_from(size_t start) {
    if (run_) {
      const std::string_view found = run_->find(text_, start);
      if (found.empty()) return false;
      groups_.back() = piece(found);
      groups_.front() = piece({found.data() - run_->literal.size(), found.size() + run_->literal.size()});
      return true;
    }
    while (regex_.Match(piece(text_), start, text_.size(), RE2::UNANCHORED, groups_.data(), int(groups_.size()))) {
      // RE2 steps by bytes, so \B also matches inside a character.
      if (begin() == text_.size() || (text_[begin()] & 0xc0) != 0x80) return true;
      start = begin() + 1;
    }
    return false;
  }
  size_t begin() const { return size_t(groups_[0].data() - text_.data()); }
  size_t end() const { return begin() + groups_[0].size(); }
  size_t group_count() const { return groups_.size(); }
  std::string_view group(size_t index) const {
    return groups_[index].empty() ? "" : std::string_view(groups_[index].data(), groups_[index].size());
  }

 private:
  const RE2& regex_;
  const ClassRun* run_;
  std::string_view text_;
  boost::container::small_vector<re2::StringPiece, 4> groups_;
};

Value extract(const Compiled& compiled, std::string_view text) {
  Match match(compiled, text);
  if (!match.find_from(0))
    return na_error(fmt::format("{} does not match {}", describe(compiled.regex->pattern()), describe(text)));
  if (match.group_count() <= 2) return match.group(match.group_count() - 1);
  return make_array(1, int64_t(match.group_count()) - 1,
                    [&](int /*row*/, int column) { return Value(match.group(column + 1)); });
}

// `$1` is a group, with as many digits as still name one, and a backslash takes the next character as it is.
// False if a `$` names no group, unless it is the last character.
bool append_replacement(std::string& result, std::string_view replacement, const Match& match, std::string_view text) {
  const auto is_digit_at = [&](size_t at) { return at < replacement.size() && std::isdigit(uint8_t(replacement[at])); };
  for (size_t at = 0; at < replacement.size() && !has_outgrown(result, text); ++at) {
    if (replacement[at] == '$' && at + 1 < replacement.size()) {
      if (!is_digit_at(at + 1)) return false;
      size_t group = replacement[++at] - '0';
      if (group >= match.group_count()) return false;
      while (is_digit_at(at + 1) && group * 10 + (replacement[at + 1] - '0') < match.group_count()) {
        group = group * 10 + (replacement[++at] - '0');
      }
      result += match.group(group);
    } else {
      if (replacement[at] == '\\' && at + 1 < replacement.size()) ++at;
      result += replacement[at];
    }
  }
  return true;
}

// Unlike RE2's own GlobalReplace, Sheets also replaces an empty match that directly follows another match.
Value replace_all(const Compiled& compiled, std::string_view text, std::string_view replacement,
                  const Context& context) {
  Match match(compiled, text);
  std::string result;
  size_t done = 0;
  for (size_t from = 0; from <= text.size() && !has_outgrown(result, text) && match.find_from(from);) {
    context.poll();
    result.append(text, done, match.begin() - done);
    if (!append_replacement(result, replacement, match, text)) {
      return na_error(describe(replacement) + " has a $ that names no group of the pattern; \\$ is a dollar sign");
    }
    from = done = match.end();
    if (match.begin() < done) continue;
    std::string_view rest = text.substr(done);
    from += rest.empty() ? 1 : take_first(rest).bytes.size();
  }
  return edited_text(result.append(text, done), text);
}

constexpr Builtin kFunctions[] = {
    {"REGEXMATCH(text, pattern)",
     "Whether some part of a text matches a regular expression, in RE2's syntax.",
     {R"(REGEXMATCH("room 101", "\d{3}"))", "TRUE"},
     [](Context& context, StrictText text, StrictText pattern) {
       return with_regex(context, pattern->text(), [&](const Compiled& compiled) {
         return RE2::PartialMatch(piece(text->text()), *compiled.regex);
       });
     },
     {Trait::only_in_sheets}},
    {"REGEXEXTRACT(text, pattern)",
     "The first match of a regular expression or, if it has groups, a row of them.",
     {R"re(REGEXEXTRACT("key=value", "(\w+)=(\w+)"))re", "{key, value}"},
     [](Context& context, StrictText text, StrictText pattern) {
       return with_regex(context, pattern->text(),
                         [&](const Compiled& compiled) { return extract(compiled, text->text()); });
     },
     {Trait::spills | Trait::stacks_rows | Trait::only_in_sheets}},
    {"REGEXREPLACE(text, pattern, replacement)",
     "Replaces every match of a regular expression. In the replacement, $1 is the first group and \\$ a dollar sign.",
     {R"re(REGEXREPLACE("Doe, Jo", "(\w+), (\w+)", "$2 $1"))re", "Jo Doe"},
     [](Context& context, StrictText text, StrictText pattern, StrictText replacement) {
       return with_regex(context, pattern->text(), [&](const Compiled& compiled) {
         return replace_all(compiled, text->text(), replacement->text(), context);
       });
     },
     {Trait::only_in_sheets}},
};

}  // namespace

Value matches_whole_regex(Context& context, std::string_view text, std::string_view pattern) {
  return with_regex(context, pattern,
                    [&](const Compiled& compiled) { return RE2::FullMatch(piece(text), *compiled.regex); });
}

Family regex_functions() { return {"text", kFunctions}; }

}  // namespace sheaf
