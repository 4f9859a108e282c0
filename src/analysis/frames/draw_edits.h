#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/digest.h"

namespace assay {

struct DrawEdit {
  enum class Kind : uint8_t { kChanged, kRemoved, kInserted, kMoved };
  Kind kind;
  std::optional<uint32_t> a;
  std::optional<uint32_t> b;
};

std::string_view KindName(DrawEdit::Kind kind);

struct KeyedDraws {
  std::span<const Digest> keys;
  std::span<const Digest> calls;  // Coarser keys, by which a changed draw finds its like.
};

// What turns one sequence of draws into the other, in order.
std::vector<DrawEdit> EditsBetween(KeyedDraws a, KeyedDraws b);

}  // namespace assay
