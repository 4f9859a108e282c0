#include "import/profiles/tracepoint_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "base/words.h"

namespace assay::profiles {
namespace {

// The name that the text starts with, if `separator` follows it.
std::string_view LeadingKey(std::string_view text, std::string_view separator) {
  const auto is_in_name = [](char c) { return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_'; };
  const std::string_view key(text.begin(), std::ranges::find_if_not(text, is_in_name));
  return text.substr(key.size()).starts_with(separator) ? key : std::string_view();
}

void AddTracepointField(std::string_view key, std::string_view value, ArgSink& sink) {
  for (const std::string_view filler : {"==>", ",", "[ns]"}) {
    value = Trim(value);
    if (value.ends_with(filler)) value.remove_suffix(filler.size());
  }
  value = Trim(value);
  uint64_t bits = 0;
  if (const std::optional<int64_t> integer = ParseInteger(value))
    return sink.AddNumber(key, {Number::Kind::kSigned, static_cast<uint64_t>(*integer)});
  if (value.starts_with("0x")) {
    const auto [end, error] = std::from_chars(value.begin() + 2, value.end(), bits, 16);
    if (error == std::errc() && end == value.end()) return sink.AddNumber(key, Number::OfUnsigned(bits));
  }
  sink.AddText(key, value);
}

}  // namespace

void DecodeTracepointText(std::string_view text, ArgSink& sink) {
  sink.AddText("trace", text);
  const std::string_view separator = LeadingKey(text, ": ").empty() ? "=" : ": ";
  // A value may have spaces, so it runs to the next name.
  std::string_view key;
  size_t value = 0;
  for (size_t at = 0; at < text.size(); at = std::min(text.find(' ', at), text.size()) + 1) {
    const std::string_view next = LeadingKey(text.substr(at), separator);
    if (next.empty()) continue;
    if (!key.empty()) AddTracepointField(key, text.substr(value, at - value), sink);
    key = next;
    value = at + next.size() + separator.size();
  }
  if (!key.empty()) AddTracepointField(key, text.substr(value), sink);
}

}  // namespace assay::profiles
