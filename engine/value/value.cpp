#include "engine/value/value.h"

#include <array>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/in_place.h"
#include "engine/value/sparkline.h"
#include "engine/value/unicode.h"

namespace sheaf {

struct TextStorage {
  // A text that is never freed, since its first reference has no owner.
  struct Permanent {
    Text text;
    char byte;
  };

  template <size_t... kCode>
  static constexpr std::array<Permanent, 1 + sizeof...(kCode)> shortest(std::index_sequence<kCode...> /*codes*/) {
    return {{{{0, true}, 0}, {{1, true}, char(kCode)}...}};
  }

  // The drawing follows the header as a text's bytes would, and ends in a zero.
  static Value sparkline(std::string_view drawing) {
    auto* shared = new (::operator new(sizeof(Text) + drawing.size() + 1)) Text(0, true);
    shared->is_sparkline_ = true;
    char* bytes = reinterpret_cast<char*>(shared + 1);
    bytes[drawing.copy(bytes, drawing.size())] = '\0';
    return Value::adopt(Type::text, shared);
  }

  // The compiler chooses where bit fields lie, so this looks at two samples.
  static TextLayout layout() {
    const auto word_of = [](const Text& text) {
      uint32_t word = 0;
      std::memcpy(&word, reinterpret_cast<const char*>(&text) + sizeof(Shared), sizeof word);
      return word;
    };
    return {sizeof(Shared), word_of({(1U << 30) - 1, false}), word_of({0, true})};
  }

  static void destroy(const Text& text) {
    if (const Text::Split* split = text.split_.load(std::memory_order_acquire); split != Text::split_once())
      delete split;
  }
};

namespace {

// The empty text, then each ASCII character. Programs that take text apart make these by the million.
constinit const auto kShortestTexts = TextStorage::shortest(std::make_index_sequence<128>());

}  // namespace

TextLayout text_layout() { return TextStorage::layout(); }

Value make_sparkline(std::string_view drawing) { return TextStorage::sparkline(drawing); }

std::string_view drawing_of(const Value& sparkline) {
  SHEAF_ASSERT(is_sparkline(sparkline));
  return reinterpret_cast<const char*>(&sparkline.shared_text() + 1);
}

void Text::keep_split(std::string_view delimiter, uint64_t variant, const Value& pieces) const {
  Split* before = split_.load(std::memory_order_relaxed);
  if (size_ <= 1 || (before && before != split_once())) return;
  Split* next = before ? new Split{std::string(delimiter), variant, pieces} : split_once();
  if (!split_.compare_exchange_strong(before, next, std::memory_order_release) && next != split_once()) delete next;
}

Value::Value(std::string_view text) {
  const bool ascii = is_ascii(text);
  if (ascii && text.size() <= 1) {
    head_ = head(Type::text) | kPermanent;
    payload_ = std::bit_cast<uint64_t>(&kShortestTexts[text.empty() ? 0 : 1 + text[0]].text);
    return;
  }
  if (text.size() >> 30 != 0) throw std::bad_alloc();
  auto* shared = new (::operator new(sizeof(Text) + text.size())) Text(uint32_t(text.size()), ascii);
  text.copy(reinterpret_cast<char*>(shared + 1), text.size());
  *this = adopt(Type::text, shared);
}

namespace {

// Gives the count before. A locked instruction costs as much as an allocation, so like std::shared_ptr this does
// without one for as long as the process has a single thread.
uint32_t change_count(const Shared& shared, int change, std::memory_order order) {
#if __has_include(<sys/single_threaded.h>)
  if (__libc_single_threaded != 0) {
    const uint32_t before = shared.references.load(std::memory_order_relaxed);
    shared.references.store(before + change, std::memory_order_relaxed);
    return before;
  }
#endif
  return shared.references.fetch_add(change, order);
}

// A closure may hold another, a million deep, so those found while one is being freed wait their turn.
void free_lambda(const Lambda* lambda) {
  thread_local std::vector<const Lambda*>* waiting = nullptr;
  if (waiting) {
    try {
      waiting->push_back(lambda);
    } catch (const std::bad_alloc&) {
      return;  // losing its memory is better than ending the process
    }
    return;
  }
  std::vector<const Lambda*> queue;
  waiting = &queue;
  delete lambda;
  while (!queue.empty()) {
    lambda = queue.back();
    queue.pop_back();
    delete lambda;
  }
  waiting = nullptr;
}

}  // namespace

void Value::add_owner(const Shared* shared) noexcept { change_count(*shared, 1, std::memory_order_relaxed); }

void Value::release(Type type, const Shared* shared) noexcept {
  // Nobody else can count up from 1 without borrowing from this owner, so the last owner needs no locked instruction.
  if (shared->references.load(std::memory_order_acquire) != 1 &&
      change_count(*shared, -1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (type == Type::error) return delete static_cast<const Error*>(shared);
  if (type == Type::lambda) return free_lambda(static_cast<const Lambda*>(shared));
  if (type == Type::text) {
    TextStorage::destroy(*static_cast<const Text*>(shared));
  } else {
    static_cast<const Array*>(shared)->~Array();
  }
  ::operator delete(const_cast<Shared*>(shared));
}

bool identical(const Value& a, const Value& b) {
  if (a.type() != b.type()) return false;
  switch (a.type()) {
    case Type::blank:
      return true;
    case Type::number:
    case Type::boolean:
      return std::bit_cast<uint64_t>(a.number()) == std::bit_cast<uint64_t>(b.number()) && a.format() == b.format();
    case Type::range:
      return a.range() == b.range();
    case Type::text:
      return is_sparkline(a) ? is_sparkline(b) && drawing_of(a) == drawing_of(b)
                             : !is_sparkline(b) && a.text() == b.text();
    case Type::error:
      return a.error().kind == b.error().kind;
    case Type::lambda:
      return &a.lambda() == &b.lambda();
    case Type::array:
      break;
  }
  if (a.array().size() != b.array().size()) return false;
  for (size_t i = 0; i < a.array().count(); ++i) {
    if (!identical(a.array().borrow(i), b.array().borrow(i))) return false;
  }
  return true;
}

std::string_view type_name(Type type) {
  constexpr std::string_view kNames[] = {"blank", "number", "boolean", "range", "text", "error", "array", "lambda"};
  return kNames[size_t(type)];
}

}  // namespace sheaf
