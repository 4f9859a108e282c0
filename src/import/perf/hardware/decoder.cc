#include "import/perf/hardware/decoder.h"

#include <fmt/core.h>

#include "base/units.h"

namespace assay::perf {

int32_t Ring::ThreadOf(const AuxPiece& piece, std::optional<int64_t> ts, const TracedMachine& machine) const {
  if (stream.tid) return *stream.tid;
  if (const auto cpu = ts ? machine.running.find(stream.cpu) : machine.running.end(); cpu != machine.running.end()) {
    if (const int32_t* const tid = cpu->second.At(*ts)) return *tid;
  }
  // Not every driver repeats ITRACE_START, but all end a range when a traced thread leaves the CPU.
  const bool has_own_start = piece.start != nullptr && piece.start->stamp.turn == piece.first_turn;
  if (!has_own_start && piece.range != nullptr && piece.range->stamp.tid > 0 && !input.is_snapshot)
    return piece.range->stamp.tid;
  return piece.start != nullptr ? piece.start->stamp.tid : kNoTask;
}

void Ring::Discard(const AuxPiece& piece, uint64_t bytes, std::string_view why) {
  if (bytes == 0) return;
  if (input.is_overwritten) return ledger.Skip("hardware trace at the edges of snapshots", {0, bytes});
  ledger.bytes.damaged += bytes;
  Complain(Code::kBadAuxData, piece, fmt::format("{} ({})", why, Counted(bytes, "byte")));
}

void Ring::NoteOverflow(const AuxPiece& piece) {
  constexpr std::string_view kReason = "the processor's trace buffer overflowed";
  Complain(Code::kAuxLoss, piece, kReason);
  ledger.losses.push_back({.until = KnownTime(RoughTime(piece)),
                           .cpu = stream.cpu,
                           .reason = std::string(kReason),
                           .code = Code::kAuxLoss});
}

void Ring::SkipAll(std::string_view why) {
  for (const AuxPiece& piece : input.pieces) ledger.Skip(stream.type + " hardware trace", {0, piece.bytes.size});
  stream.limit = why;
}

void Ring::Complain(Code code, const AuxPiece& piece, std::string_view detail) {
  ledger.findings.Add(code, {.offset = piece.bytes.offset, .ts = KnownTime(RoughTime(piece))},
                      [&] { return fmt::format("{}: {}", Describe(), detail); });
}

std::string Ring::Describe() const {
  if (stream.cpu) return fmt::format("CPU {}", stream.cpu.index);
  return stream.tid ? fmt::format("thread {}", *stream.tid) : "an unknown ring";
}

void ForEachStretch(std::span<const AuxPiece> pieces, bool within_ranges,
                    const std::function<void(std::span<const AuxPiece>, std::string_view)>& visit) {
  while (!pieces.empty()) {
    size_t count = 0;
    uint64_t size = 0;
    do {
      size += pieces[count++].bytes.size;
    } while (count < pieces.size() && !pieces[count].is_fresh &&
             (!within_ranges || pieces[count].range == pieces[0].range));

    Column<char> bytes(size);
    char* free = bytes.begin();
    for (const AuxPiece& piece : pieces.first(count)) {
      piece.bytes.file->ReadAt(piece.bytes.offset, {free, piece.bytes.size});
      free += piece.bytes.size;
    }
    if (size > 0) visit(pieces.first(count), {bytes.begin(), size});
    pieces = pieces.subspan(count);
  }
}

}  // namespace assay::perf
