#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace assay {

enum class JsonKind : uint8_t { kNull, kFalse, kTrue, kNumber, kString, kArray, kObject };

// A value that has been checked but not decoded: a view of the input. Null by default.
struct alignas(16) JsonValue {
  const char* data = nullptr;  // For a string, what is between the quotes.
  uint32_t size = 0;
  JsonKind kind = JsonKind::kNull;
  bool needs_decoding = false;  // A string with escapes, or with bytes that are not printable ASCII.
  uint8_t whole_digits = 0;     // If not 0, a number spelled `digits` or `digits.digits`, with padding behind it.
  uint8_t unused = 0;           // Without it, a copy would be made in overlapping pieces.

  std::string_view raw() const { return {data, size}; }
  bool is_null() const { return kind == JsonKind::kNull; }
  // A string's content, or any other value as it is spelled. The result may point into `scratch`.
  std::string_view Text(std::string& scratch) const;
  std::string Text() const;
};
static_assert(sizeof(JsonValue) == 16);

// What producers write that is not JSON but has only one meaning. A set of bits.
enum JsonOddity : uint8_t {
  kStrayComma = 1,
  kNonFinite = 2,      // inf, nan, Infinity, NaN
  kInvalidText = 4,    // Not UTF-8, a raw control character, or half of a surrogate pair.
  kInvalidEscape = 8,  // The backslash is literal text.
};

inline bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

// Checks and walks JSON, oddities included, with no recursion and no read outside its text. This is the definition of
// what Assay accepts; ObjectReader is the short cut.
//
// Each method skips leading space, and returns false on failure: the text is cut, or malformed at `position()`.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  const char* position() const { return at_; }
  const char* end() const { return end_; }
  void Seek(const char* position) { at_ = position; }

  bool is_cut() const { return expected_ == nullptr; }
  // What should have been where the text is malformed.
  const char* expected() const { return expected_; }
  uint8_t oddities() const { return oddities_; }

  // True if there is more, which `*position()` then starts.
  bool SkipSpace() { return (at_ != end_ && *at_ > ' ') || SkipSomeSpace(); }
  bool ReadValue(JsonValue& value);
  // With its colon.
  bool ReadKey(JsonValue& key);

  // At a bracket. Calls `read_item`, which must read one element, or one key and its value, for each item.
  template <class ItemReader>
  bool ReadItems(const ItemReader& read_item) {
    const char closer = *at_++ == '{' ? '}' : ']';
    Next next = NextItem(closer, true);
    for (; next == Next::kItem; next = NextItem(closer, false)) {
      if (!read_item()) return false;
    }
    return next == Next::kClosed;
  }

 private:
  enum class Next : uint8_t { kItem, kClosed, kFailed };

  bool SkipSomeSpace();
  Next NextItem(char closer, bool is_first);
  bool ReadContainer(JsonValue& value);
  bool ReadScalar(JsonValue& value);
  bool ReadString(JsonValue& value);
  bool ReadNumber();
  bool ReadDigits();
  bool ReadWord(JsonKind& kind);
  bool Expected(const char* what);

  const char* at_;
  const char* end_;
  const char* expected_ = nullptr;
  uint8_t oddities_ = 0;
};

// These walk values that a scanner has accepted. A value of another kind has no items.
template <class Visitor>
void ForEachMemberWhile(const JsonValue& object, const Visitor& visit) {
  if (object.kind != JsonKind::kObject) return;
  JsonScanner scanner(object.raw());
  std::string scratch;
  scanner.ReadItems([&] {
    JsonValue key;
    JsonValue value;
    return scanner.ReadKey(key) && scanner.ReadValue(value) && visit(key.Text(scratch), value);
  });
}

template <class Visitor>
void ForEachMember(const JsonValue& object, const Visitor& visit) {
  ForEachMemberWhile(object, [&](std::string_view key, const JsonValue& value) {
    visit(key, value);
    return true;
  });
}

template <class Visitor>
void ForEachElement(const JsonValue& array, const Visitor& visit) {
  if (array.kind != JsonKind::kArray) return;
  JsonScanner scanner(array.raw());
  scanner.ReadItems([&] {
    JsonValue element;
    if (!scanner.ReadValue(element)) return false;
    visit(element);
    return true;
  });
}

// Null if there is none. Of several, the last.
JsonValue Member(const JsonValue& object, std::string_view key);

bool IsEmptyObject(const JsonValue& value);

}  // namespace assay
