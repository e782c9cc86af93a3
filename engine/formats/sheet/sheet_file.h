// One .sheet file being read: its text, and the faults found so far, which are all reported together.
#pragma once

#include <functional>

#include "engine/formats/loading.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {

struct SheetFile {
  Loading& loading;
  const Source& source;
  std::vector<Diagnostic> faults;
  // Under a decimal comma, ROUND(x*100,2) has one argument. That is a trap if the file may be spelt as in en-US.
  std::optional<Conventions> own_conventions;  // of its formulas, if an option overrides its `set locale`
  bool may_have_points = false;
  std::vector<Diagnostic> ambiguous;
  SourcePlace last_place{source.path};
  const char* last_placed = nullptr;
  std::set<const char*> broken;           // the formulas of statements whose fault is known
  std::set<std::string_view> good_names;  // as parameters' names recur, and checking one takes a parse

  void fail(int line, std::string_view part, std::string message);
  void fail(const Statement& statement, std::string_view part, std::string message);
  // Shows both lines. `what` ends with a verb, as in "rate is defined".
  void fail_twice(std::string_view what, int line, std::string_view part, int first_line, std::string_view first_part);
  // Runs the step. A limit, or a fault of a whole file that it names, is put at this place.
  void attempt(int line, std::string_view part, const std::function<void()>& step);
  // The next statement, broken ones too if the load recovers.
  std::optional<Statement> next(StatementReader& reader);
  StatementReader reader() { return {source, faults, loading.options.recovers}; }
  // Whether the faults so far will keep the file from loading.
  bool has_failed() const { return !faults.empty() && !loading.options.recovers; }
  // Throws them, or hands them to the document if the load recovers.
  void report_faults();

  // Counts on from the place before, as a row of a table may hold thousands of formulas.
  const SourcePlace& place(int line, std::string_view part);
  // After a fault, one that gives #ERROR!. `text` is `part`, which begins on `line`, but for a table's escapes.
  FormulaPtr formula(int line, std::string_view part, std::string_view text, Position origin,
                     const Conventions& conventions);
  FormulaPtr formula(const Statement& statement, std::string_view part, const Conventions& conventions);
  // Whether `part` can name a range or a parameter.
  bool check_name(const Statement& statement, std::string_view part);
  void check_version(const Statement& statement, bool is_first);
};

// A statement, and the sheet that its references mean.
struct Placed {
  Statement statement;
  int sheet = 0;
};

// modules.cpp: defines the functions of the `function` and `use` statements among these.
void define_functions(SheetFile& file, const std::vector<Placed>& statements);

}  // namespace sheaf
