#include "import/chrome_json/recovery.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "import/chrome_json/event.h"
#include "import/json/scanner.h"

namespace assay::chrome_json {
namespace {

using Restart = Recovery::Restart;
using Kind = Restart::Kind;

constexpr size_t kLookAhead = size_t{64} << 10;

constexpr auto kDocumentKeys =
    std::to_array<std::string_view>({"traceEvents", "stackFrames", "samples", "systemTraceEvents", "viztracer_metadata",
                                     "baseTimeNanoseconds", "INFO"});

// The outcome of trying one place: a restart, or none and where the next place to try may be.
struct Attempt {
  std::optional<Kind> kind;
  const char* next = nullptr;
};

struct Surroundings {
  enum class Kind : uint8_t { kUndecided, kTopLevel, kNested, kMalformed };
  Kind kind;
  const char* scanned_until = nullptr;
};

// Reads on from the end of an array's item, outwards. The event array is followed by at most the end of its document.
// An array inside arguments is followed by the ends of those and of their event, and then by more.
Surroundings LookOutwards(std::string_view text, bool is_last) {
  const bool sees_enough = is_last || text.size() >= kLookAhead;
  JsonScanner scanner(text.substr(0, kLookAhead));
  for (int closed = 0; scanner.SkipSpace();) {
    const char c = *scanner.position();
    const bool closes = c == ']' || c == '}';
    if (closed == 2)
      return {closes || c == ',' ? Surroundings::Kind::kNested : Surroundings::Kind::kTopLevel, scanner.position()};
    if (!closes && c != ',') return {Surroundings::Kind::kMalformed, scanner.position()};
    scanner.Seek(scanner.position() + 1);
    if (closes) {
      ++closed;
      continue;
    }
    if (!scanner.SkipSpace() || *scanner.position() == ']' || *scanner.position() == '}') continue;
    JsonValue item;
    bool ok = scanner.ReadValue(item) && scanner.SkipSpace();
    if (ok && *scanner.position() == ':') {
      scanner.Seek(scanner.position() + 1);
      ok = scanner.ReadValue(item);
    }
    if (!ok && !scanner.is_cut()) return {Surroundings::Kind::kMalformed, scanner.position()};
  }
  return {sees_enough ? Surroundings::Kind::kTopLevel : Surroundings::Kind::kUndecided};
}

Attempt TryEvent(std::string_view text, bool is_last) {
  JsonScanner scanner(text);
  std::string scratch;
  bool has_phase = false;
  bool has_time = false;
  bool starts_like_event = false;
  bool is_first = true;
  bool is_document = false;
  const bool is_whole = scanner.ReadItems([&] {
    JsonValue key;
    JsonValue value;
    if (!scanner.ReadKey(key)) return false;
    const std::string_view name = key.Text(scratch);
    has_phase |= name == "ph";
    has_time |= name == "ts";
    if (std::exchange(is_first, false)) starts_like_event = std::find(kKeys.begin(), kKeys.end(), name) != kKeys.end();
    is_document = name == "traceEvents" && !has_phase;
    return !is_document && scanner.ReadValue(value);
  });
  if (is_document) return {Kind::kDocument};
  if (!is_whole) {
    if (scanner.is_cut() && !is_last) return {Kind::kUndecided};
    // A damaged event right after another is a record of its own, to be counted and reported as that.
    if (starts_like_event) return {Kind::kEvent};
    return {.next = Recovery::SearchStart(text.data(), scanner.position())};
  }
  if (!has_phase && !has_time) return {.next = scanner.position()};
  const Surroundings around = LookOutwards({scanner.position(), text.end()}, is_last);
  if (around.kind == Surroundings::Kind::kNested) return {.next = around.scanned_until};
  return {around.kind == Surroundings::Kind::kUndecided ? Kind::kUndecided : Kind::kEvent};
}

Attempt TryArrayEnd(std::string_view text, bool is_last) {
  const Surroundings around = LookOutwards(text, is_last);
  if (around.kind == Surroundings::Kind::kUndecided) return {Kind::kUndecided};
  if (around.kind == Surroundings::Kind::kTopLevel) return {Kind::kSameContainer};
  return {.next = Recovery::SearchStart(text.data(), around.scanned_until)};
}

Attempt TryKey(std::string_view text, bool is_last) {
  constexpr size_t kLongestKey = 32;
  if (text.size() < kLongestKey && !is_last) return {Kind::kUndecided};
  JsonScanner scanner(text.substr(0, kLongestKey));
  JsonValue key;
  if (scanner.ReadKey(key) && IsDocumentKey(key.raw())) return {Kind::kKey};
  return {.next = text.data() + 1};
}

}  // namespace

bool IsDocumentKey(std::string_view key) {
  return std::find(kDocumentKeys.begin(), kDocumentKeys.end(), key) != kDocumentKeys.end();
}

const char* Recovery::SearchStart(const char* item, const char* error) {
  // A string that lost its closing quote runs on to the first quote of the next event, so that event starts a little
  // before the error: {"name":"cu{"ph":...
  const char* back = error;
  if (back - item > 1 && back[-1] == '"') {
    for (--back; back - item > 1 && IsJsonSpace(back[-1]);) --back;
    if (back - item > 1 && back[-1] == '{') return back - 1;
  }
  return std::max(error, item + 1);
}

Restart Recovery::Search(std::string_view text, bool is_last) {
  const char* at = text.data();
  while (at != text.end()) {
    const std::string_view rest(at, text.end());
    Attempt attempt = {.next = at + 1};
    if (within_ == Within::kFlatItems) {
      if (*at == '}') return {Kind::kSameContainer, at + 1};
    } else if (*at == '{' && previous_ != ':') {
      attempt = TryEvent(rest, is_last);
    } else if (*at == ']' && previous_ == '}' && within_ == Within::kEvents) {
      attempt = TryArrayEnd(rest, is_last);
    } else if (*at == '"' && within_ == Within::kDocument) {
      attempt = TryKey(rest, is_last);
    }
    if (attempt.kind) return {*attempt.kind, at};
    for (; at != attempt.next; ++at) {
      if (!IsJsonSpace(*at)) previous_ = *at;
    }
  }
  return {Kind::kUndecided, at};
}

}  // namespace assay::chrome_json
