// The ways in which a number becomes text.
#pragma once

#include <string>

#include "engine/value/format.h"

namespace sheaf {

class Conventions;

// What a cell shows: the number under its format, or 10 significant digits if that is automatic.
std::string display_number(double number, Format format, const Conventions& conventions);

// What `&` gives: 15 significant digits, whatever the format.
std::string plain_number(double number, char decimal_mark = '.');

// The shortest text that reads back as exactly this number, for files and JSON. -0 is "0".
std::string exact_number(double number);

}  // namespace sheaf
