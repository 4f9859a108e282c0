#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/perf/events.h"
#include "import/perf/record_reader.h"
#include "import/perf/simpleperf_symbols.h"
#include "import/perf/tracepoints.h"
#include "model/trace.h"

namespace assay::perf {

// What a recording says about itself and its machine. A file has these at its end, and a pipe as records.
class Features {
 public:
  static constexpr uint64_t kFolder = 24;
  static std::string NameOf(uint64_t number);

  explicit Features(std::endian order) : order_(order) {}

  // Names go to `events`, which must be known by now.
  Outcome Read(uint64_t number, std::string_view bytes, Events& events);
  // The body of one BUILD_ID record.
  bool ReadBuildId(uint16_t misc, std::string_view body);

  // In hexadecimal. Empty if the recording has none for the path, or two that differ.
  std::string_view BuildIdOf(const std::string& path) const;

  const std::map<std::string, std::string>& build_ids() const { return build_ids_; }

  std::string producer;
  std::string host;
  std::string release;
  std::string architecture;
  std::string cpu_id;
  std::optional<int64_t> clock_offset_ns;
  std::optional<int32_t> clock_id;   // As clock_gettime takes it.
  uint64_t dropped_by_recorder = 0;  // simpleperf has a buffer of its own, and writes no LOST record for it.
  std::vector<MetadataEntry> metadata;
  Tracepoints tracepoints;
  EmbeddedSymbols embedded_symbols;
  std::string embedded_kallsyms;

 private:
  void ReadText(std::string_view key, ByteReader& reader, std::string* copy = nullptr);
  bool ReadBuildIds(ByteReader& reader);
  void ReadCommandLine(ByteReader& reader);
  void ReadClock(ByteReader& reader);
  void ReadSimpleperfFacts(ByteReader& reader, Events& events);

  std::endian order_;
  std::map<std::string, std::string> build_ids_;
};

inline constexpr std::string_view kKernelName = "[kernel.kallsyms]";

// Whether a path that the kernel mapped is one of its modules.
bool IsModulePath(std::string_view path);

}  // namespace assay::perf
