// sheaf info and :info.
#include "engine/tools/info.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/cli/grid_view.h"
#include "apps/cli/invocation.h"
#include "apps/cli/report.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "engine/formats/json.h"
#include "engine/formats/literal.h"
#include "engine/formats/xlsx/annotations.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {kFile, {"--format table|json", "How to print it"}};

std::string name_with_scope(const Workbook& workbook, const NamedRange& name) {
  return (name.scope == kNoSheet ? "" : quote_sheet(workbook.sheet_name(name.scope)) + '!') + name.name;
}

std::string formula_at(const Workbook& workbook, Cell cell) {
  return '=' + source_at(*workbook.formula(cell), {cell.row, cell.column});
}

std::string addresses(const Workbook& workbook, const std::vector<Range>& ranges) {
  std::string text;
  for (const Range& range : ranges) text.append(text.empty() ? "" : ", ").append(workbook.address(range));
  return text;
}

std::string json_texts(const std::vector<std::string>& texts) {
  std::string json;
  for (const std::string& text : texts) json.append(json.empty() ? "" : ", ").append(json_string(text));
  return '[' + json + ']';
}

void print_json(const Workbook& workbook, const WorkbookInfo& found, const xlsx::Annotations& annotations) {
  print_json_list("{", "sheets", found.sheets.size(), ItemText([&](size_t index) {
                    const SheetInfo& sheet = found.sheets[index];
                    return fmt::format(R"({{"name": {}, "rows": {}, "columns": {}, "constants": {}, "formulas": {}}})",
                                       json_string(workbook.sheet_name(int(index))), sheet.used.rows,
                                       sheet.used.columns, sheet.constants, sheet.formulas);
                  }));
  print_json_list(", ", "names", workbook.names(), [&](const NamedRange* name) {
    return fmt::format(R"({{"name": {}, "formula": {}}})", json_string(name_with_scope(workbook, *name)),
                       json_string('=' + name->target->source));
  });
  print_json_list(", ", "functions", found.functions, [](const NamedFunction* function) {
    return fmt::format(R"({{"name": {}, "parameters": {}, "help": {}}})", json_string(function->name),
                       json_texts(function->parameters), json_string(function->help));
  });
  const auto labelled = [&](const LabelledCell& one) {
    std::string json = R"({"cell": )" + json_string(workbook.address(Range::of(one.cell)));
    json.append(R"(, "label": )").append(json_value(one.label)).append(R"(, "value": )").append(json_value(one.value));
    return json;
  };
  print_json_list(", ", "inputs", found.inputs, [&](const LabelledCell& input) {
    std::string json = labelled(input);
    if (const xlsx::Note* note = annotations.note_at(input.cell)) json += R"(, "note": )" + json_string(note->text);
    if (const xlsx::Validation* validation = annotations.validation_at(input.cell)) {
      json += R"(, "allowed": )" +
              (validation->choices.empty() ? json_string(validation->rule) : json_texts(validation->choices));
    }
    return json += '}';
  });
  print_json_list(", ", "outputs", found.outputs, [&](const LabelledCell& output) {
    return labelled(output).append(R"(, "formula": )").append(json_string(formula_at(workbook, output.cell))) += '}';
  });
  print_json_list(", ", "notes", annotations.notes, [&](const xlsx::Note& note) {
    return fmt::format(R"({{"cell": {}, "text": {}}})", json_string(workbook.address(Range::of(note.cell))),
                       json_string(note.text));
  });
  print_json_list(", ", "validations", annotations.validations, [&](const xlsx::Validation& validation) {
    return fmt::format(R"({{"cells": {}, "rule": {}, "choices": {}}})",
                       json_string(addresses(workbook, validation.cells)), json_string(validation.rule),
                       json_texts(validation.choices));
  });
  print_line("}");
}

// The start of a user's text, on one line.
std::string brief(std::string_view text, size_t length = 60) { return visible(shortened(text, length)); }

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_cells(std::string_view title, const Workbook& workbook, const std::vector<LabelledCell>& cells) {
  print_section(title, in_blocks(cells), [&](const LabelledRange& block) {
    const LabelledCell& first = *block.first;
    const Value& label = block.cells.is_cell() || first.heading.is_blank() ? first.label : first.heading;
    return fmt::format("{}  {}{}{}", visible(workbook.address(block.cells)),
                       label.is_text() ? brief(label.text()) + (label.text().ends_with(':') ? " " : ": ") : "",
                       brief(drawn_text(workbook, first.value)), block.cells.is_cell() ? "" : ", …");
  });
}

void print_sections(const Workbook& workbook, const WorkbookInfo& found, const xlsx::Annotations& annotations) {
  print_section("Sheets", found.sheets.size(), ItemText([&](size_t index) {
                  const SheetInfo& sheet = found.sheets[index];
                  const std::string name = visible(workbook.sheet_name(int(index)));
                  if (sheet.used.count() == 0) return name + "  empty";
                  return fmt::format("{}  {}, with {} and {}", name, range_name(Range::of({}, sheet.used)),
                                     counted(sheet.constants, "constant"), counted(sheet.formulas, "formula"));
                }));
  print_section("Names", workbook.names(), [&](const NamedRange* name) {
    return fmt::format("{} = {}", visible(name_with_scope(workbook, *name)), brief(name->target->source));
  });
  print_section("Functions", found.functions, [](const NamedFunction* function) {
    const std::string_view help = std::string_view(function->help).substr(0, function->help.find('\n'));
    return visible(fmt::format("{}({})", function->name, fmt::join(function->parameters, ", "))) +
           (help.empty() ? "" : "  " + brief(help, 120));
  });
  print_cells("Inputs", workbook, found.inputs);
  print_cells("Outputs", workbook, found.outputs);
  print_section("Notes", annotations.notes, [&](const xlsx::Note& note) {
    return visible(fmt::format("{}  {}", workbook.address(Range::of(note.cell)), note.text));
  });
  print_section("Allowed values", annotations.validations, [&](const xlsx::Validation& validation) {
    return brief(fmt::format("{}  {}{}{}", addresses(workbook, validation.cells), validation.rule,
                             validation.choices.empty() ? "" : ": ", fmt::join(validation.choices, ", ")),
                 300);
  });
}

Status run(Invocation& invocation) {
  Workbook& workbook = invocation.workbook();
  const std::string path = invocation.path();
  const xlsx::Annotations annotations =
      file_type(path) == FileType::xlsx ? xlsx::read_annotations(read_file(path), path, workbook) : xlsx::Annotations();
  const WorkbookInfo found = info(workbook);
  (output_format(invocation) == OutputFormat::json ? print_json : print_sections)(workbook, found, annotations);
  note_stored_values(workbook);
  return Status::success;
}

}  // namespace

Command info_command() {
  return {"info",
          "List a workbook's sheets, names, functions, inputs and outputs",
          "sheaf info sheets/loan.sheet",
          kOptions,
          Common::calculating,
          run,
          ":info"};
}

}  // namespace sheaf::cli
