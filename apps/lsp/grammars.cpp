#include "apps/lsp/grammars.h"

#include "engine/builtin/registry.h"
#include "engine/formats/sheet/statement.h"
#include "engine/syntax/rewriter.h"
#include "engine/value/error.h"

namespace sheaf::lsp {
namespace {

// A statement's formula runs on until a line starts with something other than a space, a # or a closing bracket. Open
// brackets and quotes carry it further.
constexpr std::string_view kTextMate = R"json({
  "name": "Sheet",
  "scopeName": "source.sheet",
  "fileTypes": ["sheet"],
  "patterns": [
    {"match": "^\\s*#.*", "name": "comment.line.number-sign.sheet"},
    {"match": "^\\s*\\[.*\\]\\s*$", "name": "entity.name.section.sheet"},
    {
      "begin": "^\\s*(?=\\|)",
      "end": "$",
      "patterns": [
        {"match": "\\|", "name": "punctuation.separator.table.sheet"},
        {"begin": "=", "end": "(?=\\|)|$", "patterns": [{"include": "#atom"}]},
        {"include": "#input"},
        {"match": "(?:\\\\\\||\"[^\"]*\"|[^|\\s])(?:\\\\\\||\"[^\"]*\"|[^|\\n])*", "name": "string.unquoted.sheet"}
      ]
    },
    {
      "begin": "(?i)^\\s*(function|name|expect)\\s+(?:(?<=function\\s)([\\w.]+))?",
      "beginCaptures": {"1": {"name": "keyword.other.sheet"}, "2": {"name": "entity.name.function.sheet"}},
      "end": "^(?=[^\\s#)}])",
      "patterns": [
        {"match": "(?i)(?<![\\w.!])(?:is|within|as\\s+table)(?![\\w.!])", "name": "keyword.other.sheet"},
        {"include": "#formula"}
      ]
    },
    {
      "begin": "(?i)^\\s*(?:(override)\\s+)?((?:'(?:[^']|'')+'!|[\\w.]+!)?\\$?[a-z]{1,3}\\$?\\d+(?::\\$?[a-z]{1,3}\\$?\\d+)?)\\s*(?::\\s*)?(=)",
      "beginCaptures": {
        "1": {"name": "keyword.other.sheet"},
        "2": {"name": "variable.other.cell.sheet"},
        "3": {"name": "keyword.operator.sheet"}
      },
      "end": "^(?=[^\\s#)}])",
      "patterns": [{"include": "#formula"}]
    },
    {
      "begin": "(?i)^\\s*(?:(override|stored)\\s+)?((?:'(?:[^']|'')+'!|[\\w.]+!)?\\$?[a-z]{1,3}\\$?\\d+(?::\\$?[a-z]{1,3}\\$?\\d+)?)\\s*:(?=\\s|$)",
      "beginCaptures": {"1": {"name": "keyword.other.sheet"}, "2": {"name": "variable.other.cell.sheet"}},
      "end": "$",
      "patterns": [{"include": "#input"}, {"match": "\\S.*", "name": "string.unquoted.sheet"}]
    },
    {
      "begin": "(?i)^\\s*(@KEYWORDS@)(?=\\s)",
      "beginCaptures": {"1": {"name": "keyword.other.sheet"}},
      "end": "$",
      "patterns": [
        {"match": "\"(?:[^\"\\\\]|\\\\.)*\"", "name": "string.quoted.double.sheet"},
        {"match": "(?i)\\b(?:from|encoding)\\b", "name": "keyword.other.sheet"},
        {"include": "#reference"}
      ]
    }
  ],
  "repository": {
    "input": {"match": "(?i)(?:[-+$]?\\d[\\d.,:/-]*%?|true|false)(?=\\s*(?:\\||$))", "name": "constant.numeric.sheet"},
    "formula": {
      "patterns": [
        {"match": "^\\s*#(?:\\s.*|$)", "name": "comment.line.number-sign.sheet"},
        {"begin": "[({]", "end": "[)}]", "patterns": [{"include": "#formula"}]},
        {"include": "#atom"},
        {"match": "^#.*", "name": "comment.line.number-sign.sheet"}
      ]
    },
    "reference": {
      "patterns": [
        {"match": "'(?:[^']|'')+'!|[\\w.]+!", "name": "entity.name.section.sheet"},
        {
          "match": "(?i)(?<![\\w.])(?:\\$?[a-z]{1,3}(?:\\$?\\d+)?:\\$?[a-z]{1,3}(?:\\$?\\d+)?|\\$?[a-z]{1,3}\\$?\\d+|\\$?\\d+:\\$?\\d+)(?![\\w.]|\\s*\\()",
          "name": "variable.other.cell.sheet"
        }
      ]
    },
    "atom": {
      "patterns": [
        {"begin": "\"", "end": "\"", "name": "string.quoted.double.sheet"},
        {"match": "(?i)@ERRORS@", "name": "constant.language.error.sheet"},
        {"match": "\\[(?:'.|\\[(?:'.|[^\\]])*\\]|[^\\]])*\\]", "name": "string.other.column.sheet"},
        {"include": "#reference"},
        {"match": "(?i)(?<![\\w.])(?:@FUNCTIONS@)(?=\\s*\\()", "name": "support.function.sheet"},
        {"match": "(?i)(?<![\\w.])(?:true|false)(?![\\w.])", "name": "constant.language.boolean.sheet"},
        {"match": "(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?", "name": "constant.numeric.sheet"},
        {"match": "[\\w.]+(?=\\s*\\()", "name": "entity.name.function.sheet"},
        {"match": "[\\w.]+", "name": "variable.other.sheet"},
        {"match": "[-+*/^&=<>%:]", "name": "keyword.operator.sheet"}
      ]
    }
  }
}
)json";

// Of two patterns that match at one place, Vim takes the later.
constexpr std::string_view kVim = R"vim(" Vim syntax file for sheaf's .sheet format, made by `sheaf manual vim`.
if exists('b:current_syntax')
  finish
endif

syntax case ignore
syntax iskeyword @,48-57,_,.,192-255
syntax sync minlines=200

let s:sheet = '%(''%([^'']|'''')+''!|\k+!)'
let s:cell = '\$?\a{1,3}\$?\d+'
let s:cells = s:sheet . '?' . s:cell . '%(:' . s:cell . ')?'

syntax match sheetName /\k\+/ contained
syntax match sheetOperator "[-+*/^&=<>%:]" contained
syntax match sheetNumber /\v%(\d+\.?\d*|\.\d+)%(e[-+]?\d+)?/ contained
syntax match sheetBoolean /\v<%(true|false)>/ contained
execute 'syntax match sheetCell /\v%(\$?\a{1,3}%(\$?\d+)?:\$?\a{1,3}%(\$?\d+)?|' . s:cell . '|\$?\d+:\$?\d+)>/ contained'
execute 'syntax match sheetSheet /\v' . s:sheet . '/ contained'
syntax match sheetCall /\v[[:digit:].]@!\k+\ze\s*\(/ contained contains=sheetBuiltin
syntax keyword sheetBuiltin contained @FUNCTIONS@
syntax match sheetColumn /\v\[%('.|\[%('.|[^]])*\]|[^]])*\]/ contained
syntax match sheetFormulaComment /^#.*/ contained
syntax match sheetError +\v@ERRORS@+ contained
syntax match sheetFormulaComment /^\s*#\%(\s.*\|$\)/ contained
syntax region sheetText start=/"/ end=/"/ contained
syntax region sheetBrackets start=/[({]/ end=/[)}]/ contained contains=@sheetFormula
syntax cluster sheetAtom contains=sheetName,sheetOperator,sheetNumber,sheetBoolean,sheetCell,sheetSheet,sheetCall,sheetColumn,sheetError,sheetText
syntax cluster sheetFormula contains=@sheetAtom,sheetBrackets,sheetFormulaComment
syntax match sheetClause /\v!@1<!<%(is|within|as\s+table)>!@!/ contained

syntax match sheetInput /\S.*/ contained
syntax match sheetValue /\v%([-+$]?\d[0-9.,:/-]*\%?|true|false)\ze\s*%(\||$)/ contained
syntax match sheetPath /\v"%([^"\\]|\\.)*"/ contained
syntax match sheetOption /\v<%(from|encoding)>/ contained
syntax match sheetMark /\v^\s*%(override|stored)\s/ contained
syntax region sheetFieldFormula start=/\%(|\s*\)\@<==/ end=/\ze|\|$/ contained contains=@sheetAtom

syntax match sheetComment /^\s*#.*/
syntax match sheetHeader /^\s*\[.*\]\s*$/
syntax match sheetRow /^\s*|.*/ contains=sheetFieldFormula
syntax region sheetStatement matchgroup=sheetKeyword start=/\v^\s*%(@KEYWORDS@)\s/ end=/$/ contains=sheetPath,sheetOption,sheetCell,sheetSheet
syntax region sheetDefinition matchgroup=sheetKeyword start=/\v^\s*%(function|name|expect)\s/ end=/^\ze[^[:space:]#)}]/ contains=@sheetFormula,sheetClause
execute 'syntax match sheetTarget /\v^\s*%(%(override|stored)\s+)?' . s:cells . '\s*:%(\s|$)@=/ contains=sheetMark nextgroup=sheetInput,sheetValue skipwhite'
execute 'syntax match sheetTarget /\v^\s*%(override\s+)?' . s:cells . '\s*%(:\s*)?\=@=/ contains=sheetMark nextgroup=sheetAssignment'
syntax region sheetAssignment matchgroup=sheetOperator start=/=/ end=/^\ze[^[:space:]#)}]/ contained contains=@sheetFormula

highlight default link sheetBoolean Boolean
highlight default link sheetBuiltin Statement
highlight default link sheetCall Function
highlight default link sheetCell Identifier
highlight default link sheetClause sheetKeyword
highlight default link sheetColumn Special
highlight default link sheetComment Comment
highlight default link sheetError Constant
highlight default link sheetFormulaComment Comment
highlight default link sheetHeader Title
highlight default link sheetInput String
highlight default link sheetKeyword Keyword
highlight default link sheetMark sheetKeyword
highlight default link sheetNumber Number
highlight default link sheetOperator Operator
highlight default link sheetOption sheetKeyword
highlight default link sheetPath String
highlight default link sheetSheet Type
highlight default link sheetTarget Identifier
highlight default link sheetText String
highlight default link sheetValue Number

setlocal commentstring=#\ %s
let b:current_syntax = 'sheet'
)vim";

// `escape` goes before each dot and question mark.
std::string listed(const std::vector<std::string_view>& words, std::string_view separator, std::string_view escape) {
  std::string list;
  for (const std::string_view word : words) {
    if (!list.empty()) list += separator;
    for (const char c : word) list.append(c == '.' || c == '?' ? escape : "") += c;
  }
  return list;
}

std::string filled(std::string_view pattern, std::string_view escape, const std::string& functions) {
  std::vector<std::string_view> errors;
  for (int kind = int(ErrorKind::null); kind <= int(ErrorKind::error); ++kind)
    errors.push_back(error_code(ErrorKind(kind)));
  Rewriter rewriter(pattern);
  const auto fill = [&](std::string_view gap, std::string text) {
    rewriter.replace(pattern.substr(pattern.find(gap), gap.size()), std::move(text));
  };
  fill("@KEYWORDS@", listed(statement_keywords(), "|", escape));
  fill("@ERRORS@", listed(errors, "|", escape));
  fill("@FUNCTIONS@", functions);
  return rewriter.result();
}

std::vector<std::string_view> names_of(const BuiltinRegistry& functions) {
  std::vector<std::string_view> names;
  for (const BuiltinRegistry::Entry& entry : functions.entries()) names.push_back(entry.name);
  return names;
}

}  // namespace

std::string textmate_grammar(const BuiltinRegistry& functions) {
  return filled(kTextMate, "\\\\", listed(names_of(functions), "|", "\\\\"));
}

std::string vim_syntax(const BuiltinRegistry& functions) {
  return filled(kVim, "\\", listed(names_of(functions), " ", ""));
}

}  // namespace sheaf::lsp
