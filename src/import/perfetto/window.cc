#include "import/perfetto/window.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "assay/error.h"
#include "base/stream.h"
#include "base/units.h"

namespace assay::perfetto {
namespace {

constexpr size_t kMostDecompressed = size_t{1} << 30;

class Opener {
 public:
  explicit Opener(Window& window) : window_(window) {}

  // A nested packet came out of another, and nothing more is taken out of it.
  // NOLINTBEGIN(misc-no-recursion)
  void Add(std::string_view bytes, const Framed& frame, bool is_nested) {
    if (frame.kind != Framed::Kind::kPacket) return AddDamage(frame);
    Packet& packet = window_.packets.emplace_back();
    ReadOuterFields(bytes.substr(frame.header_size, frame.size - frame.header_size), packet);
    if (packet.Is(Packet::kIsSplit) && !packet.Is(Packet::kIsMalformed))
      ReadOuterFields(window_.rewritten.emplace_back(Joined(std::exchange(packet, {}))), packet);
    packet.header_size = frame.header_size;
    packet.framed_size = frame.size;
    packet.place = static_cast<uint32_t>(window_.size);
    const bool is_compressed =
        packet.kind == trace_packet::kCompressedPackets || packet.kind == trace_packet::kZstdCompressedPackets;
    if (!is_compressed && !packet.Is(Packet::kIsMalformed)) [[likely]] {
      window_.size += frame.size;
      return Deal(packet);
    }
    const Packet outer = packet;
    window_.packets.pop_back();
    if (!outer.Is(Packet::kIsMalformed) && !is_nested) return Decompress(outer);
    // If its length is what went wrong, it has swallowed packets.
    Framer framer(true);
    const uint32_t damaged = is_nested ? frame.size : 1 + framer.Next(bytes.substr(1, frame.size - 1), true).size;
    AddDamage({Framed::Kind::kDamage, 0, damaged});
    AddAll(bytes.substr(damaged, frame.size - damaged), framer);
  }

 private:
  void Deal(const Packet& packet) {
    const auto index = static_cast<uint32_t>(window_.packets.size() - 1);
    if (IsGlobal(packet.kind) && !packet.Is(Packet::kIsForeign)) window_.global_packets.push_back(index);
    if (share_ == nullptr || share_->sequence != packet.sequence) {
      const auto [entry, added] = shares_.try_emplace(packet.sequence, window_.shares.size());
      if (added) window_.shares.push_back({packet.sequence});
      share_ = &window_.shares[entry->second];
    }
    share_->packets.push_back(index);
  }

  void CountDamage(uint64_t size) {
    window_.ledger.bytes.damaged += size;
    window_.size += size;
  }

  void AddDamage(const Framed& frame) {
    if (frame.kind != Framed::Kind::kMoreDamage) {
      const bool is_cut = frame.kind == Framed::Kind::kCut;
      ++window_.ledger.records.read;
      ++window_.ledger.records.rejected;
      window_.ledger.findings.Add(is_cut ? Code::kTruncated : Code::kMalformed, {.offset = window_.size}, [&] {
        return is_cut ? fmt::format("it ends {} into this packet", Counted(frame.size, "byte"))
                      : "this is no whole packet";
      });
    }
    CountDamage(frame.size);
  }

  void AddAll(std::string_view bytes, Framer& framer) {
    while (!bytes.empty()) {
      Framed frame = framer.Next(bytes, true);
      if (frame.kind == Framed::Kind::kCut) frame.kind = Framed::Kind::kDamage;  // The file goes on.
      Add(bytes, frame, true);
      bytes.remove_prefix(frame.size);
    }
  }

  void Decompress(const Packet& outer) {
    const std::unique_ptr<Stream> stream = outer.kind == trace_packet::kCompressedPackets
                                               ? Unzlib(StreamOf(outer.payload()))
                                               : Unzstd(StreamOf(outer.payload()));
    std::string& bytes = window_.rewritten.emplace_back();
    size_t filled = 0;
    while (filled == bytes.size()) {
      if (window_.size + filled >= kMostDecompressed)
        throw Error(
            fmt::format("a megabyte of compressed packets expands to over {} GiB, the limit", kMostDecompressed >> 30));
      bytes.resize(std::min(2 * filled + 8 * size_t{outer.payload_size} + 1, kMostDecompressed - window_.size));
      filled += stream->Read(std::span(bytes).subspan(filled));
    }
    bytes.resize(filled);
    const size_t wrapping = outer.framed_size - outer.payload_size;
    window_.ledger.bytes.decoded += wrapping;
    window_.size += wrapping;
    if (const std::optional<StreamFault> fault = stream->fault()) {
      window_.ledger.findings.Add(Code::kCorruptCompression, {.offset = window_.size},
                                  [&] { return "in a compressed packet, " + fault->message; });
    }
    Framer framer;
    AddAll(bytes, framer);
  }

  // NOLINTEND(misc-no-recursion)

  Window& window_;
  absl::flat_hash_map<uint32_t, size_t> shares_;
  Window::Share* share_ = nullptr;
};

}  // namespace

bool IsGlobal(uint32_t kind) {
  using namespace trace_packet;
  switch (kind) {
    case kTrackDescriptor:
    case kProcessDescriptor:
    case kThreadDescriptor:
    case kProcessTree:
    case kClockSnapshot:
    case kSystemInfo:
    case kModuleSymbols:
    case kFtraceStats:
    case kTraceStats: return true;
    default: return false;
  }
}

void Window::Open() {
  rewritten.clear();
  packets.clear();
  global_packets.clear();
  shares.clear();
  size = 0;
  Opener opener(*this);
  std::string_view rest = bytes.view();
  for (const Framed& frame : frames) {
    opener.Add(rest, frame, false);
    rest.remove_prefix(frame.size);
  }
  std::ranges::stable_sort(shares, std::greater(), [](const Share& share) { return share.packets.size(); });
}

}  // namespace assay::perfetto
