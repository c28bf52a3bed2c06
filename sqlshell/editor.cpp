#include "sqlshell/editor.h"

#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cwchar>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "sqlshell/completion.h"

namespace weir::shell {
namespace {

constexpr int kHistoryEntries = 2000;

class Editor final : public Input {
 public:
  Editor(const Interrupts& interrupts, Client& client) : interrupts_(interrupts), client_(client) {
    if (const char* home = std::getenv("HOME")) history_file_ = std::string(home) + "/.weir_history";
    history(history_.get(), &event_, H_SETSIZE, kHistoryEntries);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    history(history_.get(), &event_, H_LOAD, history_file_.c_str());
    el_set(line_.get(), EL_CLIENTDATA, this);
    el_set(line_.get(), EL_PROMPT, &Editor::prompt_of);
    el_set(line_.get(), EL_GETCFN, &Editor::read_key);
    el_set(line_.get(), EL_EDITOR, "emacs");
    el_set(line_.get(), EL_SIGNAL, 1);
    el_set(line_.get(), EL_HIST, history, history_.get());
    el_set(line_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    // el_set would leak its copies of the names, so this uses the wide form.
    el_wset(line_.get(), EL_ADDFN, L"weir-complete", L"Complete a word", &Editor::on_tab);
    el_set(line_.get(), EL_BIND, "^I", "weir-complete", nullptr);
    el_source(line_.get(), nullptr);
  }

  ~Editor() override { remember_entry(); }

  bool is_interactive() const override { return true; }

 private:
  static Editor& owner_of(EditLine* line) {
    void* editor = nullptr;
    el_get(line, EL_CLIENTDATA, &editor);
    return *static_cast<Editor*>(editor);
  }

  static char* prompt_of(EditLine* line) { return owner_of(line).prompt_.data(); }

  static unsigned char on_tab(EditLine* line, int /*key*/) {
    const Editor& editor = owner_of(line);
    const LineInfo& typed = *el_line(line);
    const std::string before(typed.buffer, typed.cursor);
    // More input is waiting if the text was pasted, and then a tab is inserted as it is.
    pollfd more{STDIN_FILENO, POLLIN, 0};
    if (editor.is_in_data_ || trim_space(before).empty() || poll(&more, 1, 0) > 0)
      return el_insertstr(line, "\t") == 0 ? CC_REFRESH : CC_ERROR;

    const auto [word, candidates] =
        complete(editor.client_, editor.entry_ + before, std::string(typed.cursor, typed.lastchar));
    if (candidates.empty()) return CC_ERROR;
    std::string shared(candidates.front().begin(),
                       std::ranges::mismatch(candidates.front(), candidates.back()).in1);
    while (!is_valid_utf8(shared)) shared.pop_back();
    if (candidates.size() == 1 || shared.size() > word.size()) {
      el_deletestr(line, static_cast<int>(utf8_length(word)));
      el_insertstr(line, (candidates.size() == 1 ? shared + ' ' : shared).c_str());
      return CC_REFRESH;
    }
    std::fputs(("\n" + join(candidates, "  ") + "\n").c_str(), stderr);
    return CC_REDISPLAY;
  }

  // libedit's own reader misses a Ctrl-C that comes while it echoes the key before.
  static int read_key(EditLine* line, wchar_t* key) {
    std::mbstate_t state{};
    for (char byte = 0;;) {
      try {
        owner_of(line).interrupts_.wait({{STDIN_FILENO, POLLIN, 0}});
      } catch (const Interrupted&) {
        errno = EINTR;
        return -1;
      }
      if (const ssize_t count = read(STDIN_FILENO, &byte, 1); count < 1) return static_cast<int>(count);
      const auto length = static_cast<ssize_t>(std::mbrtowc(key, &byte, 1, &state));
      if (length >= 0) return 1;
      if (length == -1) state = {};
    }
  }

  std::string fetch(Prompt prompt) override {
    if (prompt == Prompt::NewCommand) remember_entry();
    prompt_ = prompt == Prompt::NewCommand ? "weir> " : prompt == Prompt::Continuation ? "  ... " : "data> ";

    is_in_data_ = prompt == Prompt::CopyData;
    int count = 0;
    const char* line = el_gets(line_.get(), &count);
    if (line == nullptr) {
      const bool was_interrupted = count < 0 && errno == EINTR;
      std::fputc('\n', stderr);
      if (was_interrupted) throw Interrupted();
      return "";
    }
    if (prompt != Prompt::CopyData) entry_ += line;
    return line;
  }

  void remember_entry() {
    const std::string entry(trim_space(entry_));
    entry_.clear();
    if (entry.empty()) return;
    history(history_.get(), &event_, H_ENTER, entry.c_str());
    save_history();
  }

  // The file gets no secrets. This session still recalls them, so that a mistake can be corrected.
  void save_history() {
    const std::unique_ptr<History, decltype(&history_end)> saved(history_init(), history_end);
    history(saved.get(), &event_, H_SETSIZE, kHistoryEntries);
    HistEvent entry{};
    for (int move = H_LAST; history(history_.get(), &entry, move) != -1; move = H_PREV)
      history(saved.get(), &event_, H_ENTER, hide_literal_secrets(entry.str).c_str());
    history(saved.get(), &event_, H_SAVE, history_file_.c_str());
  }

  const Interrupts& interrupts_;
  Client& client_;
  bool is_in_data_ = false;
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> line_{el_init("weir", stdin, stderr, stderr), el_end};
  HistEvent event_{};
  std::string history_file_;
  std::string prompt_;
  std::string entry_;  // the lines of the command that is being typed
};

}  // namespace

std::unique_ptr<Input> make_editor(const Interrupts& interrupts, Client& client) {
  // SQL is UTF-8 whatever the user's locale, and libedit decodes keys by the locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  return std::make_unique<Editor>(interrupts, client);
}

}  // namespace weir::shell
