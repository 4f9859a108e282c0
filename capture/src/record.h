#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace assay::capture {

// An event as it waits in a ring: this header, then numbers, then text, padded to a multiple of 8 bytes.
struct Record {
  enum class Kind : uint8_t {  // Numbers; text. A context is the last number, if there is one.
    kZoneBegin,                // ; name
    kZoneEnd,                  //
    kFrame,                    //
    kCounter,                  // the value's bits; name
    kMessage,                  // the channel's size; channel and message
    kFlow,                     // id; name
    kFlowEnd,                  // id; name
    kDraw,                     // pipeline, vertices, state, context; name
    kBindShader,               // stage, shader, context
    kUnbindShader,             // stage, context
    kShaderSource,             // shader. The source waits in the ThreadLog.
    kThreadName,               // ; name
    kSample,                   // the instruction, the word on top of the stack, and callers from the innermost
  };

  static constexpr size_t kLongestText = 4096;
  static constexpr size_t kLargest = 2 * kLongestText;

  static constexpr size_t SizeFor(size_t number_count, size_t text_size) {
    return sizeof(Record) + 8 * number_count + ((text_size + 7) & ~size_t{7});
  }

  size_t size() const { return SizeFor(number_count, text_size); }
  uint64_t* numbers() { return reinterpret_cast<uint64_t*>(this + 1); }
  const uint64_t* numbers() const { return reinterpret_cast<const uint64_t*>(this + 1); }
  char* text_data() { return reinterpret_cast<char*>(numbers() + number_count); }
  std::string_view text() const { return {reinterpret_cast<const char*>(numbers() + number_count), text_size}; }

  uint64_t ticks;
  uint32_t text_size;
  uint16_t number_count;
  Kind kind;
};
static_assert(sizeof(Record) == 16);

// Copies as much as `room` allows. What is too long ends in an ellipsis, after a whole character.
inline void CopyText(std::string_view text, char* to, size_t room) {
  if (text.size() <= room) [[likely]] {
    std::copy(text.begin(), text.end(), to);
    return;
  }
  size_t kept = room - 3;
  while (kept > room - 6 && (text[kept] & 0xC0) == 0x80) --kept;
  std::memcpy(to, text.data(), kept);
  std::memset(to + kept, '.', room - kept);
}

}  // namespace assay::capture
