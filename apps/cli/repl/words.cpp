#include "apps/cli/repl/words.h"

#include "apps/cli/arguments.h"
#include "engine/edit/entry.h"
#include "engine/formats/scan.h"

namespace sheaf::cli {

std::vector<std::string> split_words(std::string_view text, std::span<const Option> options) {
  std::vector<std::string> words;
  std::string_view value;  // what the last of the words spans, if it may go on
  bool in_list = false;
  for (text = scan::trim(text); !text.empty(); text = scan::trim(text)) {
    const std::string_view word = take_argument(text);
    if (looks_like_option(word.substr(0, word.find('=')))) {
      const auto option = std::ranges::find(options, word, &Option::name);
      in_list = option != options.end() && option->arity == Arity::list;
      value = {};
      words.emplace_back(word);
    } else if (value.empty() || in_list) {
      words.emplace_back(value = word);
    } else {
      words.back() = value = scan::spanning(value, word);
    }
  }
  return words;
}

}  // namespace sheaf::cli
