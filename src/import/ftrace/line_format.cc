#include "import/ftrace/line_format.h"

#include <algorithm>
#include <utility>

#include "base/decimal.h"
#include "base/words.h"

namespace assay::ftrace {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kLongestPrefix = 256;

bool ParseTask(std::string_view text, EventLine& line) {
  text = Trim(text);
  line.tgid = kUnknown;
  if (const size_t open = text.ends_with(')') ? text.rfind('(') : kNone; open != kNone) {
    line.tgid = ParseInt32(Trim(text.substr(open + 1, text.size() - open - 2)));
    text = Trim(text.substr(0, open));
  }
  const size_t dash = text.rfind('-');
  if (dash == kNone) return false;
  line.comm = text.substr(0, dash);
  line.tid = ParseInt32(text.substr(dash + 1));
  return line.tid != kUnknown;
}

bool ParseTimeAndName(std::string_view text, EventLine& line) {
  std::string_view word = TakeWord(text);
  line.flags = word.ends_with(':') ? "" : std::exchange(word, TakeWord(text));
  // Some kernels leave no space after the four flags.
  constexpr size_t kFlags = 4;
  if (line.flags.empty() && word.size() > kFlags && !IsDigit(word.front())) {
    line.flags = word.substr(0, kFlags);
    word.remove_prefix(kFlags);
  }
  if (!word.ends_with(':') || !IsDigit(word.front())) return false;
  word.remove_suffix(1);
  line.is_in_ticks = word.find('.') == kNone;
  const ScaledDecimal ts = ParseScaledDecimal(word, line.is_in_ticks ? 0 : 9);
  line.ts = ts.value;

  line.body = Trim(text);
  line.name = TakeWord(text);
  if (line.name.ends_with(':')) {
    line.name.remove_suffix(1);
    line.body = Trim(text);
  } else if (const size_t call = line.name.find('('); line.name.starts_with("sys_")) {
    line.name = call == kNone ? "sys_exit" : "sys_enter";
  } else if (!line.name.empty()) {
    line.name = Trim(text).starts_with("<-") ? "function" : "text";
  }
  return ts.ok() && ts.value != kEndOfTime && !line.name.empty();
}

// "sh-1642    2d..2.  76.211696: ...", from 'trace-cmd report -l'. Each word is tried as the CPU with its flags.
bool ParseLatencyForm(std::string_view text, EventLine& line) {
  const std::string_view prefix = text.substr(0, kLongestPrefix);
  for (size_t space = prefix.find(' '); space != kNone; space = prefix.find(' ', space + 1)) {
    const size_t flags = prefix.find_first_not_of("0123456789", space + 1);
    if (flags == kNone) break;
    const int32_t cpu = ParseInt32(prefix.substr(space + 1, flags - space - 1));
    line.cpu = cpu;
    if (cpu >= 0 && prefix[flags] != ' ' && ParseTask(text.substr(0, space), line) &&
        ParseTimeAndName(text.substr(flags), line) && line.flags.size() >= 4)
      return true;
  }
  return false;
}

bool IsKeyLetter(char c) { return c == '_' || IsDigit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

// The length of the "key" in a "key=" at the start, or 0.
size_t KeySize(std::string_view text) {
  const auto* const end = std::ranges::find_if_not(text, IsKeyLetter);
  return end != text.end() && *end == '=' ? end - text.begin() : 0;
}

}  // namespace

int32_t ParseInt32(std::string_view text) {
  const std::optional<int64_t> number = ParseInteger(text);
  return number && std::in_range<int32_t>(*number) ? static_cast<int32_t>(*number) : kUnknown;
}

// A task's name may hold anything, so each bracket is tried as the CPU's.
std::optional<EventLine> ParseEventLine(std::string_view text) {
  if (text.starts_with('#')) return std::nullopt;  // A task's name is padded, so it starts further in.
  text = Trim(text);
  const std::string_view prefix = text.substr(0, kLongestPrefix);
  EventLine line{};
  for (size_t open = prefix.find('['); open != kNone; open = prefix.find('[', open + 1)) {
    const size_t close = prefix.find(']', open);
    if (close == kNone) break;
    const int32_t cpu = ParseInt32(prefix.substr(open + 1, close - open - 1));
    line.cpu = cpu;
    if (cpu >= 0 && ParseTask(text.substr(0, open), line) && ParseTimeAndName(text.substr(close + 1), line))
      return line;
  }
  return ParseLatencyForm(text, line) ? std::optional(line) : std::nullopt;
}

bool TakeField(std::string_view& body, std::string_view& key, std::string_view& value) {
  key = body.substr(0, KeySize(body));
  if (key.empty()) return false;
  body.remove_prefix(key.size() + 1);
  size_t end = body.find(' ');
  while (end != kNone && KeySize(body.substr(end + 1)) == 0) end = body.find(' ', end + 1);
  value = Trim(body.substr(0, end));
  if (value.ends_with("==>")) value = Trim(value.substr(0, value.size() - 3));
  body = end == kNone ? "" : body.substr(end + 1);
  return true;
}

std::optional<ShortTask> ParseShortTask(std::string_view text) {
  const size_t open = text.rfind(" [");
  const size_t close = text.find(']', open);
  const size_t colon = text.rfind(':', open);
  if (close == kNone || colon == kNone) return std::nullopt;
  const ShortTask task = {Trim(text.substr(0, colon)), ParseInt32(text.substr(colon + 1, open - colon - 1)),
                          ParseInt32(text.substr(open + 2, close - open - 2)), Trim(text.substr(close + 1))};
  return task.tid == kUnknown ? std::nullopt : std::optional(task);
}

}  // namespace assay::ftrace
