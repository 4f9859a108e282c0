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
// next; another finds the end of the value. Nested objects, such as arguments, are checked the same way and not
// decoded. Whatever does not fit goes to JsonScanner, and only what that accepts without remark is learned.
class ObjectReader {
 public:
  // Takes fewer than JsonFields::kOtherKeys keys, which must outlive the reader.
  ObjectReader(std::span<const std::string_view> keys, SimdLevel simd);

  // The scanner is at a '{', and its text ends where a PaddedText does. Returns and fails as the scanner's methods do.
  bool Read(JsonScanner& scanner, JsonFields& fields) {
    end_ = scanner.end();
    if (const char* after = match_(*this, scanner.position(), fields)) {
      scanner.Seek(after);
      return true;
    }
    return ReadAndLearn(scanner, fields);
  }

  // To be called between large pieces of input. Lets a reader that has run out of room start again.
  void Refresh();

  size_t CountNewlines(std::string_view text) const { return count_newlines_(text); }

 private:
  struct Step;
  template <class Simd>
  friend struct ShapeMatcher;

  static constexpr size_t kNestedRoots = 64;

  bool ReadAndLearn(JsonScanner& scanner, JsonFields& fields);
  // What the vector code leaves to the scanner. Null if the value fails, or has oddities.
  const char* ReadUnusual(const char* at, JsonValue* value, bool learn);
  Step*& NestedRoot(const char* object);
  void Learn(const JsonValue& object, Step*& root);
  Step** LearnLiteral(Step** choices, std::string_view literal, uint8_t field, bool closes);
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
