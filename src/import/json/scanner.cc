#include "import/json/scanner.h"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/decimal.h"
#include "base/text.h"
#include "import/json/simd.h"

namespace assay {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapeMeanings = "\"\\/\b\f\n\r\t";
constexpr size_t kUnitEscapeSize = 6;  // \u0041
constexpr char32_t kReplacement = 0xfffd;

std::optional<char32_t> ParseUnitEscape(std::string_view text) {
  if (text.size() < kUnitEscapeSize || !text.starts_with("\\u")) return std::nullopt;
  uint32_t unit = 0;
  const char* end = text.data() + kUnitEscapeSize;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? std::optional<char32_t>(unit) : std::nullopt;
}

struct Escape {
  char32_t code_point;
  size_t size;
  uint8_t oddity = 0;
};

// `text` starts with a backslash.
Escape ParseEscape(std::string_view text) {
  const size_t letter = text.size() > 1 ? kEscapeLetters.find(text[1]) : std::string_view::npos;
  if (letter != std::string_view::npos) return {static_cast<char32_t>(kEscapeMeanings[letter]), 2};

  const std::optional<char32_t> unit = ParseUnitEscape(text);
  if (!unit) return {'\\', 1, kInvalidEscape};
  if (*unit < 0xd800 || *unit > 0xdfff) return {*unit, kUnitEscapeSize};
  const char32_t low = ParseUnitEscape(text.substr(kUnitEscapeSize)).value_or(0);
  if (*unit >= 0xdc00 || low < 0xdc00 || low > 0xdfff) return {kReplacement, kUnitEscapeSize, kInvalidText};
  return {0x10000 + ((*unit - 0xd800) << 10) + (low - 0xdc00), 2 * kUnitEscapeSize};
}

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool IsNonFinite(std::string_view word) {
  const auto is = [&](std::string_view name) {
    return word.size() == name.size() && strncasecmp(word.data(), name.data(), name.size()) == 0;
  };
  return is("inf") || is("nan") || is("infinity");
}

}  // namespace

std::string_view JsonValue::Text(std::string& scratch) const {
  if (kind == JsonKind::kNull) return "";
  if (kind != JsonKind::kString) return IsValidUtf8(raw()) ? raw() : scratch = RepairUtf8(raw());
  if (!needs_decoding) return raw();
  scratch.clear();
  std::string_view rest = raw();
  for (size_t plain = rest.find('\\'); plain != std::string_view::npos; plain = rest.find('\\')) {
    const Escape escape = ParseEscape(rest.substr(plain));
    scratch += rest.substr(0, plain);
    AppendUtf8(scratch, escape.code_point);
    rest.remove_prefix(plain + escape.size);
  }
  scratch += rest;
  if (!IsValidUtf8(scratch)) scratch = RepairUtf8(scratch);
  return scratch;
}

std::string JsonValue::Text() const {
  std::string scratch;
  return std::string(Text(scratch));
}

bool JsonScanner::Expected(const char* what) {
  expected_ = at_ == end_ ? nullptr : what;
  return false;
}

bool JsonScanner::SkipSomeSpace() {
  const char* at = at_;
  while (at != end_ && IsJsonSpace(*at)) {
    // Indentation goes a word at a time.
    const uint64_t others = end_ - ++at >= 8 ? LoadWord(at) ^ (' ' * PortableSimd::kOnes) : 1;
    at += std::countr_zero(others) / 8;
  }
  at_ = at;
  return at != end_ || Expected(nullptr);
}

JsonScanner::Next JsonScanner::NextItem(char closer, bool is_first) {
  size_t commas = 0;
  for (; SkipSpace() && *at_ == ','; ++at_) ++commas;
  if (at_ == end_) return Next::kFailed;
  if (*at_ == closer) {
    if (commas > 0) oddities_ |= kStrayComma;
    ++at_;
    return Next::kClosed;
  }
  if (commas == 0 && !is_first) {
    Expected(closer == '}' ? "',' or '}'" : "',' or ']'");
    return Next::kFailed;
  }
  if (commas > (is_first ? 0 : 1)) oddities_ |= kStrayComma;
  return Next::kItem;
}

bool JsonScanner::ReadKey(JsonValue& key) {
  if (!SkipSpace() || *at_ != '"') return Expected("a key");
  if (!ReadString(key)) return false;
  if (!SkipSpace() || *at_ != ':') return Expected("':'");
  ++at_;
  return true;
}

bool JsonScanner::ReadValue(JsonValue& value) {
  if (!SkipSpace()) return false;
  return *at_ == '{' || *at_ == '[' ? ReadContainer(value) : ReadScalar(value);
}

bool JsonScanner::ReadContainer(JsonValue& value) {
  const char* const start = at_;
  std::string closers;  // Of the open containers. Short strings need no allocation.
  JsonValue item;
  do {
    const bool opens = *at_ == '{' || *at_ == '[';
    if (opens) {
      closers += *at_++ == '{' ? '}' : ']';
    } else if (!ReadScalar(item)) {
      return false;
    }
    Next next = NextItem(closers.back(), opens);
    while (next == Next::kClosed && closers.size() > 1) {
      closers.pop_back();
      next = NextItem(closers.back(), false);
    }
    if (next == Next::kFailed) return false;
    if (next == Next::kClosed) {
      value = {start, static_cast<uint32_t>(at_ - start), *start == '{' ? JsonKind::kObject : JsonKind::kArray};
      return true;
    }
  } while (closers.back() == ']' || (ReadKey(item) && SkipSpace()));
  return false;
}

bool JsonScanner::ReadScalar(JsonValue& value) {
  if (*at_ == '"') return ReadString(value);
  const char* const start = at_;
  JsonKind kind = JsonKind::kNumber;
  if (*at_ == '-') ++at_;
  if (!(at_ != end_ && IsLetter(*at_) ? ReadWord(kind) : ReadNumber())) return false;
  if (kind != JsonKind::kNumber && *start == '-') {
    at_ = start;
    return Expected("a value");
  }
  value = {start, static_cast<uint32_t>(at_ - start), kind};
  return true;
}

bool JsonScanner::ReadString(JsonValue& value) {
  const char* const start = ++at_;
  bool is_plain = true;
  bool is_ascii = true;
  while (true) {
    at_ = PortableSimd::SkipPlainText(at_, end_);
    if (at_ == end_) return Expected(nullptr);
    if (*at_ == '"') break;
    is_plain = false;
    if (*at_ == '\\') {
      const Escape escape = ParseEscape({at_, end_});
      oddities_ |= escape.oddity;
      at_ += escape.size;
    } else if (static_cast<unsigned char>(*at_++) < ' ') {
      oddities_ |= kInvalidText;
    } else {
      is_ascii = false;
    }
  }
  value = {start, static_cast<uint32_t>(at_++ - start), JsonKind::kString, !is_plain};
  if (!is_ascii && !IsValidUtf8(value.raw())) oddities_ |= kInvalidText;
  return true;
}

// Only a following byte shows that a number is whole.
bool JsonScanner::ReadDigits() {
  const char* const start = at_;
  at_ = std::find_if_not(at_, end_, [](char c) { return IsDigit(c); });
  return (at_ != start && at_ != end_) || Expected("a value");
}

bool JsonScanner::ReadNumber() {
  if (!ReadDigits()) return false;
  if (*at_ == '.') {
    ++at_;
    if (!ReadDigits()) return false;
  }
  if (*at_ != 'e' && *at_ != 'E') return true;
  ++at_;
  if (at_ != end_ && (*at_ == '+' || *at_ == '-')) ++at_;
  return ReadDigits();
}

bool JsonScanner::ReadWord(JsonKind& kind) {
  const char* const start = at_;
  at_ = std::find_if_not(at_, end_, IsLetter);
  if (at_ == end_) return Expected(nullptr);
  const std::string_view word(start, at_);
  if (word == "null" || word == "true" || word == "false") {
    kind = word == "null" ? JsonKind::kNull : word == "true" ? JsonKind::kTrue : JsonKind::kFalse;
    return true;
  }
  if (IsNonFinite(word)) {
    oddities_ |= kNonFinite;
    return true;
  }
  at_ = start;
  return Expected("a value");
}

JsonValue Member(const JsonValue& object, std::string_view key) {
  JsonValue found;
  ForEachMember(object, [&](std::string_view name, const JsonValue& value) {
    if (name == key) found = value;
  });
  return found;
}

bool IsEmptyObject(const JsonValue& value) {
  return value.kind == JsonKind::kObject && std::all_of(value.data + 1, value.data + value.size - 1, IsJsonSpace);
}

}  // namespace assay
