// The requests about a file. Each turns the protocol's positions into offsets, asks a service of engine/tools/source,
// and spells its answer as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "apps/lsp/text.h"
#include "engine/tools/source/results.h"

namespace sheaf::lsp {

using Json = nlohmann::json;

struct Subject {
  const Text& text;
  const Workbook& definitions;
  const SourceResults* results;  // null while there are none for this text
  const Json& capabilities;      // of the client
};

// What a request waits for, while others are served.
enum class Need : uint8_t {
  recent_definitions,  // those of older text will do if only the cursor's line differs, or after a second
  definitions,
  results_if_soon,
  results,
};

struct Request {
  std::string_view method;
  Need need;
  // Throws FileError to refuse, and Json::exception for malformed parameters.
  Json (*answer)(const Subject& subject, const Json& parameters);
};

const Request* find_request(std::string_view method);
Json server_capabilities();
Json diagnostics(const Text& text, std::span<const Finding> findings);
size_t offset_of(const Text& text, const Json& position);

}  // namespace sheaf::lsp
