#include "base/text.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstring>
#include <iterator>

namespace assay {
namespace {

bool IsPlainAscii(char c) { return c >= ' ' && c <= '~'; }

bool NeedsEscape(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029;
  const bool direction = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return control || direction || c == 0xfffe || c == 0xffff;
}

std::string Escape(char32_t c) {
  if (c == '\n') return "\\n";
  if (c == '\r') return "\\r";
  if (c == '\t') return "\\t";
  return c < 0x100 ? fmt::format("\\x{:02x}", uint32_t{c}) : fmt::format("\\u{:04x}", uint32_t{c});
}

size_t TakeWidth(std::string_view::iterator& at) {
  return static_cast<size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(utf8::unchecked::next(at))));
}

}  // namespace

bool IsValidUtf8(std::string_view text) {
  // Nearly all text is ASCII, which this passes a word at a time.
  constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & kHighBits) != 0) break;
  }
  return utf8::is_valid(text.begin(), text.end());
}

std::string RepairUtf8(std::string_view text) {
  std::string repaired;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(repaired));
  return repaired;
}

void AppendUtf8(std::string& text, char32_t code_point) {
  utf8::unchecked::append(code_point, std::back_inserter(text));
}

std::string Printable(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), IsPlainAscii)) return std::string(text);
  const std::string valid = RepairUtf8(text);
  std::string printable;
  for (auto at = valid.begin(); at != valid.end();) {
    const char32_t c = utf8::unchecked::next(at);
    if (NeedsEscape(c)) {
      printable += Escape(c);
    } else {
      AppendUtf8(printable, c);
    }
  }
  return printable;
}

std::string PrintableLines(std::string_view text) {
  std::string printable;
  for (size_t kept = text.find_first_of("\n\t"); kept != std::string_view::npos; kept = text.find_first_of("\n\t")) {
    (printable += Printable(text.substr(0, kept))) += text[kept];
    text.remove_prefix(kept + 1);
  }
  return printable += Printable(text);
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  for (const auto* at = text.begin(); at != text.end();) width += TakeWidth(at);
  return width;
}

std::string Shorten(std::string_view text, size_t width) {
  if (DisplayWidth(text) <= width) return std::string(text);
  const auto* end = text.begin();
  size_t used = 0;
  for (const auto* at = end; (used += TakeWidth(at)) < width;) end = at;
  return std::string(text.begin(), end) + "…";
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kWidth = 60;
  return "'" + Shorten(Printable(text.substr(0, 4 * kWidth + 4)), kWidth) + "'";
}

std::string ShellWord(std::string_view text) {
  constexpr std::string_view kSafe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
  if (!text.empty() && text.find_first_not_of(kSafe) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return word + "'";
}

bool MatchesAny(std::span<const std::string> patterns, std::string_view text) {
  const std::string terminated(text);
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return pattern == text || fnmatch(pattern.c_str(), terminated.c_str(), 0) == 0;
  });
}

}  // namespace assay
