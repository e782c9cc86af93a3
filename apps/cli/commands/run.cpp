// sheaf run and sheaf eval.
#include <fmt/format.h>

#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "apps/cli/watch.h"
#include "engine/tools/grid/clipboard.h"

namespace sheaf::cli {
namespace {

constexpr Option kRunOptions[] = {
    kFile,
    {"--show FORMULA", "Print this, or the sheet of this name, instead of every sheet", Arity::repeated},
    {"--formulas", "Print the inputs and formulas of a sheet or range as TSV, to paste into Google Sheets"},
    {"--inline", "With --formulas, leave no named function in them"},
    kWatch,
};

constexpr Option kEvalOptions[] = {
    {"FORMULA", "With or without its =", Arity::one, Need::required},
    {"--file FILE", "The workbook to evaluate it in; without one, the bundled libraries are in use"},
};

// A sheet, unless the text also means something as a formula.
std::optional<int> sheet_named(const Workbook& workbook, const std::string& text) {
  return parse_address(text) || workbook.find_name(text, 0) ? std::nullopt : workbook.find_sheet(text);
}

// The first sheet or the one range to show, without the empty rows and columns at its end.
Range cells_to_paste(Invocation& invocation) {
  Workbook& workbook = invocation.workbook();
  const std::vector<std::string> texts = invocation.texts("--show");
  if (texts.size() > 1) throw UsageError("--formulas takes one --show at most");
  if (texts.empty() && workbook.sheet_count() > 1) {
    print_note(fmt::format("Only {} is printed; --show SHEET picks another", workbook.sheet_name(0)));
  }
  const std::optional<int> sheet = texts.empty() ? 0 : sheet_named(workbook, texts[0]);
  Range cells = sheet ? Range::of({*sheet}, {kMaxRows, kMaxColumns}) : invocation.range(texts[0]);
  const Size used = workbook.used_size(cells.sheet);
  cells.bottom = std::clamp(used.rows - 1, cells.top, cells.bottom);
  cells.right = std::clamp(used.columns - 1, cells.left, cells.right);
  return cells;
}

Status print_formulas(Invocation& invocation) {
  if (output_format(invocation, OutputFormat::tsv) != OutputFormat::tsv)
    throw UsageError("--formulas prints only --format tsv");
  const Range cells = cells_to_paste(invocation);
  if (write_for_pasting(invocation.workbook(), cells, invocation.has("--inline"),
                        [](std::string_view text) { print(text); })) {
    print_note("These formulas call named functions: define those in Sheets (see `sheaf functions`), or add --inline");
  }
  return Status::success;
}

Status run(Invocation& invocation) {
  if (invocation.has("--formulas")) return print_formulas(invocation);
  if (invocation.has("--inline")) throw UsageError("--inline needs --formulas");
  Workbook& workbook = invocation.workbook();
  const OutputFormat format = output_format(invocation);
  const std::vector<std::string> texts = invocation.texts("--show");
  std::vector<FormulaPtr> formulas;  // all are read before anything is printed
  formulas.reserve(texts.size());
  for (const std::string& text : texts)
    formulas.push_back(sheet_named(workbook, text) ? nullptr : invocation.formula(text));

  if (texts.empty()) print_workbook(workbook, format);
  for (size_t i = 0; i < texts.size(); ++i) {
    if (i > 0 && format == OutputFormat::markdown) print_line();
    if (formulas[i]) {
      print_result(workbook, formulas[i], format);
    } else {
      workbook.calculate();
      print_sheet(workbook, *workbook.find_sheet(texts[i]), format);
    }
  }
  note_stored_values(workbook);
  return Status::success;
}

Status eval(Invocation& invocation) {
  Workbook& workbook = invocation.workbook();
  print_result(workbook, invocation.formula(*invocation.text("FORMULA")), output_format(invocation));
  note_stored_values(workbook);
  return Status::success;
}

}  // namespace

Command run_command() {
  return {"run",
          "Calculate a workbook and print it",
          "sheaf run sheets/loan.sheet\n"
          "sheaf run sheets/loan.sheet --set yearly_rate=7% --show 'SUM(Schedule!B:B)' --format json",
          kRunOptions,
          Common::printing,
          run};
}

Command eval_command() {
  return {"eval",
          "Evaluate one formula",
          "sheaf eval 'PMT(5%/12, 360, -250000)'\nsheaf eval 'MAX(Schedule!B:B)' --file sheets/loan.sheet",
          kEvalOptions,
          Common::printing,
          eval};
}

}  // namespace sheaf::cli
