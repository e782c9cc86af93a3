#include "apps/cli/repl/editor.h"

#include <fmt/format.h>
#include <histedit.h>
#include <langinfo.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <map>
#include <utility>

#include "apps/cli/activity.h"
#include "apps/cli/terminal.h"
#include "engine/formats/encoding.h"

namespace sheaf::cli {
namespace {

constexpr int kHistorySize = 1000;

// Empty if the user has no home.
std::string history_path() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state && *state) return fmt::format("{}/sheaf/history", state);
  return home && *home ? fmt::format("{}/.local/state/sheaf/history", home) : "";
}

void make_folders_for(const std::string& path) {
  for (size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    mkdir(path.substr(0, slash).c_str(), 0700);
  }
}

std::string common_start(const std::vector<std::string>& words) {
  std::string common = words.front();
  for (const std::string& word : words) common.erase(std::ranges::mismatch(common, word).in1, common.end());
  while (!is_utf8(common)) common.pop_back();
  return common;
}

void print_choices(const std::vector<std::string>& words) {
  constexpr size_t kMostShown = 100;
  size_t width = 0;
  for (const std::string& word : words) width = std::max(width, word.size() + 2);
  const size_t per_line = std::max<size_t>(1, size_t(terminal_size().value_or(Size{}).columns) / width);
  for (size_t i = 0; i < std::min(words.size(), kMostShown); ++i) {
    print(fmt::format("{}{:{}}", i % per_line == 0 ? "\n" : "", visible(words[i]), width));
  }
  print_line(words.size() > kMostShown ? fmt::format("\nand {} more", words.size() - kMostShown) : "");
}

bool is_input_waiting() {
  int bytes = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

// libedit would type the tail of any escape sequence that it does not know. These are what terminals send for the
// arrows, the keys above them and the function keys, alone or with Shift, Alt or Ctrl.
void bind_special_keys(EditLine* line) {
  const auto bind = [&](const std::string& sequence, const char* action) {
    el_set(line, EL_BIND, ("\\e" + sequence).c_str(), action, nullptr);
  };
  const std::map<int, const char*> numbered{
      {1, "ed-move-to-beg"},         {3, "ed-delete-next-char"}, {4, "ed-move-to-end"}, {5, "ed-search-prev-history"},
      {6, "ed-search-next-history"}, {7, "ed-move-to-beg"},      {8, "ed-move-to-end"}};
  constexpr int kLastFunctionKey = 24;
  for (const std::string modifier : {"", ";2", ";3", ";4", ";5", ";6", ";7", ";8"}) {
    const bool by_words = modifier >= ";3";
    for (int key = 1; key <= kLastFunctionKey; ++key) {
      const char* action = numbered.contains(key) ? numbered.at(key) : "ed-ignore";
      bind(fmt::format("[{}{}~", key, modifier), key == 3 && by_words ? "em-delete-next-word" : action);
    }
    const std::map<char, const char*> lettered{{'A', "ed-prev-history"},
                                               {'B', "ed-next-history"},
                                               {'C', by_words ? "em-next-word" : "ed-next-char"},
                                               {'D', by_words ? "ed-prev-word" : "ed-prev-char"},
                                               {'F', "ed-move-to-end"},
                                               {'H', "ed-move-to-beg"}};
    for (const char key : std::string_view("ABCDEFHPQRSZ")) {
      const char* action = lettered.contains(key) ? lettered.at(key) : "ed-ignore";
      bind((modifier.empty() ? "[" : "[1" + modifier) + key, action);
      if (modifier.empty()) bind(std::string("O") + key, action);
    }
  }
  for (const char* sequence : {"Od", "[5D", "\\e[D"}) bind(sequence, "ed-prev-word");
  for (const char* sequence : {"Oc", "[5C", "\\e[C"}) bind(sequence, "em-next-word");
  for (const char* sequence : {"[200~", "[201~"}) bind(sequence, "ed-ignore");  // the marks around a paste
}

std::optional<std::string> read_plain_line() {
  std::string line;
  for (int character = 0; (character = std::getchar()) != '\n'; line += char(character)) {
    if (character == EOF) return line.empty() ? std::nullopt : std::optional(line);
  }
  return line;
}

}  // namespace

class Editor::Terminal {
 public:
  explicit Terminal(Completer completer) : completer_(std::move(completer)) {
    // libedit drops what the C locale cannot spell, and sheaf's text is UTF-8 whatever the environment says.
    if (!std::setlocale(LC_CTYPE, "") || std::string_view(nl_langinfo(CODESET)) != "UTF-8") {
      std::setlocale(LC_CTYPE, "C.UTF-8");
    }
    // Prompts are no results, so they go to the terminal even if results do not.
    line_ = el_init("sheaf", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr);
    HistEvent event;
    history(history_, &event, H_SETSIZE, kHistorySize);
    history(history_, &event, H_SETUNIQUE, 1);
    history(history_, &event, H_LOAD, history_path_.c_str());
    el_set(line_, EL_CLIENTDATA, this);
    el_set(line_, EL_EDITOR, "emacs");
    el_set(line_, EL_SIGNAL, 1);
    el_set(line_, EL_HIST, history, history_);
    el_set(
        line_, EL_PROMPT, +[](EditLine* line) { return of(line).prompt_.data(); });
    el_set(
        line_, EL_ADDFN, "complete", "Complete a name", +[](EditLine* line, int) { return of(line).complete(); });
    el_set(line_, EL_BIND, "^I", "complete", nullptr);
    el_set(line_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(line_, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    bind_special_keys(line_);
    el_source(line_, nullptr);

    // Without SA_RESTART, so that Ctrl-C ends the read and not the program.
    struct sigaction action {};
    action.sa_handler = [](int) {};
    sigaction(SIGINT, &action, &previous_);
  }
  Terminal(const Terminal&) = delete;

  ~Terminal() {
    sigaction(SIGINT, &previous_, nullptr);
    el_end(line_);
    history_end(history_);
  }

  std::optional<std::string> read(std::string_view prompt) {
    prompt_ = prompt;
    int count = 0;
    errno = 0;
    const char* line = el_gets(line_, &count);
    if (line && count > 0) return std::string(line, size_t(count) - size_t{line[count - 1] == '\n'});
    const bool interrupted = count < 0 && errno == EINTR;
    print_note("");
    if (interrupted) throw Interrupted{};
    return std::nullopt;
  }

  // The file is read again first, so that sessions side by side keep each other's entries.
  void remember(const std::string& entry) {
    HistEvent event;
    history(history_, &event, H_ENTER, entry.c_str());
    const std::unique_ptr<History, void (*)(History*)> stored(history_init(), history_end);
    history(stored.get(), &event, H_SETSIZE, kHistorySize);
    history(stored.get(), &event, H_SETUNIQUE, 1);
    history(stored.get(), &event, H_LOAD, history_path_.c_str());
    history(stored.get(), &event, H_ENTER, entry.c_str());
    make_folders_for(history_path_);
    history(stored.get(), &event, H_SAVE, history_path_.c_str());
  }

 private:
  static Terminal& of(EditLine* line) {
    void* terminal = nullptr;
    el_get(line, EL_CLIENTDATA, &terminal);
    return *static_cast<Terminal*>(terminal);
  }

  unsigned char complete() {
    const LineInfo* info = el_line(line_);
    const std::string typed(info->buffer, info->cursor);
    // A tab that indents, or that more input follows at once because it was pasted, is just a tab.
    if (is_input_waiting() || typed.find_first_not_of(" \t") == std::string::npos) {
      el_insertstr(line_, "\t");
      return CC_REFRESH;
    }
    const auto [start, words] = completer_(typed);
    if (words.empty()) return CC_REFRESH_BEEP;
    const std::string_view stem = std::string_view(typed).substr(start);
    const std::string common = common_start(words);
    if (words.size() > 1 && common.size() <= stem.size()) {
      print_choices(words);
      return CC_REDISPLAY;
    }
    el_deletestr(line_, int(std::mbstowcs(nullptr, stem.data(), 0)));
    el_insertstr(line_, common.c_str());
    return CC_REFRESH;
  }

  Completer completer_;
  EditLine* line_ = nullptr;
  History* history_ = history_init();
  std::string history_path_ = history_path();
  std::string prompt_;
  struct sigaction previous_ {};
};

Editor::Editor(Completer completer) {
  if (isatty(STDIN_FILENO)) terminal_ = std::make_unique<Terminal>(std::move(completer));
}

Editor::~Editor() = default;

std::optional<std::string> Editor::read(std::string_view prompt) {
  if (put_back_) return std::exchange(put_back_, std::nullopt);
  std::optional<std::string> line = terminal_ ? terminal_->read(prompt) : read_plain_line();
  if (line && line->ends_with('\r')) line->pop_back();
  if (line && line->starts_with("\xEF\xBB\xBF")) line->erase(0, 3);
  return line;
}

bool Editor::has_more() const { return !terminal_ || put_back_ || is_input_waiting(); }

std::optional<std::string> Editor::read_entry() {
  const std::optional<std::string> first_line = read("sheaf> ");
  if (!first_line) return std::nullopt;
  std::string entry = sheaf::read_entry(*first_line, *this);
  if (terminal_ && entry_kind(entry) > EntryKind::comment) terminal_->remember(entry);
  return entry;
}

}  // namespace sheaf::cli

#ifdef SHEAF_SANITIZED
// libedit never frees its copies of the name and help that EL_ADDFN is given. sheaf itself calls no wcsdup.
extern "C" const char* __lsan_default_suppressions() { return "leak:wcsdup"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif
