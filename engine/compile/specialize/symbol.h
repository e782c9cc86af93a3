// What the specialiser knows of a value while it makes the program that will compute it.
#pragma once

#include "engine/run/typed/program.h"

namespace sheaf::typed {

struct Symbol {
  enum class Kind : uint8_t {
    never,      // the program has left by now
    boxed,      // `ref` is any Value
    number,     // `ref`, with `format`
    boolean,    // `ref`
    character,  // `ref` is the code of a text of one ASCII character
    array,      // of `size`, whose `parts` are numbers and booleans
    closure,    // of `code`, whose `parts` are the captures
    // What the step gets from `stream` on, which covers `size`. It is read only when its value is wanted, since the
    // rest of the formula may want the reference.
    input,
  };

  static Symbol boxed(Ref ref, uint64_t key) { return {.kind = Kind::boxed, .ref = ref, .key = key}; }
  static Symbol number(Ref ref, Format format = kAutomatic) {
    return {.kind = Kind::number, .ref = ref, .format = format};
  }
  static Symbol boolean(Ref ref) { return {.kind = Kind::boolean, .ref = ref}; }
  static Symbol character(Ref ref) { return {.kind = Kind::character, .ref = ref}; }
  static Symbol with_tag(Ref ref, uint64_t tag);
  static Symbol array(Size size, std::vector<Symbol> parts) {
    return {.kind = Kind::array, .size = size, .parts = std::move(parts)};
  }

  bool is(Kind other) const { return kind == other; }
  bool is_numeric() const { return is(Kind::number) || is(Kind::boolean); }
  bool is_unboxed() const { return is_numeric() || is(Kind::character) || is(Kind::array); }
  uint64_t tag() const { return (is(Kind::boolean) ? Value(false) : Value(0.0, format)).tag(); }  // if numeric
  // The same in every step of the loop, and so known to its setup.
  bool is_invariant() const;
  // Whether one piece of code can handle both.
  bool has_type_of(const Symbol& other) const;
  bool is_same_as(const Symbol& other) const;
  // A single value is an array of 1 by 1 here.
  Size shape() const { return is(Kind::array) ? size : Size{1, 1}; }
  const Symbol& at(int row, int column) const { return is(Kind::array) ? parts[row * size.columns + column] : *this; }

  // Calls visit(leaf) on each part that has a `ref` of its own.
  template <class Self, class Visit>
  static void for_each_leaf(Self& symbol, const Visit& visit) {
    if (symbol.ref) visit(symbol);
    for (auto& part : symbol.parts) for_each_leaf(part, visit);
  }

  Kind kind = Kind::never;
  Ref ref;
  Format format;
  Size size;
  std::vector<Symbol> parts;
  uint64_t key = 0;        // of the site that gathers feedback on it
  bool is_range = false;   // it is, or was read from, a reference
  bool is_array = false;   // an input that is an array, even of one element
  bool reads_row = false;  // a closure whose references move with a fill
  const Code* code = nullptr;
  const SheetReference* reference = nullptr;
  Stream stream;
};

}  // namespace sheaf::typed
