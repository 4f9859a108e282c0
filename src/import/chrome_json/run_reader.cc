#include "import/chrome_json/run_reader.h"

#include <algorithm>

namespace assay::chrome_json {
namespace {

// Padding ends the loop.
const char* SkipSpace(const char* at) {
  while (IsJsonSpace(*at)) ++at;
  return at;
}

// What stands between the end of `before` and an object before that, if there is one.
std::optional<Separator> SeparatorAtEnd(std::string_view before) {
  const auto trim = [&] { before = before.substr(0, before.find_last_not_of(" \n\r\t") + 1); };
  trim();
  if (before.ends_with('}')) return Separator::kSpace;
  if (!before.ends_with(',')) return std::nullopt;
  before.remove_suffix(1);
  trim();
  return before.ends_with('}') ? std::optional(Separator::kComma) : std::nullopt;
}

}  // namespace

void RunReader::Start(const PaddedText& text, uint64_t offset) {
  text_ = text.view();
  offset_ = offset;
  decoder_.Start(offset);
  objects_.Refresh();
}

const Event* RunReader::ReadObject(JsonScanner& scanner) {
  const char* const start = scanner.position();
  if (const char* const end = objects_.Match({start, scanner.end()}, event_.fields)) {
    scanner.Seek(end);
  } else if (!objects_.ReadAndLearn(scanner, event_.fields)) {
    return nullptr;
  }
  event_.text = {start, scanner.position()};
  event_.origin = OffsetOf(start);
  return &event_;
}

const char* RunReader::ReadUnusualEvent(const char* at) {
  JsonScanner scanner({at, text_.end()});
  const bool is_event = ReadObject(scanner) != nullptr && event_.HasAny(Key::kPh);
  scanned_until_ = scanner.position();
  if (is_event && scanner.oddities() != 0)
    ReportOddities(scanner.oddities(), event_.origin, event_.Describe(), ledger().findings);
  return is_event ? scanner.position() : nullptr;
}

const char* RunReader::ReadRun(const char* at, Separator separator) {
  Ledger& account = ledger();
  const char* end = at;
  std::string_view usual_gap;  // From the end of one event to the next one's brace.
  while (*at == '{') {
    const char* after = objects_.Match({at, text_.end()}, event_.fields);
    if (after == nullptr || !event_.HasAny(Key::kPh)) after = ReadUnusualEvent(at);
    if (after == nullptr) break;
    event_.text = {at, after};
    event_.origin = OffsetOf(at);
    ++account.records.read;
    account.bytes.decoded += static_cast<uint64_t>(at - end);
    decoder_.Decode(event_);

    end = after;
    if (!usual_gap.empty() && HaveSameStart(end, usual_gap.data(), usual_gap.size())) {
      at = end + usual_gap.size() - 1;
      continue;
    }
    at = SkipSpace(end);
    if (separator == Separator::kComma) {
      if (*at != ',') break;
      at = SkipSpace(at + 1);
    }
    if (at < end + kLiteralBytes) usual_gap = {end, at + 1};
  }
  return end;
}

std::optional<GuessedRun> RunReader::Guess(const Chunk& chunk) {
  Start(chunk.text, chunk.offset);
  for (size_t begin = text_.find('{'); begin != std::string_view::npos; begin = text_.find('{', begin + 1)) {
    const std::optional<Separator> separator = SeparatorAtEnd(text_.substr(0, begin));
    if (!separator) continue;
    const char* const first = text_.data() + begin;
    const std::string_view run(first, ReadRun(first, *separator));
    if (!run.empty()) return GuessedRun{begin, begin + run.size(), *separator, CountNewlines(run), Seal()};
    // Not an event. Going on from where that became clear keeps the search linear.
    begin = std::max(begin, static_cast<size_t>(scanned_until_ - text_.data()) - 1);
  }
  return std::nullopt;
}

}  // namespace assay::chrome_json
