#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace assay::chrome_json {

// Where the parser is. The document is the object that holds the other three.
enum class Container : uint8_t { kNone, kDocument, kEvents, kSamples, kFrames };

// Finds where parsing can go on after damage. It must lose no whole event, and take for an event nothing that is
// only part of one: arguments may hold objects that look exactly like events.
class Recovery {
 public:
  struct Restart {
    enum class Kind : uint8_t {
      kUndecided,  // More text is needed. The search goes on from `at`.
      kEvent,
      kItem,      // A sample or frame, where the damage was.
      kArrayEnd,  // Of the events.
      kKey,       // A top-level key that matters.
      kDocument,
    };
    Kind kind;
    const char* at;
  };

  explicit Recovery(Container damaged) : damaged_(damaged) {}

  // Where to search from, when an item that starts at `item` proved malformed at `error`.
  static const char* SearchStart(const char* item, const char* error);

  // The result does not depend on how the input is divided among calls.
  Restart Search(std::string_view text, bool is_last);

 private:
  Container damaged_;
  char previous_ = 0;  // The last byte passed over, other than space.
};

// An item that has lost a closing bracket takes what follows for its own content, and fails only much later. Given an
// item up to where it failed, this finds the start of what it swallowed. Null if there is no clear sign of that.
const char* FindSwallowed(std::string_view item);

bool IsDocumentKey(std::string_view key);
// Unknown if more text is needed to tell.
std::optional<bool> StartsWithDocumentKey(std::string_view text, bool is_last);

}  // namespace assay::chrome_json
