#include "engine/compile/specialize/symbol.h"

#include <algorithm>

namespace sheaf::typed {

Symbol Symbol::with_tag(Ref ref, uint64_t tag) {
  const Value like = tagged(tag, 0);
  return like.is_boolean() ? boolean(ref) : number(ref, like.format());
}

bool Symbol::is_invariant() const {
  if (is(Kind::input) || is(Kind::never) || reads_row || (ref && !ref.is_invariant())) return false;
  return std::ranges::all_of(parts, &Symbol::is_invariant);
}

bool Symbol::has_type_of(const Symbol& other) const {
  if (is(Kind::input)) return false;
  return kind == other.kind && format == other.format && size == other.size && code == other.code &&
         std::ranges::equal(parts, other.parts, &Symbol::has_type_of);
}

bool Symbol::is_same_as(const Symbol& other) const {
  return kind == other.kind && ref == other.ref && format == other.format && size == other.size && code == other.code &&
         stream == other.stream && std::ranges::equal(parts, other.parts, &Symbol::is_same_as);
}

}  // namespace sheaf::typed
