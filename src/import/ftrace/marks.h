#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/decimal.h"

namespace assay::ftrace {

// A line in the convention of Android's atrace, such as "B|1234|draw" or "C|1234|queue|3".
struct AtraceMark {
  enum class Kind : uint8_t { kBegin, kEnd, kInstant, kCounter, kAsyncBegin, kAsyncEnd, kAsyncInstant };

  Kind kind;
  std::optional<int32_t> pid;
  std::string_view name;
  std::string_view track;  // Empty unless the program named one.
  Number value{};          // A counter's, or the cookie that matches an async end with its begin.
};

// Nothing for text of any other form.
std::optional<AtraceMark> ParseMark(std::string_view text);

}  // namespace assay::ftrace
