// How the pieces that SPLIT keeps with a text are told apart, so that compiled code can find them too.
#pragma once

#include "engine/value/locale/conventions.h"

namespace sheaf {

inline uint64_t split_variant(const Conventions& conventions, bool by_each = true, bool remove_empty = true) {
  return conventions.locale_key() << 2 | uint64_t{by_each} << 1 | uint64_t{remove_empty};
}

}  // namespace sheaf
