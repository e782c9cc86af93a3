// Values between Python and the C++ API. Dates and rarer types are left to sheaf/_values.py, and tables to _tables.py.
#pragma once

#include <sheaf/sheaf.h>

#include "apps/python/interpreter.h"

namespace sheaf::python {

// Finds the package's Python classes, and makes the API's exceptions raise them. Call it once, before all else here.
void set_up_values();

[[noreturn]] void throw_wrong_type(std::string_view expected, nb::handle object);

// The text lives as long as the object.
std::string_view text_of(nb::handle object);
std::vector<std::string> texts_of(nb::handle iterable);

// Whether it is None, a bool, an int, a float or a str.
bool is_plain(nb::handle object);
api::Value to_value(nb::handle object);
// The same for an element of a table, where NaN stands for a missing value.
api::Value to_element(nb::handle object);
// A single value gives a table of 1 by 1.
api::Table to_table(nb::handle object);

nb::object from_text(std::string_view text);
nb::object from_value(const api::Value& value);
nb::object from_table(const api::Table& table);
nb::object from_result(const api::Result& result);

}  // namespace sheaf::python
