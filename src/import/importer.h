#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "assay/error.h"
#include "assay/options.h"
#include "base/cpu.h"
#include "base/input.h"
#include "base/workers.h"
#include "model/trace.h"

namespace assay {

struct ImportJob {
  Input& input;
  const Workers& workers;
  const LoadOptions& options;
  SimdLevel simd = BestSimdLevel();
};

struct Format {
  std::string_view name;
  std::string_view description;
  // Judges by the first kHeadBytes, or by all of a shorter input. The last format takes whatever is left.
  bool (*detect)(std::string_view head);
  // Reads to the end of the input. Gives nothing if the input turns out to be something else.
  std::optional<Trace> (*import)(const ImportJob& job);
};

inline constexpr size_t kHeadBytes = size_t{64} << 10;

// Gives a format that is read in order all of its input, while another worker reads or decompresses ahead.
void ForEachChunk(const ImportJob& job, const std::function<void(const Chunk& chunk)>& visit);

class UnknownFormat : public Error {
 public:
  using Error::Error;
};

// The input is read along with another file, and cannot be read alone.
class PartOfAnother : public Error {
 public:
  PartOfAnother(const std::string& message, const std::string& whole) : Error(message), whole_(whole) {}
  const char* whole() const { return whole_.what(); }

 private:
  Error whole_;  // As a string that can be copied without throwing.
};

inline constexpr std::string_view kEmptyFormat = "empty";

// Throws UnknownFormat, with the list of formats, if the input is in none of them.
Trace Import(const ImportJob& job);

}  // namespace assay
