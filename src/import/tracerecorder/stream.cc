#include <fmt/core.h>

#include <array>
#include <utility>

#include "import/tracerecorder/containers.h"
#include "import/tracerecorder/core_files.h"
#include "import/tracerecorder/markers.h"
#include "import/tracerecorder/stream_player.h"

namespace assay::recorder {
namespace {

// Appends the other cores' files, which count as if they followed the input. Returns where each file ends.
std::vector<size_t> AddCoreFiles(const Preamble& preamble, const ImportJob& job, PaddedText& bytes, Ledger& ledger) {
  std::vector<size_t> ends = {bytes.size()};
  if (!preamble.has_stream_per_core || bytes.size() < preamble.size() + EventHeader::kSize) return ends;
  const size_t own_core = EventHeader(bytes.view().data() + preamble.size(), preamble).core;
  for (size_t core = 0; core < preamble.cores; ++core) {
    if (core == own_core) continue;
    const std::optional<std::string> path = FindCoreFile(job.input.path(), own_core, core);
    if (!path) {
      ledger.findings.Add(Code::kTruncated, {}, [&] {
        return fmt::format("each core has a file, and that of core {} is not beside this one, named with {} for {}",
                           core, core, own_core);
      });
      continue;
    }
    Input input(*path);
    ReadWhole(input, job.workers, kLargestStream, "a stream", bytes);
    if (const std::optional<StreamFault> fault = input.fault()) {
      ledger.findings.Add(fault->cut ? Code::kTruncated : Code::kCorruptCompression, {},
                          [&] { return fmt::format("{}: {}", *path, fault->message); });
    }
    ledger.bytes.total += bytes.size() - ends.back();
    ends.push_back(bytes.size());
  }
  return ends;
}

// One core's events need no sorting.
void PlayWhileFraming(Framer& framer, size_t size, StreamPlayer& player, const ImportJob& job) {
  const size_t rows = job.options.chunk_bytes / EventHeader::kSize + 1;
  std::array<Frames, 4> slots;
  const auto frame = [&](size_t slot) {
    if (framer.is_done()) return false;
    framer.Read(rows);
    framer.MoveTo(slots.at(slot));
    return true;
  };
  framer.Start(0, size);
  job.workers.Pipeline(slots.size(), {frame, [](size_t /*slot*/, size_t /*worker*/) {},
                                      [&](size_t slot) { player.Play(slots.at(slot)); }});
}

}  // namespace

void ImportStream(Recording recording, const ImportJob& job, TraceBuilder& builder) {
  Ledger& ledger = builder.trace().ledger;
  const auto preamble = std::get<Preamble>(ReadPreamble(recording.bytes.view()));
  const std::vector<size_t> ends = AddCoreFiles(preamble, job, recording.bytes, ledger);
  Framer framer(recording.bytes.view(), preamble);
  StreamPlayer player(recording.bytes.view(), {{0, recording.offset}}, preamble, job.options, builder);
  if (preamble.cores == 1) {
    PlayWhileFraming(framer, recording.bytes.size(), player, job);
  } else {
    size_t start = 0;
    for (const size_t end : ends) {
      framer.Start(std::exchange(start, end), end);
      framer.Read();
    }
    Frames frames;
    framer.MoveTo(frames);
    player.Play(frames);
  }
  player.Finish("stream");
}

}  // namespace assay::recorder
