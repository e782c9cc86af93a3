// What a built-in can see of the evaluation that calls it. Each thread has its own.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "engine/builtin/cell_source.h"
#include "engine/builtin/counters.h"
#include "engine/builtin/table.h"

namespace sheaf {

class Conventions;

// Thrown when a calculation is cancelled. Formula errors are never thrown.
struct Interrupted {};

class Context {
 public:
  Context(CellSource& cells, const Conventions& conventions) : cells_(cells), conventions_(conventions) {}
  virtual ~Context() = default;

  CellSource& cells() const { return cells_; }
  const Conventions& conventions() const { return conventions_; }

  Counters& counters() { return counters_; }

  // The formula's cell. Outside a cell only the sheet counts.
  Cell here() const { return here_; }
  bool in_cell() const { return in_cell_; }
  bool in_array_mode() const { return array_mode_; }

  // Both need Trait::volatile_result. The time is a serial number, and stands still during a calculation.
  virtual double now() = 0;
  virtual double random() = 0;  // from 0 up to but not including 1

  // Throws Interrupted if the user wants to stop. For loops that can outlast a pass over their arguments.
  virtual void poll() const = 0;
  // Says that the formula needs Google's servers, so that the cell's stored result is used if it has one.
  virtual void note_offline() = 0;

  // A T that lasts from call to call for as long as the tables hold the same values: the place for an index.
  // It starts as T{}, and may be dropped at any time between calls.
  template <class T>
  std::shared_ptr<T> cached(std::span<const Table> tables, uint64_t variant = 0) {
    return std::static_pointer_cast<T>(cached_for_tables(tables, &make<T>, variant));
  }
  template <class T>
  std::shared_ptr<T> cached(const Table& table, uint64_t variant = 0) {
    return cached<T>(std::span(&table, 1), variant);
  }
  // The same for what is compiled from a text alone: a pattern, a criterion, a query.
  template <class T>
  std::shared_ptr<T> cached(std::string_view text) {
    return std::static_pointer_cast<T>(cached_for_text(text, &make<T>));
  }

  using Maker = std::shared_ptr<void> (*)();

 protected:
  virtual std::shared_ptr<void> cached_for_tables(std::span<const Table> tables, Maker maker, uint64_t variant) = 0;
  virtual std::shared_ptr<void> cached_for_text(std::string_view text, Maker maker) = 0;

  Cell here_;
  bool in_cell_ = false;
  bool array_mode_ = false;

 private:
  template <class T>
  static std::shared_ptr<void> make() {
    return std::make_shared<T>();
  }

  CellSource& cells_;
  const Conventions& conventions_;
  Counters counters_;
};

}  // namespace sheaf
