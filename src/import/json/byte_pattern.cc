#include "import/json/byte_pattern.h"

#include "base/decimal.h"

namespace assay {

BytePattern BytePattern::Like(std::string_view value) {
  BytePattern pattern{};
  pattern.limit.fill(INT8_MAX);
  bool is_in_string = false;
  for (size_t index = 0; index < value.size(); ++index) {
    const char c = value[index];
    if (is_in_string && c >= '#' && c <= '~') {
      pattern.Allow(index, '#', '~');
    } else if (IsDigit(c)) {
      pattern.Allow(index, '0', '9');
    } else {
      pattern.Allow(index, c, c);
    }
    is_in_string ^= c == '"';
  }
  // Whatever would continue a number lies between these two.
  if (IsDigit(value.back())) pattern.Allow(value.size(), 'e' + 1, '.' - 1);
  return pattern;
}

void BytePattern::Allow(size_t index, char first, char last) {
  bias[index] = static_cast<int8_t>(INT8_MIN - first);
  limit[index] = static_cast<int8_t>(last + bias[index]);
}

}  // namespace assay
