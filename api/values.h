// Between the host's values and the engine's.
#pragma once

#include <sheaf/sheaf.h>

#include "engine/syntax/formula.h"

namespace sheaf {
class Conventions;
}

namespace sheaf::api {

// Throws Failure for text that is not UTF-8.
std::string_view checked(std::string_view text);

Format usual_format(Kind kind);
Kind kind_of(Format format);

// Both throw Failure for such text, an unknown error code or too many values. A number that is not finite is #NUM!.
sheaf::Value to_engine(const Value& value, const Conventions& conventions);
sheaf::Value to_engine(const Table& table, const Conventions& conventions);

// The first is for a single value, and the others for an array too.
Value to_value(const sheaf::Value& value, const Conventions& conventions);
Table to_table(const sheaf::Value& value, const Conventions& conventions);
Result to_result(const sheaf::Value& value, const Conventions& conventions);

// It is #REF! if the array is empty.
sheaf::Value first_of(const Array& array);

inline Place to_place(const SourcePlace& place) { return {place.file, place.line, place.column}; }

}  // namespace sheaf::api
