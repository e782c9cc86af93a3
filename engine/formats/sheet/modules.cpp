// Named functions: a file's own, and those that `use` brings in.
#include <fmt/format.h>

#include "engine/formats/input.h"
#include "engine/formats/sheet/sheet_file.h"
#include "engine/formats/spelling.h"
#include "engine/syntax/scan.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/name_map.h"

namespace sheaf {
namespace {

using Kind = StatementKind;

// A function, and the statement of this file that defines it or brings it in.
struct Offer {
  Module::Function function;
  const Statement* statement = nullptr;
};

bool can_be_called(std::string_view name) {
  name.remove_prefix(scan_spaces(name));
  const size_t length = scan_name(name);
  return length > 0 && length + scan_spaces(name.substr(length)) == name.size();
}

NamedFunction read_function(SheetFile& file, const Placed& placed, const Conventions& conventions) {
  const Statement& statement = placed.statement;
  NamedFunction function{.name = std::string(statement.subject), .sheet = placed.sheet};
  if (!can_be_called(function.name))
    file.fail(statement, statement.subject, fmt::format("{} cannot be the name of a function", function.name));
  NameMap<bool, std::string_view> seen;
  function.parameters.reserve(statement.parameters.size());
  for (const std::string_view parameter : statement.parameters) {
    if (file.check_name(statement, parameter) && !seen.emplace(parameter, true).second)
      file.fail(statement, parameter, fmt::format("there are two parameters named {}", parameter));
    function.parameters.emplace_back(parameter);
  }
  function.body = file.formula(statement, statement.body, conventions);
  read_help(statement.comment, function);
  return function;
}

bool same_definition(const NamedFunction& a, const NamedFunction& b) {
  return a.parameters == b.parameters && a.body->source == b.body->source;
}

void check_replacement(SheetFile& file, const Statement& statement, const NamedFunction& own,
                       const NamedFunction& used) {
  if (own.parameters.size() == used.parameters.size() || statement.is_broken) return;
  file.fail(
      statement, statement.kind == Kind::function ? statement.subject : statement.body,
      fmt::format("{} replaces the function of that name in {}, so it must have {} parameter{} too, not {}", own.name,
                  used.library, used.parameters.size(), used.parameters.size() == 1 ? "" : "s", own.parameters.size()));
}

std::string open_module(Loading& loading, const Statement& use, const std::string& from);

// Of the functions with one name that are brought in, the one that replaces all the others.
const Offer& choose(SheetFile& file, const std::vector<Offer>& offers) {
  const Offer* chosen = nullptr;
  for (const Offer& offer : offers) {
    const auto replaces_it = [&](const Offer& other) {
      return file.loading.modules.at(other.function.home).uses.contains(offer.function.home);
    };
    if (std::any_of(offers.begin(), offers.end(), replaces_it)) continue;
    if (chosen == nullptr) chosen = &offer;
    const NamedFunction& function = offer.function.definition;
    if (same_definition(chosen->function.definition, function)) continue;
    file.fail_twice(fmt::format("{} differs in {} and {}, so this file must define its own; it is brought in",
                                function.name, chosen->function.definition.library, function.library),
                    offer.statement->line, offer.statement->body, chosen->statement->line, chosen->statement->body);
  }
  return *chosen;
}

// One offer for each name, the used ones first. `library` is empty for the workbook's own file.
std::vector<Offer> gather(SheetFile& file, const std::vector<Placed>& statements, const Conventions& conventions,
                          const std::string& library, std::set<std::string>& uses) {
  NameMap<size_t, std::string_view> index_of;
  std::vector<std::vector<Offer>> used;  // by that index
  for (const Placed& placed : statements) {
    const Statement& use = placed.statement;
    // All that a used file gives of what it includes is the functions.
    if (use.kind != Kind::use && (use.kind != Kind::include || library.empty())) continue;
    file.attempt(use.line, use.body, [&] {
      const std::string key = open_module(file.loading, use, file.source.path);
      if (!uses.insert(key).second) return;
      const Module& module = file.loading.modules.at(key);
      uses.insert(module.uses.begin(), module.uses.end());
      for (const auto& function : module.functions) {
        const auto [found, is_new] = index_of.try_emplace(function.definition.name, used.size());
        (is_new ? used.emplace_back() : used[found->second]).push_back({function, &use});
      }
    });
  }
  const auto is_function = [](const Placed& placed) { return placed.statement.kind == Kind::function; };
  std::vector<Offer> chosen(used.size());
  chosen.reserve(used.size() + std::ranges::count_if(statements, is_function));
  index_of.reserve(chosen.capacity());
  for (const Placed& placed : statements) {
    if (!is_function(placed)) continue;
    const Statement& statement = placed.statement;
    NamedFunction function = read_function(file, placed, conventions);
    function.library = library;
    const auto [found, is_new] = index_of.try_emplace(statement.subject, chosen.size());
    Offer& offer = is_new ? chosen.emplace_back() : chosen[found->second];
    if (const Statement* first = offer.statement) {
      file.fail_twice(function.name + " is defined", statement.line, statement.subject, first->line, first->subject);
      continue;
    }
    for (size_t i = 0; !is_new && i < used[found->second].size(); ++i)
      check_replacement(file, statement, function, used[found->second][i].function.definition);
    offer = {{std::move(function), file.source.path}, &statement};
  }
  for (size_t i = 0; i < used.size(); ++i) {
    if (!chosen[i].statement) chosen[i] = choose(file, used[i]);
  }
  return chosen;
}

Module read_module(Loading& loading, const Source& source, const std::string& library) {
  SheetFile file{loading, source};
  Conventions conventions;
  std::vector<Placed> statements;
  StatementReader reader = file.reader();
  for (bool is_first = true; auto statement = file.next(reader); is_first = false) {
    const Kind kind = statement->kind;
    if (kind == Kind::version) file.check_version(*statement, is_first);
    if (kind == Kind::set && equal_ignoring_case(statement->subject, "locale"))
      conventions.set_locale(unquote(statement->body).value_or(std::string(statement->body)));
    if (kind == Kind::function || kind == Kind::use || kind == Kind::include)
      statements.push_back({std::move(*statement)});
  }
  Module module;
  for (Offer& offer : gather(file, statements, conventions, library, module.uses))
    module.functions.push_back(std::move(offer.function));
  file.report_faults();
  return module;
}

Module read_file_module(Loading& loading, const std::string& path, const std::string& library) {
  const std::string bytes = loading.read(path);
  std::string storage;
  if (file_type(path).value_or(FileType::sheet) == FileType::sheet)
    return read_module(loading, {path, sheet_text(bytes, path, loading.options, storage)}, library);
  Module module;
  const Document other = load_bytes(bytes, path, loading.document.workbook.builtins(), loading.options);
  for (const NamedFunction* function : other.workbook.functions()) {
    NamedFunction& added = module.functions.emplace_back(Module::Function{*function, path}).definition;
    added.sheet = 0;
    added.library = library;
  }
  return module;
}

const Library& find_library(std::string_view name) {
  std::string names;
  for (const Library& library : bundled_libraries()) {
    if (equal_ignoring_case(library.name, name)) return library;
    names.append(names.empty() ? "" : ", ").append(library.name);
  }
  throw FileError("", fmt::format("there is no library {}, only {}; a file's path needs double quotes", name, names));
}

// Reads what the statement names, unless that is done, and gives its key.
std::string open_module(Loading& loading, const Statement& use, const std::string& from) {
  const Library* bundled = use.kind == Kind::use && !use.body.starts_with('"') ? &find_library(use.body) : nullptr;
  std::string key = bundled ? fmt::format("<{}>", bundled->name) : resolve_path(use.body, from);
  if (loading.modules.contains(key)) return key;
  const Loading::Entry entry(loading, key);
  Module module = bundled ? read_module(loading, {key, bundled->text}, std::string(bundled->name))
                          : read_file_module(loading, key, key);
  loading.modules.emplace(key, std::move(module));
  return key;
}

}  // namespace

void define_functions(SheetFile& file, const std::vector<Placed>& statements) {
  Workbook& workbook = file.loading.document.workbook;
  std::set<std::string> uses;
  std::vector<Offer> offers = gather(file, statements, workbook.conventions(), "", uses);
  // What an included file or an earlier statement defined is held to the same rule.
  std::erase_if(offers, [&](const Offer& offer) {
    const NamedFunction& added = offer.function.definition;
    const NamedFunction* present = workbook.find_function(added.name);
    if (present == nullptr || present->library.empty() == added.library.empty()) return false;
    const bool stays = present->library.empty();
    check_replacement(file, *offer.statement, stays ? *present : added, stays ? added : *present);
    return stays;
  });
  if (file.has_failed()) return;
  for (Offer& offer : offers) workbook.define(std::move(offer.function.definition));
}

}  // namespace sheaf
