#include "functions/text/wildcard.h"

#include <algorithm>

#include "engine/value/key_set.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr char kAnyCharacter = '\xff';  // no byte of UTF-8
constexpr std::string_view kSpecial = "*?~";

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

size_t count_characters(std::string_view text) { return std::count_if(text.begin(), text.end(), starts_character); }

size_t skip_characters(std::string_view text, size_t at, size_t count) {
  for (; count > 0 && at < text.size(); --count) {
    do ++at;
    while (at < text.size() && !starts_character(text[at]));
  }
  return at;
}

// Where the stretch ends, if it matches at that place.
size_t match_at(std::string_view text, size_t at, std::string_view stretch) {
  for (const char wanted : stretch) {
    if (at == text.size() || (wanted != kAnyCharacter && wanted != text[at])) return kNowhere;
    at = wanted == kAnyCharacter ? skip_characters(text, at, 1) : at + 1;
  }
  return at;
}

size_t first_match(std::string_view text, size_t from, std::string_view stretch) {
  if (stretch.find(kAnyCharacter) == kNowhere) return text.find(stretch, from);
  for (size_t at = from; at < text.size(); at = skip_characters(text, at, 1)) {
    if (match_at(text, at, stretch) != kNowhere) return at;
  }
  return kNowhere;
}

// Where the last of the stretches ends, if all are found in order.
template <class Iterator>
size_t match_in_order(std::string_view text, size_t at, Iterator stretch, Iterator end) {
  for (; stretch != end && at != kNowhere; ++stretch) {
    at = first_match(text, at, *stretch);
    if (at != kNowhere) at = match_at(text, at, *stretch);
  }
  return at;
}

}  // namespace

bool has_wildcards(std::string_view pattern) {
  return std::any_of(pattern.begin(), pattern.end(), [](char c) { return c == '*' || c == '?' || c == '~'; });
}

Wildcard::Wildcard(std::string_view pattern) : stretches_(1) {
  const std::string folded = fold_case(pattern);
  for (size_t i = 0; i < folded.size(); ++i) {
    if (folded[i] == '*') {
      stretches_.emplace_back();
    } else if (folded[i] == '?') {
      stretches_.back() += kAnyCharacter;
    } else {
      if (folded[i] == '~' && i + 1 < folded.size() && kSpecial.find(folded[i + 1]) != kNowhere) ++i;
      stretches_.back() += folded[i];
    }
  }
}

bool Wildcard::matches(std::string_view text) const {
  // Most texts fail at one end, which shows without a folded copy.
  const std::string& first = stretches_.front();
  const std::string& last = stretches_.back();
  if (!text.empty() && ((!first.empty() && surely_differ(first.front(), text.front())) ||
                        (!last.empty() && surely_differ(last.back(), text.back())))) {
    return false;
  }
  return matches_folded(fold_case(text));
}

bool Wildcard::matches_folded(std::string_view folded) const {
  size_t at = match_at(folded, 0, stretches_.front());
  if (stretches_.size() == 1) return at == folded.size();

  at = match_in_order(folded, at, stretches_.begin() + 1, stretches_.end() - 1);
  if (at == kNowhere) return false;
  if (stretches_.back().empty()) return true;
  const size_t left = count_characters(folded.substr(at));
  const size_t wanted = count_characters(stretches_.back());
  return left >= wanted && match_at(folded, skip_characters(folded, at, left - wanted), stretches_.back()) != kNowhere;
}

std::string_view Wildcard::literal_prefix() const {
  return std::string_view(stretches_[0]).substr(0, stretches_[0].find(kAnyCharacter));
}

std::string_view Wildcard::longest_literal() const {
  std::string_view longest;
  for (std::string_view rest : stretches_) {
    while (!rest.empty()) {
      const std::string_view literal = rest.substr(0, rest.find(kAnyCharacter));
      if (literal.size() > longest.size()) longest = literal;
      rest.remove_prefix(std::min(rest.size(), literal.size() + 1));
    }
  }
  return longest;
}

std::optional<size_t> Wildcard::find(std::string_view text) const {
  const std::string folded = fold_case(text);
  const size_t start = first_match(folded, 0, stretches_.front());
  if (match_in_order(folded, start, stretches_.begin(), stretches_.end()) == kNowhere) return std::nullopt;
  // Folding keeps the number of characters, but not always their size.
  return skip_characters(text, 0, count_characters(std::string_view(folded).substr(0, start)));
}

}  // namespace sheaf
