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
constexpr size_t kLongestKey = 64;

constexpr auto kDocumentKeys =
    std::to_array<std::string_view>({"traceEvents", "stackFrames", "samples", "systemTraceEvents", "viztracer_metadata",
                                     "baseTimeNanoseconds", "INFO"});

// The outcome of trying one place: a restart, or none and where the next place to try may be.
struct Attempt {
  std::optional<Kind> kind;
  const char* next = nullptr;
};

enum class Level : uint8_t { kUndecided, kTop, kNested, kAmongMembers, kMalformed };

struct Surroundings {
  Level level;
  const char* scanned_until = nullptr;
};

// Reads on from the end of an array's item, outwards. The event array is followed by at most the end of its document.
// An array inside arguments is followed by the ends of those and of their event, and then by more.
Surroundings LookOutwards(std::string_view text, bool is_last) {
  JsonScanner scanner(text.substr(0, kLookAhead));
  for (int closed = 0; scanner.SkipSpace();) {
    const char c = *scanner.position();
    const bool closes = c == ']' || c == '}';
    if (closed == 2) return {closes || c == ',' ? Level::kNested : Level::kTop, scanner.position()};
    if (closed == 0 && c == '}') return {Level::kAmongMembers, scanner.position()};
    if (!closes && c != ',') return {Level::kMalformed, scanner.position()};
    scanner.Seek(scanner.position() + 1);
    closed += closes ? 1 : 0;
    if (closes || !scanner.SkipSpace() || *scanner.position() == ']' || *scanner.position() == '}') continue;

    JsonValue item;
    bool ok = scanner.ReadValue(item) && scanner.SkipSpace();
    if (ok && *scanner.position() == ':') {
      if (closed == 0) return {Level::kAmongMembers, scanner.position()};
      scanner.Seek(scanner.position() + 1);
      ok = scanner.ReadValue(item);
    }
    if (!ok && !scanner.is_cut()) return {Level::kMalformed, scanner.position()};
  }
  return {is_last || text.size() >= kLookAhead ? Level::kTop : Level::kUndecided};
}

// What an object's keys say about it.
struct Glimpse {
  bool is_whole = false;
  bool is_document = false;
  bool starts_like_event = false;
  bool has_phase = false;
  bool has_time = false;
};

// With `only_events`, gives up at once on an object that does not start like one.
Glimpse ReadKeys(JsonScanner& scanner, bool only_events) {
  Glimpse glimpse;
  std::string scratch;
  bool is_first = true;
  glimpse.is_whole = scanner.ReadItems([&] {
    JsonValue item;
    if (!scanner.ReadKey(item)) return false;
    const std::string_view key = item.Text(scratch);
    if (std::exchange(is_first, false))
      glimpse.starts_like_event = std::find(kKeys.begin(), kKeys.end(), key) != kKeys.end();
    glimpse.has_phase |= key == "ph";
    glimpse.has_time |= key == "ts";
    glimpse.is_document = key == "traceEvents" && !glimpse.has_phase;
    return !glimpse.is_document && (glimpse.starts_like_event || !only_events) && scanner.ReadValue(item);
  });
  return glimpse;
}

Attempt TryObject(std::string_view text, bool is_last, Container damaged, char previous) {
  JsonScanner scanner(text);
  const Glimpse glimpse = ReadKeys(scanner, false);
  if (glimpse.is_document) return {Kind::kDocument};
  const bool is_sample = damaged == Container::kSamples && !glimpse.has_phase;
  if (!glimpse.is_whole) {
    if (scanner.is_cut() && !is_last) return {Kind::kUndecided};
    // A damaged item right after another is one of its own, to be counted and reported as that.
    if (glimpse.starts_like_event && damaged != Container::kFrames) return {is_sample ? Kind::kItem : Kind::kEvent};
    return {.next = Recovery::SearchStart(text.data(), scanner.position())};
  }
  if (is_sample && glimpse.has_time) return {Kind::kItem};
  const bool is_event = glimpse.has_phase || (glimpse.has_time && damaged == Container::kEvents);
  if (!is_event) return {.next = scanner.position()};

  const auto [level, scanned_until] = LookOutwards({scanner.position(), text.end()}, is_last);
  if (level == Level::kUndecided) return {Kind::kUndecided};
  if (level == Level::kNested) return {.next = scanned_until};
  // A key may follow an event, if the next has lost its brace. Then it is what came before that decides.
  const bool is_value = level == Level::kAmongMembers && (*scanned_until == '}' || previous != ',');
  return is_value ? Attempt{.next = scanner.position()} : Attempt{Kind::kEvent};
}

Attempt TryArrayEnd(std::string_view text, bool is_last) {
  const auto [level, scanned_until] = LookOutwards(text, is_last);
  if (level == Level::kUndecided) return {Kind::kUndecided};
  if (level == Level::kTop) return {Kind::kArrayEnd};
  return {.next = Recovery::SearchStart(text.data(), scanned_until)};
}

// A frame is the only thing among frames whose key is followed by an object.
Attempt TryKey(std::string_view text, bool is_last, Container damaged) {
  const std::optional<bool> is_document_key = StartsWithDocumentKey(text, is_last);
  if (!is_document_key) return {Kind::kUndecided};
  if (*is_document_key) return {Kind::kKey};
  JsonScanner scanner(text.substr(0, kLongestKey));
  JsonValue key;
  const bool is_frame =
      damaged == Container::kFrames && scanner.ReadKey(key) && scanner.SkipSpace() && *scanner.position() == '{';
  return is_frame ? Attempt{Kind::kItem} : Attempt{.next = text.data() + 1};
}

// However a file is indented, a list inside an event's arguments is at least three levels in.
bool StartsOuterLine(std::string_view item, size_t at) {
  const size_t before = item.substr(0, at).find_last_not_of(" \t");
  return before != std::string_view::npos && item[before] == '\n' && at - before <= 3;
}

}  // namespace

const char* FindSwallowed(std::string_view item) {
  for (size_t at = item.find("\"traceEvents\""); at != std::string_view::npos;
       at = item.find("\"traceEvents\"", at + 1)) {
    if (at > 0 && StartsWithDocumentKey(item.substr(at), true).value_or(false)) return item.data() + at;
  }
  // Otherwise: an event that starts a line as events do, or more events in a row than arguments are likely to hold.
  size_t run_start = 0;
  size_t run_end = 0;
  for (size_t at = item.find('{', 1); at != std::string_view::npos;) {
    JsonScanner scanner(item.substr(at));
    const Glimpse glimpse = ReadKeys(scanner, true);
    const auto end = static_cast<size_t>(scanner.position() - item.data());
    if (glimpse.is_whole && glimpse.has_phase && glimpse.has_time) {
      if (item.find_first_not_of(", \t\r\n", run_end) != at) run_start = at;
      run_end = end;
      if (StartsOuterLine(item, at) || run_end - run_start >= kLookAhead) return item.data() + run_start;
    }
    at = item.find('{', end);
  }
  return nullptr;
}

std::optional<bool> StartsWithDocumentKey(std::string_view text, bool is_last) {
  if (text.size() < kLongestKey && !is_last) return std::nullopt;
  JsonScanner scanner(text.substr(0, kLongestKey));
  JsonValue key;
  return scanner.ReadKey(key) && IsDocumentKey(key.raw());
}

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
    if (*at == '{' && previous_ != ':') {
      attempt = TryObject(rest, is_last, damaged_, previous_);
    } else if (*at == ']' && previous_ == '}' && damaged_ == Container::kEvents) {
      attempt = TryArrayEnd(rest, is_last);
    } else if (*at == '"' && damaged_ != Container::kEvents) {
      attempt = TryKey(rest, is_last, damaged_);
    }
    if (attempt.kind) return {*attempt.kind, at};
    for (; at != attempt.next; ++at) {
      if (!IsJsonSpace(*at)) previous_ = *at;
    }
  }
  return {Kind::kUndecided, at};
}

}  // namespace assay::chrome_json
