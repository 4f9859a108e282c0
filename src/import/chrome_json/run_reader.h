#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/input.h"
#include "import/chrome_json/event_decoder.h"

namespace assay::chrome_json {

enum class Separator : uint8_t { kComma, kSpace };

// The events that a worker read in a chunk, starting where it guessed that one starts.
struct GuessedRun {
  size_t begin;
  size_t end;
  Separator separator;
  size_t newlines;
  DecodedBatch batch;
};

// Reads runs: whole, well-formed events with nothing but their usual separator between them. That is nearly all of a
// trace, and needs no knowledge of what came before. Everything else is left to DocumentParser.
class RunReader {
 public:
  RunReader(Dictionary& dictionary, BatchStorage storage, SimdLevel simd, bool links_gpu)
      : objects_(kKeys, simd), decoder_(dictionary, storage, simd, links_gpu) {}

  // Begins a batch, for text that starts at this offset of the input.
  void Start(const PaddedText& text, uint64_t offset);
  // From a '{'. Returns the end of the run's last event, which is `at` if it has none.
  const char* ReadRun(const char* at, Separator separator);
  DecodedBatch Seal() { return decoder_.Seal(); }

  // The guess is right if the document's parser, coming from the left, expects an event where the run begins.
  std::optional<GuessedRun> Guess(const Chunk& chunk);

  // Reads one object of any kind, without decoding it. Null on failure.
  const Event* ReadObject(JsonScanner& scanner);

  uint64_t OffsetOf(const char* at) const { return offset_ + static_cast<uint64_t>(at - text_.data()); }
  size_t CountNewlines(std::string_view text) const { return objects_.CountNewlines(text); }
  Ledger& ledger() { return decoder_.ledger(); }

 private:
  // Returns its end, or null if it is no event.
  const char* ReadUnusualEvent(const char* at);

  ObjectReader objects_;
  EventDecoder decoder_;
  Event event_;
  std::string_view text_;
  uint64_t offset_ = 0;
  const char* scanned_until_ = nullptr;  // By the last run, beyond its end.
};

}  // namespace assay::chrome_json
