#pragma once

#include <algorithm>
#include <string_view>

// Inline, as the importers of text spend much of their time here.
namespace assay {

inline bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

inline std::string_view TrimStart(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  return text;
}

inline std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return TrimStart(text);
}

// Leaves the blanks after the word.
inline std::string_view TakeWord(std::string_view& text) {
  text = TrimStart(text);
  const std::string_view word(text.begin(), std::ranges::find_if(text, [](char c) { return IsBlank(c); }));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace assay
