// A formula with its program, shared by the runs of one fill.
//
// A tree and a program take about thirty times the room of their text, and most formulas of a large workbook are
// evaluated once. So those can be *shelved*: only the text and what it depends on are kept, and the rest is made again
// whenever it is needed. A shelved formula that is evaluated a second time keeps its program.
#pragma once

#include <mutex>

#include "engine/compile/compiler.h"

namespace sheaf {

// Equal for any two formulas that are the same when filled, and far quicker to make than that is to decide.
size_t fill_hash(const Formula& formula);

class SharedFormula {
 public:
  // `hash` is the formula's fill_hash.
  SharedFormula(FormulaPtr formula, size_t hash) : formula_(std::move(formula)), hash_(hash) {}
  // Shelved from the start, though perhaps with its tree. `file` is the formula's.
  SharedFormula(const FormulaPtr& formula, size_t hash, std::shared_ptr<const std::string> file, bool keeps_tree);

  // It lasts as long as this does, so a shelved formula takes its room again. Any thread may ask.
  const FormulaPtr& formula() const;
  FormulaPtr passing_formula() const;  // the same, without keeping it
  bool is_same_when_filled(const FormulaPtr& other, size_t its_hash) const;

  // Its uses hold until it is compiled again, but it runs only in its own generation, which is 0 before the first.
  uint64_t generation() const { return generation_; }
  const Uses& uses() const { return shelf_ ? shelf_->uses : program_->uses; }
  // Ask this and not its uses about names, which are case-folded.
  bool may_use(const std::set<std::string>& names) const;
  const Program* program() const { return program_.get(); }  // null while it is shelved
  void compile(Compiler& compiler, int sheet, Compiler::Use use, uint64_t generation);

  // For evaluating a cell. A program that is not to be kept lives in `passing`.
  const Program& program_to_run(Compiler& compiler, int sheet, std::unique_ptr<Program>& passing) {
    return program_ ? *program_ : unshelved_program(compiler, sheet, passing);
  }
  void note_run() {
    if (shelf_) shelf_->was_run = true;
  }

 private:
  struct Shelf {
    std::string source;
    std::shared_ptr<const std::string> file;
    Position origin;
    int line = 0;
    int column = 0;
    bool decimal_comma = false;
    bool keeps_tree = false;
    bool was_run = false;
    std::once_flag parsed;
    Uses uses;
  };

  bool has_only_text() const { return shelf_ && !shelf_->keeps_tree; }
  const Program& unshelved_program(Compiler& compiler, int sheet, std::unique_ptr<Program>& passing);

  mutable FormulaPtr formula_;
  size_t hash_;
  std::unique_ptr<Shelf> shelf_;
  std::unique_ptr<Program> program_;
  uint64_t generation_ = 0;
};

}  // namespace sheaf
