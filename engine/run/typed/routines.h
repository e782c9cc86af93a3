// What typed programs do with boxes. The setup and native code call the same routines, so native code itself needs to
// know only arithmetic, loads, branches and calls. A routine that "checks" something fails the step if it is not so.
#pragma once

#include "engine/run/typed/program.h"

namespace sheaf::typed {

// A number that tells ASCII texts of up to six characters apart. For one character it is the code.
inline constexpr double kNoShortText = -1;
double short_text_key(std::string_view text, bool ignores_case);

}  // namespace sheaf::typed

namespace sheaf::typed::routines {

enum class Extent : uint8_t { rows, columns, bytes };

// What the doubles of an array stand for.
struct Meaning {
  enum class Kind : uint8_t { number, boolean, character, value };

  Kind kind = Kind::number;
  bool may_be_single = false;  // one element is given by itself, and not as an array
  Format format;
};

// The loop's own values.
extern const Routine argument;   // what input `number` gives in this step
extern const Routine reference;  // the range that the SheetReference in `data` covers
extern const Routine output;     // stores the step's result

// Taking values apart.
extern const Routine observe;              // notes the operand's shape at the site
extern const Routine check_tag;            // that it is `number`
extern const Routine check_type;           // the same
extern const Routine check_same;           // that the two operands are identical
extern const Routine check_locale;         // that its key is `number`
extern const Routine check_single;         // that the operand is a single value or a cell
extern const Routine check_code;           // that the operand is a closure whose code has the id `number`
extern const Routine capture;              // number `number` of the operand, or else of the loop's closure
extern const Routine read;                 // what the cells hold, for a range of the Shape in `number`
extern const Routine read_finished;        // the same, but it checks that none is pending
extern const Routine contents;             // the address of the numbers or bytes of a value of the Shape in `number`
extern const Routine dense_contents;       // the address of a table as doubles, with NaN for all but the tag `number`
extern const Routine element;              // of an array, at `number` or else at the second operand
extern const Routine line;                 // of a table, at a row and a column counted from 0; -1 takes them all
extern const Routine extent;               // the Extent `number`; checks that the operand is no error
extern const Routine check_not_available;  // that an error is #N/A
extern const Routine text_of;              // a number, as text parameters take it
extern const Routine text_key;  // as `=` sees the operand if `number` is set; otherwise it checks that it is a text
extern const Routine truth;     // checks that the operand is a single value that converts to a boolean
extern const Routine single;    // checks that the operand is a single value or a cell, and gives that value; with
                                // `number` set, an array that holds no error passes too

// Making values.
extern const Routine keep;          // an owner of the operand
extern const Routine retag;         // a number with the tag `number`
extern const Routine make_array;    // `number` columns wide
extern const Routine make_closure;  // of the Code in `data`
extern const Routine make_character;
extern const Routine substring;  // of an ASCII text, from an offset on and of at most a length
extern const Routine random;

// An inner loop's results. The first and the last have a Meaning in `number`.
extern const Routine begin_array;  // of the operands' rows and columns
extern const Routine put;          // into the first operand, at the second; checks that the third is a single value
extern const Routine end_array;    // the value that the operand stands for

// Whatever is not lowered.
extern const Routine call_builtin;        // the Builtin in `data`
extern const Routine operate;             // the Operator `number`
extern const Routine concatenate;         // as operate, but it joins two short texts itself
extern const Routine split;               // as call_builtin, but it looks for kept pieces first
extern const Routine join_literal;        // side by side if `number` is set, and otherwise stacked
extern const Routine elementwise;         // the Elementwise in `data`
extern const Routine apply;               // the first operand to the others
extern const Routine evaluate;            // the Subtree in `data`
extern const Routine evaluate_invariant;  // the same, and checks that the result holds for every step

}  // namespace sheaf::typed::routines
