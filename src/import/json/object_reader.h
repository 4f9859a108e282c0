#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/cpu.h"
#include "base/memory.h"
#include "import/json/scanner.h"

namespace assay {

// The members of an object that the caller asked for, by the index of their key.
struct JsonFields {
  static constexpr size_t kOtherKeys = 31;

  bool Has(size_t index) const { return (present >> index & 1U) != 0; }

  uint32_t present = 0;                          // A bit for each index. Other values are stale.
  std::array<JsonValue, kOtherKeys + 1> values;  // The last takes whatever nobody asked for.
};

// Reads many objects that are spelled alike, several times faster than JsonScanner and with the same results.
//
// A producer writes its events with a few format strings, so the text between one value and the next is almost always
// text seen before. The reader learns those literals as a tree:
//
//     {"ph":  ->  ,"name":  ->  ,"ts":  ->  ,"dur":  ->  ,"args":  ->  }
//                                       \>  ,"id":   ->  }
//
// One vector comparison then checks a comma, the space around it, a key and its colon, and tells which field comes
// next. Most values look like the last one in their place, which a second comparison checks. Nested objects, such as
// arguments, are checked the same way and not decoded. Whatever does not fit goes to JsonScanner, and only what that
// accepts without remark is learned.
class ObjectReader {
 public:
  // Takes fewer than JsonFields::kOtherKeys keys, which must outlive the reader.
  ObjectReader(std::span<const std::string_view> keys, SimdLevel simd);

  // At a '{' in `rest`, which ends where a PaddedText does. Returns the object's end, or null if its shape is not
  // known.
  const char* Match(std::string_view rest, JsonFields& fields) {
    end_ = rest.end();
    return match_(*this, rest.data(), fields);
  }

  // For any object. Returns and fails as the scanner's methods do.
  bool ReadAndLearn(JsonScanner& scanner, JsonFields& fields);

  // For an object that has been checked before, and that lies in a PaddedText or an Arena.
  void ReadChecked(std::string_view object, JsonFields& fields) {
    if (Match(object, fields) != nullptr) return;
    JsonScanner scanner(object);
    ReadAndLearn(scanner, fields);
  }

  // To be called between large pieces of input. Lets a reader that has run out of room start again.
  void Refresh();

  size_t CountNewlines(std::string_view text) const { return count_newlines_(text); }

 private:
  struct Step;
  template <class Simd>
  friend struct ShapeMatcher;

  static constexpr size_t kNestedRoots = 64;

  // What the vector code leaves to the scanner. Null if the value fails, or has oddities.
  const char* ReadUnusual(const char* at, JsonValue* value, bool learn);
  Step*& NestedRoot(const char* object);
  void Learn(const JsonValue& object, Step*& root);
  Step** LearnLiteral(Step** choices, std::string_view literal, const Step& last);
  uint8_t FieldOf(const JsonValue& key) const;

  std::span<const std::string_view> keys_;
  const char* (*match_)(ObjectReader&, const char*, JsonFields&);
  size_t (*count_newlines_)(std::string_view);
  const char* end_ = nullptr;

  Block step_memory_;
  size_t step_count_ = 0;
  Step* root_ = nullptr;
  std::array<Step*, kNestedRoots> nested_roots_{};
  unsigned failed_lessons_ = 0;
  unsigned refreshes_while_full_ = 0;
};

}  // namespace assay
