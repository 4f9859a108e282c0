#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/output.h"
#include "base/cpu.h"
#include "model/trace.h"

namespace assay::test {

// A file in memory.
class TextFile {
 public:
  explicit TextFile(std::string_view text);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;
  ~TextFile();

  std::string path() const;

 private:
  int descriptor_;
};

struct Loading {
  unsigned threads = 1;
  size_t chunk_bytes = size_t{1} << 16;
  SimdLevel simd = BestSimdLevel();
  bool details = true;
};

Trace Load(std::string_view text, const Loading& loading = {});

// Every cell of every table, and the whole ledger. If the input is refused, the message.
std::string Dump(std::string_view text, const Loading& loading = {});

std::vector<std::string> SliceNames(const Trace& trace);
std::vector<std::string> FindingCodes(const Trace& trace);

template <class Writer>
std::string Capture(const Writer& write) {
  std::string text;
  write(Sink([&](std::string_view piece) { text += piece; }));
  return text;
}

// Gives the same numbers for the same seed on every platform.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  size_t Below(size_t bound) { return engine_() % bound; }
  bool OneIn(size_t odds) { return Below(odds) == 0; }
  std::string Pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[Below(choices.size())]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace assay::test
