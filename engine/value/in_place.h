// The few ways in which code may reach behind the immutable face of arrays and texts. Only an array's sole owner may
// change it.
#pragma once

#include "engine/value/error.h"

namespace sheaf {

// Replaces the errors of one kind, or else all, with a single value. False, with nothing done, if another array shows
// them. This keeps IFNA(VSTACK(so_far, row)) in a REDUCE from copying all the rows in each step.
bool replace_errors_in_place(const Value& array, std::optional<ErrorKind> kind, const Value& replacement);

// Both put an array of that size into the slot, and give its elements for the caller to write. They use the memory of
// the array that is there, if nobody else holds it. The Values start as blanks.
double* renew_numbers(Value& slot, Size size, Format format);
Value* renew_values(Value& slot, Size size);
// Cuts an array that renew_values has made down to doubles if it can, and notes whether it holds an error.
Value finish_values(const Value& array);

// Where native code finds the fields of an Array.
struct ArrayLayout {
  int is_numeric;
  int is_deferred;
  int format;
  int rows;
  int columns;
  int data;
};
ArrayLayout array_layout();

// A Text has its size and its flags in one word of 32 bits.
struct TextLayout {
  int word;
  uint32_t size_mask;
  uint32_t ascii_mask;
};
TextLayout text_layout();

}  // namespace sheaf
