// The patterns of `matches`, which are Java's regular expressions and so have look-around and back-references.
#pragma once

#include <string_view>

#include "engine/builtin/context.h"

namespace sheaf::query {

// Whether the whole text matches. It is #REF! if the pattern is not valid, and #ERROR! if it backtracks without end.
Value matches_java_regex(Context& context, std::string_view text, std::string_view pattern);

}  // namespace sheaf::query
