// Opening, saving and editing.
#include <fmt/format.h>

#include <charconv>
#include <set>

#include "api/state.h"
#include "engine/edit/file_text.h"
#include "engine/formats/disk.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/syntax/parser.h"
#include "engine/value/array.h"
#include "engine/value/unicode.h"

namespace sheaf::api {
namespace {

// A snapshot is this, and then texts, each after its length and a colon.
constexpr std::string_view kSnapshotMark = "sheaf snapshot 1\n";

void put_text(std::string& snapshot, std::optional<std::string_view> text) {
  snapshot.append(text ? std::to_string(text->size()) : "").append(":").append(text.value_or(""));
}

std::optional<std::string> take_text(std::string_view& snapshot) {
  if (scan::skip(snapshot, ":")) return std::nullopt;
  const std::string_view digits = scan::take_while(snapshot, is_ascii_digit);
  size_t length = SIZE_MAX;
  std::from_chars(digits.data(), digits.data() + digits.size(), length);
  if (!scan::skip(snapshot, ":") || length > snapshot.size()) throw Failure("the snapshot is damaged");
  return std::string(scan::take(snapshot, length));
}

Sources::Bytes take_bytes(std::string_view& snapshot) {
  return std::make_shared<std::string>(take_text(snapshot).value_or(""));
}

void require_name(std::string_view word, std::string_view suffix, SyntaxKind kind) {
  const FormulaPtr parsed = parse_or_spoil(fmt::format("{}{}", checked(word), suffix));
  if (parsed->root().kind == kind && parsed->text(parsed->root().name) == word) return;
  throw Failure(fmt::format("\"{}\" cannot be a name", word));
}

Range rows_from(const Range& first, size_t count, int columns) {
  if (columns < 1 || count == 0 || count % size_t(columns) != 0) {
    throw Failure(fmt::format("{} values do not fill rows of {}", count, columns));
  }
  if (count / size_t(columns) > size_t(kMaxRows) || columns > kMaxColumns)
    throw Failure("the table runs off the sheet");
  return Range::of(first.corner(), {int(count / size_t(columns)), columns});
}

}  // namespace

std::string read_file(const std::string& path) {
  return translating([&] { return sheaf::read_file(path); });
}

Workbook::Workbook(std::unique_ptr<State> state) : state_(std::move(state)) {}
Workbook::Workbook(const Options& options) : Workbook(parse("", "workbook.sheet", options)) {}
Workbook::Workbook(Workbook&& other) noexcept = default;
Workbook& Workbook::operator=(Workbook&& other) noexcept = default;
Workbook::~Workbook() = default;

Workbook::State& Workbook::state() const {
  if (!state_) throw Failure("the workbook has been moved from");
  return *state_;
}

Workbook Workbook::open(const std::string& path, const Options& options) {
  return Workbook(std::make_unique<State>(options, [&](const BuiltinRegistry& builtins, SessionOptions converted) {
    return Session(sheaf::read_file(path), path, builtins, std::move(converted));
  }));
}

Workbook Workbook::parse(std::string_view bytes, const std::string& name, const Options& options) {
  return Workbook(std::make_unique<State>(options, [&](const BuiltinRegistry& builtins, SessionOptions converted) {
    return Session(Sources{name, std::make_shared<std::string>(bytes), /*is_on_disk=*/false}, builtins,
                   std::move(converted));
  }));
}

Workbook Workbook::copy() {
  return state().run([&](Session& session) {
    return Workbook(
        std::make_unique<State>(state().options, [&](const BuiltinRegistry& builtins, const SessionOptions& converted) {
          Session copied = session.copy(converted.supervisor);
          copied.set_builtins(builtins);
          return copied;
        }));
  });
}

std::string Workbook::snapshot() {
  return state().run([&](Session& session) {
    const Sources sources = session.sources();
    const Options& options = state().options;
    std::string bytes(kSnapshotMark);
    put_text(bytes, options.locale);
    put_text(bytes, options.encoding);
    put_text(bytes, options.use_libraries ? std::optional("") : std::nullopt);
    put_text(bytes, sources.path);
    put_text(bytes, *sources.bytes);
    put_text(bytes, sources.is_on_disk ? std::optional("") : std::nullopt);
    put_text(bytes, sources.text);
    for (const auto& [path, file] : sources.files) {
      put_text(bytes, path);
      put_text(bytes, *file);
    }
    return bytes;
  });
}

Workbook Workbook::restore(std::string_view snapshot, const Options& options) {
  if (!scan::skip(snapshot, kSnapshotMark)) throw Failure("this is no snapshot of this version of sheaf");
  Options kept = options;
  kept.locale = take_text(snapshot);
  kept.encoding = take_text(snapshot);
  kept.use_libraries = take_text(snapshot).has_value();
  Sources sources{take_text(snapshot).value_or(""), take_bytes(snapshot), take_text(snapshot).has_value(),
                  take_text(snapshot)};
  if (sources.text) checked(*sources.text);
  while (!snapshot.empty()) {
    const std::string path = take_text(snapshot).value_or("");
    sources.files[path] = take_bytes(snapshot);
  }
  return Workbook(std::make_unique<State>(kept, [&](const BuiltinRegistry& builtins, SessionOptions converted) {
    return Session(std::move(sources), builtins, std::move(converted));
  }));
}

std::vector<std::string> Workbook::save(const std::string& path, bool force) {
  return state().redefine(
      [&](Session& session) { return session.save(path, force ? Overwrite::anything : Overwrite::other_files); });
}

std::string Workbook::source() {
  return state().run([&](Session& session) { return session.text(); });
}

const std::vector<std::string>& Workbook::notices() const {
  for (std::string& notice : state().session->take_notices()) state().notices.push_back(std::move(notice));
  return state().notices;
}

void Workbook::add_sheet(std::string_view name) {
  if (checked(name).empty()) throw Failure("a sheet needs a name");
  apply(header_for(name));
}

void Workbook::set(Expression cells, const Value& value) {
  State& open = state();
  open.run(
      [&](Session& session) { session.set(open.cells(cells), to_engine(value, session.workbook().conventions())); });
}

void Workbook::set(Expression cells, const Table& values) {
  state().run([&](Session& session) {
    const Range range = rows_from(state().cells(cells), values.values().size(), values.columns());
    const Conventions& conventions = session.workbook().conventions();
    std::vector<sheaf::Value> rows;
    rows.reserve(values.values().size());
    for (const Value& value : values.values()) rows.push_back(to_engine(value, conventions));
    session.set(range, rows);
  });
}

void Workbook::set_numbers(Expression cells, std::span<const double> numbers, int columns, Kind kind) {
  state().run([&](Session& session) {
    const Range range = rows_from(state().cells(cells), numbers.size(), columns);
    if (std::ranges::none_of(numbers, [](double number) { return std::isinf(number); })) {
      return session.set(range, numbers, usual_format(kind));
    }
    std::vector<sheaf::Value> rows;
    for (const double number : numbers) {
      rows.push_back(to_engine(std::isnan(number) ? Value() : Value(number, kind), session.workbook().conventions()));
    }
    session.set(range, rows);
  });
}

void Workbook::type(Expression cells, std::string_view input) {
  state().run([&](Session& session) { session.type(state().cells(cells), input); });
}

void Workbook::define(std::string_view name, const std::vector<std::string>& parameters, std::string_view formula) {
  require_name(name, "()", SyntaxKind::call);
  std::set<std::string> seen;
  std::string list;
  for (const std::string& parameter : parameters) {
    require_name(parameter, "", SyntaxKind::name);
    if (!seen.insert(fold_case(parameter)).second) throw Failure("there are two parameters named " + parameter);
    list.append(list.empty() ? "" : ", ").append(parameter);
  }
  state().redefine([&](Session& session) {
    const FormulaPtr body = formula_from(formula, session.workbook());
    session.apply(fmt::format("function {}({}) = {}", name, list, indent_continuations(scan::trim(body->source))));
  });
}

void Workbook::apply(std::string_view statements) {
  state().redefine([&](Session& session) { session.apply(statements); });
}

void Workbook::insert(std::string_view rows_or_columns) {
  state().redefine([&](Session& session) { session.insert(rows_or_columns); });
}

void Workbook::remove(std::string_view rows_or_columns) {
  state().redefine([&](Session& session) { session.remove(rows_or_columns); });
}

void Workbook::rename(std::string_view old_name, std::string_view new_name) {
  state().redefine([&](Session& session) { session.rename(old_name, new_name); });
}

bool Workbook::undo() {
  return state().redefine([](Session& session) { return session.undo(); });
}

bool Workbook::redo() {
  return state().redefine([](Session& session) { return session.redo(); });
}

void Workbook::add_function(NativeFunction function) {
  State& open = state();
  open.run([&](Session& session) {
    std::vector<NativeFunction> functions = open.options.functions;
    std::erase_if(functions,
                  [&](const auto& other) { return equal_ignoring_case(other.name, checked(function.name)); });
    functions.push_back(std::move(function));
    session.set_builtins(open.natives.emplace_back(std::make_unique<Natives>(functions))->table());
    open.options.functions = std::move(functions);
    if (open.options.history == 0) open.natives.erase(open.natives.begin(), open.natives.end() - 1);
  });
}

void Workbook::cancel() noexcept {
  if (state_) state_->supervisor->cancel();
}

void Workbook::resume() noexcept {
  if (state_) state_->supervisor->resume();
}

}  // namespace sheaf::api
