// Finds a value along a row or column. Only values of the key's own type can match.
// The first searches of a long line scan it. Later ones share an index, which gives the same answers.
#pragma once

#include <optional>

#include "engine/builtin/context.h"

namespace sheaf {

enum class Match : uint8_t { exact, wildcard, or_smaller, or_larger };
// The last two take the line to be sorted, and halve it.
enum class Direction : uint8_t { forward, backward, ascending, descending };

// The position from 0. A blank key finds a blank cell.
std::optional<int> search(Context& context, const Table& line, const Value& key, Match match, Direction direction);

}  // namespace sheaf
