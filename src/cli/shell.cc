#include "cli/shell.h"

#include <fmt/core.h>
#include <histedit.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "base/text.h"
#include "base/words.h"
#include "cli/printing.h"
#include "cli/terminal.h"

namespace assay::cli {
namespace {

constexpr std::string_view kHelp = R"(End a statement with a semicolon. Ctrl-C stops one, and Ctrl-D leaves.
  .tables         List the tables
  .schema TABLE   List a table's columns
  .quit           Leave
)";

std::atomic<Session*> interruptible_session = nullptr;
volatile std::sig_atomic_t was_interrupted = 0;

void Interrupt(int /*signal*/) {
  was_interrupted = 1;
  if (Session* session = interruptible_session) session->CancelQuery();
}

// Whether the text ends in a semicolon, outside quotes and comments.
bool IsComplete(std::string_view sql) {
  bool complete = false;
  while (!sql.empty()) {
    const bool is_comment = sql.starts_with("--") || sql.starts_with("/*");
    if (!is_comment && sql.front() > ' ') complete = sql.front() == ';';
    size_t size = 1;
    if (is_comment || sql.front() == '\'' || sql.front() == '"') {
      const std::string_view closer = !is_comment ? sql.substr(0, 1) : sql.front() == '-' ? "\n" : "*/";
      const size_t end = sql.find(closer, is_comment ? 2 : 1);
      if (end == std::string_view::npos) return false;
      size = end + closer.size();
    }
    sql.remove_prefix(size);
  }
  return complete;
}

std::filesystem::path HistoryPath() {
  const std::filesystem::path state = Environment("XDG_STATE_HOME");
  const std::filesystem::path home = Environment("HOME");
  if (state.empty() && home.empty()) return {};
  return (state.empty() ? home / ".local/state" : state) / "assay/history";
}

class LineEditor {
 public:
  LineEditor() {
    constexpr int kRemembered = 1000;
    history(history_.get(), &event_, H_SETSIZE, kRemembered);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    history(history_.get(), &event_, H_LOAD, path_.c_str());
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(
        editor_.get(), EL_PROMPT, +[](EditLine* editor) {
          LineEditor* self = nullptr;
          el_get(editor, EL_CLIENTDATA, &self);
          return self->prompt_;
        });
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  }

  // Nothing at the end of input, or on an interrupt.
  std::optional<std::string> Read(const char* prompt) {
    prompt_ = prompt;
    int size = 0;
    const char* const line = el_gets(editor_.get(), &size);
    return line != nullptr ? std::optional<std::string>(line) : std::nullopt;
  }

  // History is a convenience, so a failure to save it is not reported.
  void Remember(std::string_view text) {
    history(history_.get(), &event_, H_ENTER, std::string(text).c_str());
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    history(history_.get(), &event_, H_SAVE, path_.c_str());
  }

 private:
  std::filesystem::path path_ = HistoryPath();
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), &history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{el_init("assay", stdin, stdout, stderr), &el_end};
  HistEvent event_{};
  const char* prompt_ = "";
};

// The SQL for a dot command.
std::string Translate(std::string_view command) {
  if (command == ".tables") return "SELECT table_name AS name FROM information_schema.tables ORDER BY 1";
  constexpr std::string_view kSchema = ".schema ";
  if (!command.starts_with(kSchema)) throw Error(fmt::format("{} is not a command; see .help", Excerpt(command)));
  return fmt::format(
      "SELECT column_name AS name, iif(column_type LIKE 'ENUM%', 'VARCHAR', column_type) AS type FROM (DESCRIBE {})",
      command.substr(kSchema.size()));
}

void Answer(Session& session, const Arguments& arguments, std::string_view input) {
  try {
    if (input == ".help") {
      fmt::print("{}", kHelp);
    } else {
      PrintReport(arguments, session.Query(input.starts_with('.') ? Translate(input) : std::string(input)));
    }
  } catch (const Error& error) {
    PrintError(error.what());
  }
}

}  // namespace

void RunShell(Session& session, const Arguments& arguments) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // NOLINT(concurrency-mt-unsafe): the workers are idle.
  PrintCaveats(session.Query("").caveats);
  fmt::print("{} is loaded. Try .tables, .help, or: select name, dur from slice limit 5;\n",
             arguments.traces.size() > 1 ? "The merged trace" : Printable(arguments.traces.front()));

  interruptible_session = &session;
  struct sigaction action {};
  action.sa_handler = Interrupt;
  sigaction(SIGINT, &action, nullptr);

  LineEditor editor;
  for (std::string pending;;) {
    was_interrupted = 0;
    const std::optional<std::string> line = editor.Read(pending.empty() ? "assay> " : "  ...> ");
    if (!line) {
      fmt::print("\n");
      pending.clear();
      if (was_interrupted == 0) break;
      continue;
    }
    pending += *line;
    const std::string_view input = Trim(pending);
    if (input == ".quit" || input == ".exit") break;
    if (!input.empty()) {
      if (!input.starts_with('.') && !IsComplete(pending)) continue;
      editor.Remember(input);
      Answer(session, arguments, input);
    }
    pending.clear();
  }
  interruptible_session = nullptr;
}

}  // namespace assay::cli
