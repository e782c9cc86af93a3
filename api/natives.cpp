#include "api/natives.h"

#include <fmt/format.h>

#include "api/values.h"
#include "engine/formats/encoding.h"
#include "engine/syntax/parser.h"
#include "engine/value/unicode.h"
#include "functions/catalog.h"

namespace sheaf::api {

Natives::Natives(const std::vector<NativeFunction>& functions) : table_(standard_functions()) {
  for (const NativeFunction& function : functions) {
    const std::string name = to_upper(checked(function.name));
    const FormulaPtr call = parse_or_spoil(name + "()");
    if (call->root().kind != SyntaxKind::call || call->text(call->root().name) != name) {
      throw Failure(fmt::format("\"{}\" cannot be the name of a function", function.name));
    }
    std::string names;
    for (const std::string& parameter : function.parameters)
      names.append(names.empty() ? "" : ", ").append(checked(parameter));
    const bool takes_tables = std::holds_alternative<NativeFunction::OfTables>(function.body);
    const Parameter parameter{takes_tables ? Passing::table : Passing::scalar};
    const Native& native = natives_.emplace_back(Native{function, fmt::format("{}({})", name, names),
                                                        std::vector(function.parameters.size(), parameter), &mutex_});

    Builtin& builtin = builtins_.emplace_back();
    builtin.usage = native.usage;
    builtin.traits =
        (function.is_volatile ? Trait::volatile_result : Trait::none) | (takes_tables ? Trait::spills : Trait::none);
    builtin.parameters = native.parameters;
    const auto is_optional = [](const std::string& parameter) { return parameter.starts_with('['); };
    builtin.required = size_t(std::ranges::find_if(function.parameters, is_optional) - function.parameters.begin());
    builtin.group = names.ends_with("...") || names.ends_with("...]") ? 1 : 0;
    builtin.thunk = Natives::call;
    builtin.state = &native;
  }
  const Family family{"native", builtins_};
  if (!builtins_.empty()) table_.add({&family, 1});
}

// Reading a range may calculate cells that call natives too, and may throw what the engine must see. So only the host's
// own code runs under the lock and the handlers.
sheaf::Value Natives::call(Arguments& arguments) {
  const auto& native = *static_cast<const Native*>(arguments.state);
  const auto* of_values = std::get_if<NativeFunction::OfValues>(&native.function.body);
  const Conventions& conventions = arguments.context.conventions();
  std::vector<Value> values;
  std::vector<Table> tables;
  for (const sheaf::Value& value : std::span(arguments.values, arguments.count)) {
    if (of_values) {
      values.push_back(to_value(value, conventions));
      continue;
    }
    sheaf::Value array = sheaf::Table(value, arguments.context.cells()).to_array();
    if (array.is_error()) return array;
    tables.push_back(to_table(array, conventions));
  }
  // A draw is how the optimiser learns that a call in a loop cannot be made just once.
  if (native.function.is_volatile) arguments.context.random();
  const std::lock_guard lock(*native.mutex);
  try {
    if (of_values) return to_engine((*of_values)(values), conventions);
    const Table result = std::get<NativeFunction::OfTables>(native.function.body)(tables);
    return result.values().size() == 1 ? to_engine(result.at(0, 0), conventions) : to_engine(result, conventions);
  } catch (const Cancelled&) {
    throw Interrupted{};
  } catch (const std::exception& error) {
    return value_error(is_utf8(error.what()) ? error.what() : "failed");
  } catch (...) {
    return value_error("failed");
  }
}

}  // namespace sheaf::api
