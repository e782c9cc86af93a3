// From a parsed formula to a Program: resolve its names, optimise, and make its nodes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "engine/run/code.h"
#include "engine/run/definitions.h"

namespace sheaf {

class BuiltinRegistry;
struct Elementwise;
struct MemoNode;

// What names mean outside a formula.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual const BuiltinRegistry& builtins() const = 0;
  virtual std::optional<int> find_sheet(std::string_view name) const = 0;
  virtual const NamedFunction* find_function(std::string_view name) const = 0;
  virtual const NamedRange* find_name(std::string_view name, int from_sheet) const = 0;
  // Advice on a name that is not defined, or "". `variables` are the names in scope where it stands.
  virtual std::string advise_on(std::string_view name, std::vector<std::string_view> variables) const = 0;
};

// What a formula depends on.
struct Uses {
  std::vector<SheetReference> references;  // whose values it may read
  std::vector<int> sized_sheets;           // on which it has an open range
  std::vector<std::string> names;          // of sheets, functions and ranges, case-folded, whether defined or not
  bool is_volatile = false;
  bool may_spill = false;
  bool calls_subtotal = false;
};

struct Program {
  Program();
  ~Program();

  bool may_be_costly() const { return uses.may_spill || !callees.empty() || !lambdas.empty(); }

  FormulaPtr formula;
  Code code;
  Uses uses;  // of a cell's formula, with those of all that it calls, bar their names
  std::vector<const Program*> callees;
  std::vector<std::unique_ptr<Node>> nodes;
  std::vector<std::unique_ptr<Code>> lambdas;
  std::vector<std::unique_ptr<Elementwise>> elementwise;
  std::unique_ptr<Expression> tree;  // kept if any of its code may be specialised
  bool is_for_fill = false;
};

// A memo that has just been emitted, with the definitions that it calls. Their references are known only later.
struct EmittedMemo {
  MemoNode* memo;
  std::vector<const Program*> callees;
};

class Compiler {
 public:
  struct Options {
    bool optimize = true;
    bool watch = false;  // count steps, and call the observer if there is one
  };

  explicit Compiler(const Scope& scope) : scope_(scope) {}

  // Outside a cell a bare range is the whole range. In one it is intersected.
  enum class Use : uint8_t { definition, outside_cells, cell, fill };
  std::unique_ptr<Program> compile(const FormulaPtr& formula, int sheet, Use use);
  // After any change to the scope. No earlier Program may be run again.
  void reset(Options options);
  // The name and those whose definitions lead to it, case-folded. None if no formula compiled so far has used it.
  std::set<std::string> names_affected_by(std::string_view name) const;

  const Scope& scope() const { return scope_; }
  // Compiled once, before the formula that first asks for it is ready.
  const Program& program_of(const NamedFunction& function);
  const Program& program_of(const NamedRange& range);

 private:
  struct Job {
    Program* program;
    int sheet;
    Use use;
    std::string_view name;  // of a definition
    const NamedFunction* function = nullptr;
  };
  void build(const Job& job);

  const Scope& scope_;
  Options options_;
  std::map<const void*, Program> definitions_;
  std::map<std::vector<const Program*>, Uses> reached_;  // from a formula's callees
  std::map<std::string, std::set<std::string>> users_;   // each name ever used, with the definitions that used it
  std::vector<Job> jobs_;
  std::vector<EmittedMemo> memos_;
  uint64_t last_id_ = 0;  // of code and memos
};

}  // namespace sheaf
