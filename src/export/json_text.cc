#include "export/json_text.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstring>

#include "base/text.h"

namespace assay {
namespace {

// Whether it is all printable ASCII, without quotes and backslashes. Looks at eight bytes at a time.
bool NeedsNoEscapes(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t odd = 0;  // A byte's high bit is set if it, or a byte below it, is not plain.
  for (; text.size() >= sizeof(uint64_t); text.remove_prefix(sizeof(uint64_t))) {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof(word));
    odd |=
        word | (word + kOnes) | (word - ' ' * kOnes) | ((word ^ '"' * kOnes) - kOnes) | ((word ^ '\\' * kOnes) - kOnes);
  }
  for (const char c : text) odd |= c < ' ' || c > '~' || c == '"' || c == '\\' ? 0x80 : 0;
  return (odd & 0x80 * kOnes) == 0;
}

void AppendEscaped(std::string& out, const std::string& text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1 = byte == 0xc2 && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (byte == '"' || byte == '\\') {
      (out += '\\') += text[at];
    } else if (byte == '\n') {
      out += "\\n";
    } else if (byte < ' ' || byte == 0x7f || is_c1) {
      out += fmt::format("\\u{:04x}", is_c1 ? static_cast<unsigned char>(text[++at]) : byte);
    } else {
      out += text[at];
    }
  }
}

}  // namespace

void AppendQuoted(std::string& out, std::string_view text) {
  out += '"';
  if (NeedsNoEscapes(text)) {
    out += text;
  } else {
    AppendEscaped(out, RepairUtf8(text));
  }
  out += '"';
}

std::string Quote(std::string_view text) {
  std::string quoted;
  AppendQuoted(quoted, text);
  return quoted;
}

}  // namespace assay
