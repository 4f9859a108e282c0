#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "import/json/byte_pattern.h"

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

// Up to eight digits, all at once. For "1234", the bytes are moved to the top of the word so that the rest read as
// leading zeros; each multiplication then joins neighbours: 0 0 0 0 1 2 3 4 -> 00 00 12 34 -> 0000 1234 -> 00001234.
inline uint64_t ParseDigits(const char* digits, size_t count) {
  uint64_t word = (LoadWord(digits) & 0x0f0f0f0f0f0f0f0f) << (64 - 8 * count);
  word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  return word * (uint64_t{10000} << 32 | 1) >> 32;
}

// Up to sixteen.
[[gnu::always_inline]] inline uint64_t ParseManyDigits(const char* digits, size_t count) {
  if (count <= 8) return ParseDigits(digits, count);
  return ParseDigits(digits, count - 8) * 100'000'000 + ParseDigits(digits + count - 8, 8);
}

// Whether the first `size` bytes, up to kLiteralBytes, are the same. It does not branch on the size.
[[gnu::always_inline]] inline bool HaveSameStart(const char* a, const char* b, size_t size) {
  using Words [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = uint64_t;
  static constexpr std::array<int64_t, 8> kMasks = {-1, -1, -1, -1, 0, 0, 0, 0};
  const char* const mask = reinterpret_cast<const char*>(kMasks.data()) + kLiteralBytes - size;
  const auto at = [](const char* bytes) { return *reinterpret_cast<const Words*>(bytes); };
  const Words differences = ((at(a) ^ at(b)) & at(mask)) | ((at(a + 16) ^ at(b + 16)) & at(mask + 16));
  return (differences[0] | differences[1]) == 0;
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

  // In the vectors that every processor has: SSE2 or Neon.
  static bool Fits(const char* at, const BytePattern& pattern) {
    using Signed [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = int8_t;
    using Wrapping [[gnu::vector_size(16)]] = uint8_t;
    using Words [[gnu::vector_size(16)]] = uint64_t;
    const auto misfits = [&](size_t from) {
      const auto load = [&](const auto* bytes) { return *reinterpret_cast<const Signed*>(bytes + from); };
      const Wrapping moved =
          reinterpret_cast<Wrapping>(load(at)) + reinterpret_cast<Wrapping>(load(pattern.bias.data()));
      return reinterpret_cast<Words>((reinterpret_cast<Signed>(moved) > load(pattern.limit.data())) |
                                     (load(at) == '\\'));
    };
    const Words flags = misfits(0) | misfits(16);
    return (flags[0] | flags[1]) == 0;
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
      // Flipping bit 1 swaps the quote with the space. As signed bytes, that leaves the quote, the controls and all
      // that is not ASCII as the only ones below '!'.
      const __m256i unusual = _mm256_cmpgt_epi8(Repeat<'!'>(), _mm256_xor_si256(bytes, Repeat<2>()));
      const __m256i backslashes = _mm256_cmpeq_epi8(bytes, Repeat<'\\'>());
      if (const uint32_t flags = Bits(_mm256_or_si256(unusual, backslashes))) return at + _tzcnt_u32(flags);
    }
  }

  // The sum moves the digits to the ten lowest signed bytes.
  [[ASSAY_AVX2]] static size_t CountDigits(const char* at) {
    return _tzcnt_u32(Bits(_mm256_cmpgt_epi8(_mm256_add_epi8(Load(at), Repeat<0x80 - '0'>()), Repeat<-0x80 + 9>())));
  }

  [[ASSAY_AVX2]] static bool StartsWith(const char* at, const char* literal, uint32_t mask) {
    return (~Bits(_mm256_cmpeq_epi8(Load(at), Load(literal))) & mask) == 0;
  }

  [[ASSAY_AVX2]] static bool Fits(const char* at, const BytePattern& pattern) {
    const __m256i bytes = Load(at);
    const __m256i moved = _mm256_add_epi8(bytes, Load(pattern.bias.data()));
    const __m256i outside = _mm256_cmpgt_epi8(moved, Load(pattern.limit.data()));
    return Bits(_mm256_or_si256(outside, _mm256_cmpeq_epi8(bytes, Repeat<'\\'>()))) == 0;
  }

  [[ASSAY_AVX2]] static size_t CountNewlines(std::string_view text) {
    size_t count = 0;
    for (; text.size() >= 64; text.remove_prefix(64)) {
      const uint64_t low = Bits(_mm256_cmpeq_epi8(Load(text.data()), Repeat<'\n'>()));
      const uint64_t high = Bits(_mm256_cmpeq_epi8(Load(text.data() + 32), Repeat<'\n'>()));
      count += static_cast<size_t>(_mm_popcnt_u64(high << 32 | low));
    }
    return count + PortableSimd::CountNewlines(text);
  }

 private:
  [[ASSAY_AVX2]] static __m256i Load(const void* at) { return _mm256_loadu_si256(static_cast<const __m256i*>(at)); }

  // From memory, which costs nothing. Were it const, GCC would build the vector again at each use.
  template <char kByte>
  [[ASSAY_AVX2]] static __m256i Repeat() {
    constexpr auto kWord = static_cast<int64_t>(static_cast<uint8_t>(kByte) * PortableSimd::kOnes);
    alignas(32) static std::array<int64_t, 4> words = {kWord, kWord, kWord, kWord};
    return _mm256_load_si256(reinterpret_cast<const __m256i*>(words.data()));
  }

  [[ASSAY_AVX2]] static uint32_t Bits(__m256i flags) { return static_cast<uint32_t>(_mm256_movemask_epi8(flags)); }
};
#endif

}  // namespace assay
