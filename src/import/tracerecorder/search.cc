#include "import/tracerecorder/search.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/units.h"
#include "import/tracerecorder/markers.h"
#include "import/tracerecorder/preamble.h"
#include "import/tracerecorder/snapshot_layout.h"

namespace assay::recorder {
namespace {

constexpr size_t kMarkerSize = 12;
// The window moves by whole lines: some processors copy ten times more slowly to a place that is a few bytes off.
constexpr size_t kCacheLine = 64;

using Bytes = uint8_t __attribute__((vector_size(16)));

// Differences between bytes, which both long markers share, and which the magic has in either byte order.
auto MayStartMarker(const char* at) {
  const auto load = [&](size_t offset) {
    Bytes bytes;
    std::memcpy(&bytes, at + offset, sizeof(bytes));
    return bytes;
  };
  const Bytes second = load(1);
  const Bytes third = load(2);
  const Bytes fourth = load(3);
  const Bytes fifth = load(4);
  constexpr uint8_t kLetters = 'F' ^ 'S';
  return (((second ^ third) == kLetters) & ((load(0) ^ fourth) == 'P')) |
         ((fifth - fourth == 0x6d) & (fourth - second == 2));
}

// The first position in [at, last) where a marker may start, or `last`. Reads a little past `last`.
size_t FindCandidate(const char* bytes, size_t at, size_t last) {
  for (; at < last; at += 2 * sizeof(Bytes)) {
    const auto low = MayStartMarker(bytes + at);
    const auto high = MayStartMarker(bytes + at + sizeof(Bytes));
    const auto any = std::bit_cast<std::array<uint64_t, 2>>(low | high);
    if ((any[0] | any[1]) == 0) continue;
    const auto flags = std::bit_cast<std::array<char, 2 * sizeof(Bytes)>>(std::array{low, high});
    return std::min(at + std::string_view(flags.data(), flags.size()).find_first_not_of('\0'), last);
  }
  return last;
}

}  // namespace

std::string_view Search::Need(size_t size) {
  while (read_ != nullptr && window_.size() - at_ < size) {
    if (!(*read_)(window_)) read_ = nullptr;
  }
  return window_.view().substr(at_);
}

void Search::Scan(const Reader& read) {
  read_ = &read;
  while (Need(kMarkerSize).size() >= 4) {
    const size_t last = window_.size() - (read_ != nullptr ? kMarkerSize - 1 : 3);
    at_ = FindCandidate(window_.view().data(), at_, last);
    if (at_ < last) Examine();
    const size_t done = (stream_start_ ? *stream_start_ - start_ : at_) / kCacheLine * kCacheLine;
    if (done <= window_.size() / 2) continue;  // Or dense decoys would each move the window.
    window_.DropFront(done);
    start_ += done;
    at_ -= done;
  }
  const uint64_t end = start_ + window_.size();
  if (const std::optional<uint64_t> offset = std::exchange(stream_start_, std::nullopt)) {
    window_.DropFront(*offset - start_);
    stream_ = {Recording::Container::kStream, *offset, std::exchange(window_, {})};
  }
  window_.Truncate(0);
  start_ = end;
  at_ = 0;
}

void Search::Examine() {
  const std::string_view bytes = window_.view().substr(at_);
  if (bytes.starts_with(kSnapshotMarker)) return Consider(Recording::Container::kSnapshot, MeasureSnapshot());
  if (bytes.starts_with(kRingMarker)) return Consider(Recording::Container::kRing, MeasureRing());
  if (StartsWithStreamMagic(bytes) && !stream_start_ && !stream_ && !whole_ && !broken_) {
    const auto read = ReadPreamble(Need(Preamble::kLongestHeader));
    if (std::holds_alternative<Preamble>(read)) stream_start_ = start_ + at_;
  }
  ++at_;
}

std::variant<uint64_t, std::string> Search::MeasureSnapshot() {
  const auto read = ReadSnapshotLayout(Need(SnapshotLayout::kLongest));
  if (const auto* const layout = std::get_if<SnapshotLayout>(&read)) return layout->size;
  return std::get<std::string>(read);
}

std::variant<uint64_t, std::string> Search::MeasureRing() {
  const auto read = ReadPreamble(Need(kMarkerSize + Preamble::kLongestHeader).substr(kMarkerSize));
  const auto* const preamble = std::get_if<Preamble>(&read);
  if (preamble == nullptr) return std::get<std::string>(read);
  const size_t total_at = kMarkerSize + preamble->size();
  ByteReader reader(Need(total_at + preamble->word), preamble->order);
  reader.Take(total_at);
  const uint64_t total = reader.Unsigned(preamble->word);
  if (!reader.ok()) return "it is cut short within its table";
  if (total > kLargestBuffer) return "its size passes the limit of 1 GiB";
  return total_at + preamble->word + total + kEndMarker.size();
}

void Search::Consider(Recording::Container container, const std::variant<uint64_t, std::string>& measured) {
  const uint64_t offset = start_ + at_;
  const std::string_view name = container == Recording::Container::kRing ? "ring" : "snapshot";
  if (const auto* const reason = std::get_if<std::string>(&measured)) {
    if (refusal_.empty()) refusal_ = fmt::format("a {}'s marker is at byte {}, but {}", name, offset, *reason);
    at_ += kMarkerSize;
    if (StartsWithStreamMagic(Need(4))) ++at_;  // The ring's own, and no stream's.
    return;
  }
  const uint64_t size = std::get<uint64_t>(measured);
  const std::string_view bytes = Need(size).substr(0, size);
  const bool is_whole = bytes.size() == size && bytes.ends_with(kEndMarker);
  if (std::optional<Recording>& kept = is_whole ? whole_ : broken_; !kept) {
    kept = {container, offset};
    kept->bytes.Append(bytes);
    stream_start_.reset();
  } else if (is_whole) {
    others_.Add(Code::kMultipleDocuments, {offset},
                [&] { return fmt::format("a {} of {}, which was not read", name, FormatBytes(size)); });
  }
  at_ += is_whole ? size : kMarkerSize;
}

std::optional<Recording> Search::Take(Findings& findings) {
  findings.Take(others_);
  return std::move(whole_ ? whole_ : broken_ ? broken_ : stream_);
}

}  // namespace assay::recorder
