// Regular expressions for other families, so that RE2 stays in one file.
#pragma once

#include <string_view>

#include "engine/builtin/context.h"

namespace sheaf {

// Whether the whole text matches, or #REF! if the pattern is not valid. The pattern is compiled once.
Value matches_whole_regex(Context& context, std::string_view text, std::string_view pattern);

}  // namespace sheaf
