#include "import/profiles/perf_script_lines.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/decimal.h"
#include "base/words.h"

namespace assay::profiles {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSideBandPrefix = "PERF_RECORD_";

// Where nothing else tells numbers apart, the widths that perf pads them to do. Each includes the space before.
constexpr size_t kTaskWidth = 6;
constexpr size_t kPeriodWidth = 11;
constexpr size_t kAddressWidth = 17;

constexpr uint8_t kNotHex = 16;
constexpr auto kHexValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNotHex);
  for (uint8_t value = 0; value < 16; ++value) values.at(static_cast<size_t>("0123456789abcdef"[value])) = value;
  return values;
}();

uint8_t HexValue(char c) { return kHexValues[static_cast<uint8_t>(c)]; }
bool IsHex(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return HexValue(c) != kNotHex; });
}
bool IsDecimal(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }
bool IsTaskId(std::string_view text) { return IsDecimal(text) || text == "-1"; }

struct Word {
  std::string_view text;
  size_t start = 0;  // Of the blanks before it.
  size_t end = 0;

  size_t width() const { return end - start; }
  bool IsAddress() const { return width() >= kAddressWidth && text.size() < kAddressWidth && IsHex(text); }
  bool IsCpu() const { return text.starts_with('[') && text.ends_with(']') && IsDecimal(Inside()); }
  std::string_view Inside() const { return text.substr(1, text.size() - 2); }
  std::string_view WithoutColon() const { return text.substr(0, text.size() - 1); }

  bool IsTime() const {
    if (!text.ends_with(':') || !IsDigit(text[0])) return false;
    const size_t point = text.find('.');
    return point != kNowhere && IsDecimal(text.substr(0, point)) && IsDecimal(WithoutColon().substr(point + 1));
  }

  bool IsTask() const {
    const size_t slash = text.find('/');
    return IsTaskId(text.substr(0, slash)) && (slash == kNowhere || IsTaskId(text.substr(slash + 1)));
  }
};

Word WordAt(std::string_view line, size_t start) {
  size_t first = start;
  while (first < line.size() && IsBlank(line[first])) ++first;
  size_t end = first;
  while (end < line.size() && !IsBlank(line[end])) ++end;
  return {line.substr(first, end - first), start, end};
}

Word WordBefore(std::string_view line, size_t end) {
  size_t first = end;
  while (first > 0 && !IsBlank(line[first - 1])) --first;
  size_t start = first;
  while (start > 0 && IsBlank(line[start - 1])) --start;
  return {line.substr(first, end - first), start, end};
}

// Empty if there is none.
Word FindTime(std::string_view line) {
  constexpr size_t kLastColumn = 128;  // Further on, it would be a part of a tracepoint's text.
  for (size_t colon = line.find(':'); colon < kLastColumn; colon = line.find(':', colon + 1)) {
    if (colon + 1 < line.size() && !IsBlank(line[colon + 1])) continue;
    if (const Word word = WordBefore(line, colon + 1); word.IsTime()) return word;
  }
  return {};
}

// A command's name may have spaces, digits and colons, so the fields before `end` are read from there backwards.
void ReadTask(std::string_view line, size_t end, ScriptHeader& header) {
  Word word = WordBefore(line, end);
  const auto is_made_of = [&](std::string_view symbols) { return word.text.find_first_not_of(symbols) == kNowhere; };
  // The fields "misc" and "tod", such as "K 2024-01-31 12:00:00.000001".
  for (size_t skipped = 0; skipped < 3 && word.start > 0 && !word.IsTask(); ++skipped) {
    if (!is_made_of("KUHGgMESp") && !is_made_of("0123456789-:.")) break;
    word = WordBefore(line, word.start);
  }
  if (!word.IsCpu() && !word.IsTask()) word = WordBefore(line, end);
  if (word.IsCpu()) {
    if (const auto cpu = ParseInteger(word.Inside()); cpu && *cpu < INT32_MAX) header.cpu = CpuId::At(*cpu);
    word = WordBefore(line, word.start);
  } else if (word.text == "[-01]") {
    word = WordBefore(line, word.start);
  }
  const bool is_alone = header.time.empty() && !header.cpu && word.start > 0 && IsDecimal(word.text);
  if (word.IsTask() && (!is_alone || word.width() >= kTaskWidth)) {
    const size_t slash = word.text.find('/');
    if (slash != kNowhere) header.pid = word.text.substr(0, slash);
    header.tid = word.text.substr(slash + 1);
    word.end = word.start;
  }
  header.comm = Trim(line.substr(0, word.end));
}

// Without a time, the task and the period are followed by an event, an address, a side-band record or nothing.
size_t FindEndOfNumbers(std::string_view line) {
  Word previous;
  for (Word word = WordAt(line, 0); !word.text.empty(); previous = std::exchange(word, WordAt(line, word.end))) {
    if (word.text.starts_with(kSideBandPrefix) || word.IsAddress()) return word.start;
    if (!word.text.ends_with(':')) continue;
    const Word next = WordAt(line, word.end);
    const bool has_two_parts = word.WithoutColon().find(':') != kNowhere;
    if (previous.IsTask() || previous.IsCpu() || next.text.empty() || next.IsAddress() || has_two_parts)
      return word.start;
  }
  return line.size();
}

size_t ReadWithoutTime(std::string_view line, ScriptHeader& header) {
  const size_t end = FindEndOfNumbers(line);
  const Word last = WordBefore(line, end);
  const Word before = WordBefore(line, last.start);
  const bool follows_task = before.IsCpu() || (before.IsTask() && !IsDecimal(before.text));
  if (IsDecimal(last.text) && (follows_task || last.width() + (last.start == 0 ? 1 : 0) >= kPeriodWidth))
    header.period = last.text;
  ReadTask(line, header.period.empty() ? end : last.start, header);
  return end;
}

// The end of the group that the first character opens.
size_t FindClosingParenthesis(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(') ++depth;
    if (text[at] == ')' && --depth == 0) return at;
  }
  return text.rfind(')');
}

}  // namespace

std::string_view ScriptHeader::SideBandKind() const {
  const std::string_view text = Trim(rest);
  return text.starts_with(kSideBandPrefix) ? text.substr(0, text.find_first_of(" :(")) : std::string_view();
}

ScriptHeader ParseScriptHeader(std::string_view line) {
  ScriptHeader header;
  Word word = FindTime(line);
  size_t end = word.end;
  if (!word.text.empty()) {
    header.time = word.WithoutColon();
    ReadTask(line, word.start, header);
    if (word = WordAt(line, end);
        IsDecimal(word.text) && (!word.IsAddress() || WordAt(line, word.end).text.ends_with(':'))) {
      header.period = word.text;
      end = word.end;
    }
  } else {
    end = ReadWithoutTime(line, header);
  }
  word = WordAt(line, end);
  if (word.text.size() > 1 && word.text.ends_with(':') && !word.text.starts_with(kSideBandPrefix)) {
    header.event = word.WithoutColon();
    end = word.end;
  }
  header.rest = line.substr(end);
  return header;
}

std::optional<AddressedText> SplitAddress(std::string_view line) {
  size_t at = 0;
  while (at < line.size() && IsBlank(line[at])) ++at;
  const size_t first = at;
  uint64_t address = 0;
  for (; at < line.size() && HexValue(line[at]) != kNotHex; ++at) address = address << 4 | HexValue(line[at]);
  if (at == first || at - first >= kAddressWidth || (at < line.size() && !IsBlank(line[at]))) return std::nullopt;
  return AddressedText{address, line.substr(std::min(at + 1, line.size()))};
}

ScriptPayload SplitPayload(std::string_view rest) {
  // The address of the data may come first, and a branch's target last.
  std::optional<Word> address;
  size_t end = rest.size();
  for (size_t start = 0; start < end;) {
    const size_t first = std::min(rest.find_first_not_of(' ', start), end);
    const size_t last = std::min(rest.find(' ', first), end);  // Names are long, so this is quicker than WordAt.
    const Word word = {rest.substr(first, last - first), start, last};
    if (word.IsAddress()) address = word;
    if (address && word.text == "=>") end = start;
    start = last;
  }
  if (address)
    return {Trim(rest.substr(0, address->start)), SplitAddress(rest.substr(address->start, end - address->start))};
  // The padding may have been squeezed out.
  const std::optional<AddressedText> frame = SplitAddress(rest);
  if (frame && !ParseScriptSymbol(frame->text).file.empty()) return {.frame = frame};
  return {.fields = Trim(rest)};
}

ScriptSymbol ParseScriptSymbol(std::string_view text) {
  ScriptSymbol symbol = {.name = text};
  // A name may have parentheses too, but hardly these.
  size_t open = std::min({text.find("(/"), text.find(" (["), text.find(" (inlined)")});
  if (text.starts_with("([")) open = 0;
  if (open == kNowhere && text.ends_with(')')) open = text.rfind(" (");
  if (open != kNowhere) {
    const std::string_view group = text.substr(text.find('(', open));
    if (const size_t close = FindClosingParenthesis(group); close != kNowhere) {
      symbol.name = text.substr(0, open);
      symbol.file = group.substr(1, close - 1);
    }
  }
  symbol.name = Trim(symbol.name);
  const size_t plus = symbol.name.rfind("+0x");
  symbol.has_offset = plus != kNowhere && IsHex(symbol.name.substr(plus + 3));
  if (symbol.has_offset) symbol.name = symbol.name.substr(0, plus);
  if (symbol.name == "[unknown]") symbol.name = {};
  return symbol;
}

std::optional<SourceLine> ParseSourceLine(std::string_view line) {
  constexpr std::string_view kInlined = " (inlined)";
  if (!IsBlank(line[0])) return std::nullopt;
  const bool is_inlined = line.ends_with(kInlined);
  if (is_inlined) line.remove_suffix(kInlined.size());
  const size_t mark = line.find_last_of(":[");
  if (mark == kNowhere) return std::nullopt;
  const std::string_view tail = line.substr(mark + 1);
  if (line[mark] == '[' && tail.ends_with(']') && IsHex(tail.substr(0, tail.size() - 1)))
    return SourceLine{.is_inlined = is_inlined};
  if (line[mark] != ':' || !IsDecimal(tail)) return std::nullopt;
  const std::optional<int64_t> number = ParseInteger(tail);
  return SourceLine{number > 0 ? number : std::nullopt, is_inlined};
}

}  // namespace assay::profiles
