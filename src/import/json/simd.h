#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

// The few loops over bytes that JSON parsing spends its time in, once for each kind of processor. Unless they take an
// end, they need PaddedText: they may read kLiteralBytes past the first zero byte.
namespace assay {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kLiteralBytes = 32;

inline uint64_t LoadWord(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Eight bytes at a time, in an ordinary register. A byte is flagged by its top bit.
struct PortableSimd {
  static constexpr uint64_t kOnes = 0x0101010101010101;
  static constexpr uint64_t kTopBits = 0x80 * kOnes;

  // Subtracting from a byte that is too small sets its top bit. The borrow may flag later bytes too, but only the
  // first flag is used.
  static uint64_t FlagSpecial(uint64_t word) {
    const uint64_t control = word - ' ' * kOnes;
    const uint64_t quote = (word ^ ('"' * kOnes)) - kOnes;
    const uint64_t backslash = (word ^ ('\\' * kOnes)) - kOnes;
    return (word | control | quote | backslash) & kTopBits;
  }

  // Finds the first quote, backslash, control character or byte outside ASCII.
  static const char* SkipPlainText(const char* at) {
    for (;; at += 8) {
      if (const uint64_t flags = FlagSpecial(LoadWord(at))) return at + std::countr_zero(flags) / 8;
    }
  }

  static const char* SkipPlainText(const char* at, const char* end) {
    for (; end - at >= 8; at += 8) {
      if (const uint64_t flags = FlagSpecial(LoadWord(at))) return at + std::countr_zero(flags) / 8;
    }
    return std::find_if(at, end, [](char c) { return (FlagSpecial(static_cast<unsigned char>(c)) & 0x80) != 0; });
  }

  // Up to kLiteralBytes.
  static size_t CountDigits(const char* at) {
    for (size_t count = 0; count < kLiteralBytes; count += 8) {
      const uint64_t values = LoadWord(at + count) ^ ('0' * kOnes);
      const uint64_t flags = (values | (values + (0x80 - 10) * kOnes)) & kTopBits;
      if (flags != 0) return count + static_cast<size_t>(std::countr_zero(flags)) / 8;
    }
    return kLiteralBytes;
  }

  // Bit n of `mask` is set if the literal has a byte n.
  static bool StartsWith(const char* at, const char* literal, uint32_t mask) {
    for (; mask > 0xff; mask >>= 8, at += 8, literal += 8) {
      if (LoadWord(at) != LoadWord(literal)) return false;
    }
    const auto spare_bits = static_cast<unsigned>(64 - 8 * std::countr_one(mask));
    return (LoadWord(at) ^ LoadWord(literal)) << spare_bits == 0;
  }

  static size_t CountNewlines(std::string_view text) {
    size_t count = 0;
    for (; text.size() >= 8; text.remove_prefix(8)) {
      const uint64_t others = LoadWord(text.data()) ^ ('\n' * kOnes);
      const uint64_t flags = ~(others | ((others & ~kTopBits) + ~kTopBits)) & kTopBits;
      count += (flags >> 7) * kOnes >> 56;  // Multiplying adds up all the bytes in the top one.
    }
    return count + static_cast<size_t>(std::count(text.begin(), text.end(), '\n'));
  }
};

#if defined(__x86_64__)
#define ASSAY_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")

// The same, 32 bytes at a time.
struct Avx2Simd {
  [[ASSAY_AVX2]] static const char* SkipPlainText(const char* at) {
    for (;; at += 32) {
      const __m256i bytes = Load(at);
      // As signed bytes, everything outside ASCII is below a space too.
      const __m256i unusual = _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes);
      const __m256i marks = _mm256_or_si256(Equal(bytes, '"'), Equal(bytes, '\\'));
      if (const uint32_t flags = Bits(_mm256_or_si256(unusual, marks))) return at + _tzcnt_u32(flags);
    }
  }

  [[ASSAY_AVX2]] static size_t CountDigits(const char* at) {
    const __m256i bytes = Load(at);
    return _tzcnt_u32(Bits(_mm256_or_si256(_mm256_cmpgt_epi8(_mm256_set1_epi8('0'), bytes),
                                           _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8('9')))));
  }

  [[ASSAY_AVX2]] static bool StartsWith(const char* at, const char* literal, uint32_t mask) {
    return (~Bits(_mm256_cmpeq_epi8(Load(at), Load(literal))) & mask) == 0;
  }

  [[ASSAY_AVX2]] static size_t CountNewlines(std::string_view text) {
    size_t count = 0;
    for (; text.size() >= 64; text.remove_prefix(64)) {
      const uint64_t low = Bits(Equal(Load(text.data()), '\n'));
      const uint64_t high = Bits(Equal(Load(text.data() + 32), '\n'));
      count += static_cast<size_t>(_mm_popcnt_u64(high << 32 | low));
    }
    return count + PortableSimd::CountNewlines(text);
  }

 private:
  [[ASSAY_AVX2]] static __m256i Load(const char* at) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  }
  [[ASSAY_AVX2]] static __m256i Equal(__m256i bytes, char c) { return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c)); }
  [[ASSAY_AVX2]] static uint32_t Bits(__m256i flags) { return static_cast<uint32_t>(_mm256_movemask_epi8(flags)); }
};
#endif

}  // namespace assay
