#include "import/tracerecorder/preamble.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/tracerecorder/markers.h"

namespace assay::recorder {
namespace {

constexpr uint16_t kOldestFormat = 10;
constexpr uint16_t kNewestFormat = 14;
constexpr uint64_t kMostEntries = 65536;
constexpr uint64_t kLongestName = 256;
constexpr uint64_t kMostStates = 16;

Preamble::Timer ReadTimer(ByteReader& reader, const Preamble& preamble) {
  Preamble::Timer timer;
  timer.type = reader.U32();
  if (preamble.version >= 13) timer.period = reader.U32();
  timer.frequency = reader.Unsigned(preamble.word);
  if (preamble.version < 13) timer.period = reader.U32();
  timer.wraps = reader.U32();
  const uint32_t os_tick_hz = reader.U32();
  timer.latest = reader.U32();
  timer.os_ticks = reader.U32();
  // Recording may start before the kernel has set up its tick timer.
  if ((timer.type == 3 || timer.type == 4) && timer.period <= 1 && os_tick_hz > 0)
    timer.period = static_cast<uint32_t>(timer.frequency / os_tick_hz);
  return timer;
}

std::string DescribePlatform(uint16_t id) {
  return id == 0xeaae ? "ThreadX" : id == 0x1ff1 ? "bare metal" : fmt::format("platform {:#06x}", id);
}

}  // namespace

Preamble::Entry Preamble::EntryAt(std::string_view bytes, size_t index) const {
  ByteReader reader(bytes.substr(entries_at + index * EntrySize()), order);
  return {reader.Unsigned(word),
          {reader.Take(states, word).data(), static_cast<uint8_t>(states), word, order},
          reader.U32(),
          reader.TakePaddedText(name_size)};
}

std::variant<Preamble, std::string> ReadPreamble(std::string_view bytes) {
  constexpr const char* kCut = "it is cut short within its header";
  if (!StartsWithStreamMagic(bytes)) return bytes.size() < 4 ? kCut : "it has no header";
  Preamble preamble;
  preamble.order = bytes.front() == 'P' ? std::endian::big : std::endian::little;
  ByteReader reader(bytes.substr(4), preamble.order);
  preamble.version = reader.U16();
  const uint16_t platform = reader.U16();
  if (!reader.ok()) return kCut;
  if (preamble.version < kOldestFormat || preamble.version > kNewestFormat) {
    return fmt::format("it is in format {}, and Assay reads {} to {}, from recorder 4.6 on", preamble.version,
                       kOldestFormat, kNewestFormat);
  }
  if (platform != 0x1aa1 && platform != 0x9aa9)
    return fmt::format("it is from {}, and Assay reads FreeRTOS and Zephyr", DescribePlatform(platform));
  preamble.platform = platform == 0x1aa1 ? &FreeRtos() : &Zephyr();

  const uint32_t options = reader.U32();
  const uint32_t cores = reader.U32();
  preamble.word = preamble.version >= 13 && (options & 8) != 0 ? 8 : 4;
  preamble.cores = std::max<size_t>(cores & 0xff, 1);
  preamble.has_stream_per_core = preamble.version >= 14 && preamble.cores > 1 && (cores >> 8 & 3) == 2;
  reader.Take(16);
  preamble.timer = ReadTimer(reader, preamble);
  preamble.entries = reader.Unsigned(preamble.word);
  preamble.name_size = reader.Unsigned(preamble.word);
  preamble.states = reader.Unsigned(preamble.word);
  preamble.entries_at = bytes.size() - reader.rest().size();
  if (!reader.ok()) return kCut;
  if (preamble.timer.type < 1 || preamble.timer.type > 6)
    return fmt::format("its timer is of the unknown type {}", preamble.timer.type);
  if (preamble.cores > Preamble::kMostCores || preamble.entries > kMostEntries || preamble.name_size > kLongestName ||
      preamble.states > kMostStates)
    return "its header has more cores or a larger table than a recorder writes";
  return preamble;
}

}  // namespace assay::recorder
