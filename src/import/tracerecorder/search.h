#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "import/tracerecorder/containers.h"

namespace assay::recorder {

// Looks for a recording in a dump of memory, at every offset, in one pass and in little space.
class Search {
 public:
  // Appends the next piece of the dump. False at its end.
  using Reader = std::function<bool(PaddedText& bytes)>;

  // Each call takes one range of addresses. Offsets go on counting.
  void Scan(const Reader& read);

  uint64_t bytes() const { return start_; }
  // Why the first marker starts no recording, and where it is. Empty if there was none.
  const std::string& refusal() const { return refusal_; }
  // The first that is whole, or else the first that lacks its end, or else a stream. Reports the other whole ones.
  std::optional<Recording> Take(Findings& findings);

 private:
  // The window from `at_` on, with at least `size` bytes if the range has them.
  std::string_view Need(size_t size);
  void Examine();
  // The size of what starts here, or why nothing does.
  std::variant<uint64_t, std::string> MeasureSnapshot();
  std::variant<uint64_t, std::string> MeasureRing();
  void Consider(Recording::Container container, const std::variant<uint64_t, std::string>& measured);

  const Reader* read_ = nullptr;
  PaddedText window_;
  uint64_t start_ = 0;  // Of the window.
  size_t at_ = 0;
  std::optional<uint64_t> stream_start_;  // A stream runs to the end, so the window keeps all from here.
  std::optional<Recording> whole_;
  std::optional<Recording> broken_;
  std::optional<Recording> stream_;
  Findings others_;
  std::string refusal_;
};

}  // namespace assay::recorder
