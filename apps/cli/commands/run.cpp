// sheaf run and sheaf eval.
#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "apps/cli/watch.h"

namespace sheaf::cli {
namespace {

constexpr Option kRunOptions[] = {
    kFile,
    {"--show FORMULA", "Print this, or the sheet of this name, instead of every sheet", Arity::repeated},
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

Status run(Invocation& invocation) {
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
