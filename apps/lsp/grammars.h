// The .sheet format for editors that colour text by patterns. Keywords and functions come from their declarations.
#pragma once

#include <string>

namespace sheaf {
class BuiltinRegistry;
}

namespace sheaf::lsp {

std::string textmate_grammar(const BuiltinRegistry& functions);
std::string vim_syntax(const BuiltinRegistry& functions);

}  // namespace sheaf::lsp
