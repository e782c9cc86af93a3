// What running has shown about the values at each place of a typed program, from which the next one is specialised.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <unordered_map>

#include "engine/builtin/cell_source.h"

namespace sheaf::typed {

// Arrays of up to this many elements may be taken apart into separate values.
inline constexpr int kMaxUnrolled = 16;
// A longer array is left to a loop of its own, which can use blocks, threads and indexes.
inline constexpr int kMaxShortArray = 500;

// As much of a value as a program is specialised on. For a range, it describes what the cells hold.
struct Shape {
  static Shape of(const Value& value, const CellSource& cells);

  bool is_single() const { return type == Type::number || type == Type::boolean; }
  bool is_small_array() const { return is_plain && rows * columns > 0 && rows * columns <= kMaxUnrolled; }
  // Keeps that it is one row, or else how wide it is.
  Shape without_length() const;
  Shape without_size() const { return {type, is_range, is_plain, false, format}; }
  // The tag of a number or boolean of this shape, or of an array's elements.
  uint64_t tag() const { return (type == Type::boolean ? Value(false) : Value(0.0, format)).tag(); }
  bool operator==(const Shape&) const = default;

  Type type = Type::blank;
  bool is_range = false;
  bool is_plain = false;  // an array of numbers with one format, or ASCII text
  bool is_long = false;   // an array that is deferred, or has over kMaxShortArray elements
  Format format;
  uint8_t rows = 0;  // each is 0 if it is over kMaxUnrolled, or not known
  uint8_t columns = 0;
};

// A place where a program assumes something. Threads may race to update one, which can only cost speed.
class Site {
 public:
  // Gives how many values it has now seen.
  int note(Shape shape);
  bool is_unseen() const { return seen_.load(std::memory_order_relaxed) == 0; }
  // The shape that nearly all values had, with as much of their size as they agreed on.
  std::optional<Shape> usual() const;

  void fail() { failures_.fetch_add(1, std::memory_order_relaxed); }
  // How often a program was given up because of this site. Each time, the next one assumes less here.
  int strikes() const { return strikes_; }
  void strike();

  // Set where a failure of the setup says nothing of the invariants, so that another version would not help.
  std::atomic<bool> is_fickle{false};

 private:
  friend class Feedback;

  // Boyer and Moore's vote, which finds a majority in one pass.
  struct Majority {
    void vote(Shape shape);

    std::atomic<Shape> candidate;
    std::atomic<int> lead{0};
  };

  std::array<Majority, 3> majorities_;  // with the size, without the length, and without the size
  std::atomic<int> seen_{0};
  std::atomic<int64_t> failures_{0};
  int strikes_ = 0;
};

class Feedback {
 public:
  // The key names an expression and the chain of inlined calls that leads to it. A site never moves.
  Site& site(uint64_t key) { return sites_[key]; }
  // Strikes the sites that caused a good part of the failures. False if there is none.
  bool blame(int64_t failures);

 private:
  std::unordered_map<uint64_t, Site> sites_;
};

}  // namespace sheaf::typed
