#include "import/ftrace/marks.h"

#include <utility>

namespace assay::ftrace {
namespace {

std::string_view TakePart(std::string_view& text) {
  const std::string_view part = text.substr(0, text.find('|'));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

// A name may hold bars, and Chrome adds a category, so the value is the last part that is a number.
bool TakeValue(std::string_view& text, Number& value) {
  std::string_view rest = text;
  for (int tries = 0; tries < 3 && rest.find('|') != std::string_view::npos; ++tries) {
    const std::optional<Number> number = ParseNumber(rest.substr(rest.rfind('|') + 1));
    rest = rest.substr(0, rest.rfind('|'));
    if (!number) continue;
    text = rest;
    value = *number;
    return true;
  }
  return false;
}

}  // namespace

std::optional<AtraceMark> ParseMark(std::string_view text) {
  using enum AtraceMark::Kind;
  const std::string_view letter = TakePart(text);
  if (letter.size() != 1) return std::nullopt;
  AtraceMark mark = {.kind = kEnd};
  if (const std::optional<int64_t> pid = ParseInteger(TakePart(text)); pid && std::in_range<int32_t>(*pid))
    mark.pid = static_cast<int32_t>(*pid);
  if (letter == "E") return mark;

  constexpr std::string_view kWithValue = "CSFGH";
  constexpr std::string_view kWithTrack = "NGH";
  if (!mark.pid || (kWithValue.find(letter) != std::string_view::npos && !TakeValue(text, mark.value)))
    return std::nullopt;
  if (kWithTrack.find(letter) != std::string_view::npos) mark.track = TakePart(text);
  mark.name = text;
  switch (letter.front()) {
    case 'B': mark.kind = kBegin; break;
    case 'I': mark.kind = kInstant; break;
    case 'C': mark.kind = kCounter; break;
    case 'N': mark.kind = kAsyncInstant; break;
    case 'S':
    case 'G': mark.kind = kAsyncBegin; break;
    case 'F':
    case 'H': mark.kind = kAsyncEnd; break;
    default: return std::nullopt;
  }
  return mark;
}

}  // namespace assay::ftrace
