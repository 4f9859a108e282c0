#pragma once

#include <cstdint>
#include <string_view>

namespace assay::chrome_json {

// Finds where parsing can go on after damage. It must lose no whole event, and take for an event nothing that is
// only part of one: arguments may hold objects that look exactly like events.
class Recovery {
 public:
  enum class Within : uint8_t {
    kEvents,     // The event array.
    kDocument,   // Among the top-level keys, or outside any document.
    kFlatItems,  // The samples or stack frames, whose items hold no objects.
  };

  struct Restart {
    enum class Kind : uint8_t {
      kUndecided,  // More text is needed. The search goes on from `at`.
      kEvent,
      kSameContainer,  // After an item, or at the closing bracket.
      kKey,            // A top-level key that matters.
      kDocument,
    };
    Kind kind;
    const char* at;
  };

  explicit Recovery(Within within) : within_(within) {}

  // Where to search from, when an item that starts at `item` proved malformed at `error`.
  static const char* SearchStart(const char* item, const char* error);

  // The result does not depend on how the input is divided among calls.
  Restart Search(std::string_view text, bool is_last);

  Within within() const { return within_; }

 private:
  Within within_;
  char previous_ = 0;  // The last byte passed over, other than space.
};

bool IsDocumentKey(std::string_view key);

}  // namespace assay::chrome_json
