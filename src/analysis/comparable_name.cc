#include "analysis/comparable_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>

namespace assay {
namespace {

constexpr size_t kShortestAddress = 5;  // Shorter ones are flags and codes.
constexpr size_t kShortestSerial = 9;

bool EndsWithCounterWord(std::string_view text) {
  static constexpr auto kWords =
      std::to_array<std::string_view>({"step", "iter", "iteration", "frame", "epoch", "batch", "request"});
  const size_t end = text.find_last_not_of(" _-:=[(") + 1;
  return std::ranges::any_of(kWords, [&](std::string_view word) {
    // Without a separator, "step2" is more likely a function than a count.
    if (end == text.size() || !absl::EndsWithIgnoreCase({text.data(), end}, {word.data(), word.size()})) return false;
    const size_t start = end - word.size();
    return start == 0 || !absl::ascii_isalpha(text[start - 1]) || absl::ascii_isupper(text[start]);
  });
}

bool Varies(std::string_view before, size_t digits, std::string_view after) {
  if (!after.empty() && absl::ascii_isalpha(after.front())) return false;
  if (before.ends_with('#')) return !after.starts_with('}');  // "{lambda()#2}" is one function.
  if (before.ends_with(".py:") || before.ends_with(".py(")) return true;
  if (digits >= kShortestSerial) return before.empty() || !absl::ascii_isalpha(before.back());
  return EndsWithCounterWord(before);
}

}  // namespace

std::string ComparableName(std::string_view name) {
  std::string comparable;
  for (size_t at = 0; at < name.size();) {
    const auto run = [&](size_t from, auto is_part) {
      return static_cast<size_t>(std::find_if_not(name.begin() + from, name.end(), is_part) - name.begin()) - from;
    };
    const size_t digits = run(at, absl::ascii_isdigit);
    const size_t hex_digits = name.substr(at).starts_with("0x") ? run(at + 2, absl::ascii_isxdigit) : 0;
    const bool starts_word = at == 0 || !absl::ascii_isalnum(name[at - 1]);
    if (hex_digits >= kShortestAddress && starts_word) {
      comparable += "0x*";
      at += 2 + hex_digits;
    } else if (digits > 0) {
      comparable += Varies(name.substr(0, at), digits, name.substr(at + digits)) ? "*" : name.substr(at, digits);
      at += digits;
    } else {
      comparable += name[at++];
    }
  }
  return comparable;
}

}  // namespace assay
