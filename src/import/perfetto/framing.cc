#include "import/perfetto/framing.h"

#include <algorithm>

namespace assay::perfetto {
namespace {

using ReadState = proto::FieldReader::State;
using FrameKind = Framed::Kind;

constexpr char kPacketTag = kTracePacketField << 3 | 2;
constexpr size_t kWindowBytes = size_t{1} << 20;
constexpr uint64_t kLargestPacket = uint64_t{256} << 20;  // Perfetto's writers have 28 bits for a length.
// A search passes over larger packets, which bounds how far it has to look ahead.
constexpr size_t kLargestFound = size_t{512} << 10;

struct Candidate {
  ReadState state = ReadState::kMalformed;
  size_t header_size = 0;
  size_t size = 0;  // With the header. As announced, if it is cut.
};

[[gnu::always_inline]] inline Candidate CandidateAt(std::string_view bytes) {
  if (bytes.front() != kPacketTag) return {};
  proto::FieldReader reader(bytes.substr(1));
  uint64_t size = 0;
  if (!reader.ReadVarint(size)) return {reader.state(), bytes.size(), bytes.size()};
  if (size > kLargestPacket) return {};
  const auto header_size = static_cast<size_t>(reader.position() - bytes.data());
  return {header_size + size > bytes.size() ? ReadState::kCut : ReadState::kGood, header_size, header_size + size};
}

ReadState CheckFields(std::string_view bytes, const Candidate& candidate, Packet& packet) {
  return ReadOuterFields(bytes.substr(candidate.header_size, candidate.size - candidate.header_size), packet);
}

// The size of a packet that is unlikely to be chance, or to be a message within another; or 0.
size_t ConvincingSize(std::string_view bytes) {
  const Candidate candidate = CandidateAt(bytes);
  if (candidate.state != ReadState::kGood || candidate.size > kLargestFound) return 0;
  // Outer fields are few, so their start tells most impostors at a fixed cost.
  constexpr int kMostFields = 32;
  proto::FieldReader reader(bytes.substr(candidate.header_size, candidate.size - candidate.header_size));
  int fields = 0;
  for (Field field; fields <= kMostFields && reader.Next(field);) ++fields;
  Packet packet;
  if (fields > kMostFields || CheckFields(bytes, candidate, packet) != ReadState::kGood) return 0;
  using namespace trace_packet;
  const bool needs_no_sequence = packet.kind == kCompressedPackets || packet.kind == kZstdCompressedPackets ||
                                 packet.kind == kTrackDescriptor ||
                                 (packet.kind == kFtraceEvents && packet.payload().starts_with('\x08'));
  const bool has_content = packet.kind != 0 || packet.Is(Packet::kHasState);
  return has_content && (packet.Is(Packet::kHasSequence) || packet.Is(Packet::kHasTimestamp) || needs_no_sequence)
             ? candidate.size
             : 0;
}

bool StartsPackets(std::string_view bytes) {
  const size_t size = ConvincingSize(bytes);
  if (size == 0 || size == bytes.size()) return size != 0;
  const std::string_view rest = bytes.substr(size);
  const Candidate next = CandidateAt(rest);
  Packet packet;
  return next.state != ReadState::kMalformed &&
         CheckFields(rest.substr(0, kLargestFound), next, packet) != ReadState::kMalformed;
}

}  // namespace

Framed Framer::Next(std::string_view bytes, bool is_last) {
  if (is_searching_) return Search(bytes, 0, is_last);
  const Candidate candidate = CandidateAt(bytes);
  const bool is_followed = candidate.state == ReadState::kGood && candidate.size < bytes.size();
  const Framed whole = {FrameKind::kPacket, static_cast<uint8_t>(candidate.header_size),
                        static_cast<uint32_t>(candidate.size)};
  if (is_followed && bytes[candidate.size] == kPacketTag) [[likely]]
    return whole;

  // Either this packet's length is wrong, or what follows it is.
  Packet packet;
  const ReadState fields =
      candidate.state == ReadState::kMalformed ? candidate.state : CheckFields(bytes, candidate, packet);
  if (!is_followed && !is_last && fields != ReadState::kMalformed) return {FrameKind::kNeedsMore};
  if (candidate.state == ReadState::kGood && fields == ReadState::kGood) return whole;
  Framed damage = Search(bytes, 1, is_last);
  if (is_last && damage.size == bytes.size() && candidate.state == ReadState::kCut) damage.kind = FrameKind::kCut;
  return damage;
}

Framed Framer::Search(std::string_view bytes, size_t from, bool is_last) {
  const size_t lookahead = is_last ? 0 : 2 * kLargestFound;
  if (!is_last && bytes.size() <= lookahead + from) return {FrameKind::kNeedsMore};
  const size_t limit = bytes.size() - lookahead;
  size_t at = bytes.find(kPacketTag, from);
  while (at < limit && !StartsPackets(bytes.substr(at))) at = bytes.find(kPacketTag, at + 1);
  const bool was_searching = std::exchange(is_searching_, at >= limit);
  return {was_searching ? FrameKind::kMoreDamage : FrameKind::kDamage, 0, static_cast<uint32_t>(std::min(at, limit))};
}

bool WindowReader::Next(PaddedText& bytes, std::vector<Framed>& frames) {
  frames.clear();
  bytes.Truncate(0);
  bytes.Append(rest_);
  size_t taken = 0;
  while (frames.empty() && !is_last_) {
    // A long packet is looked at again only when there is twice as much.
    is_last_ = !input_.Claim(std::max(kWindowBytes, bytes.size()), chunk_);
    input_.Fill(chunk_);
    bytes.Append(chunk_.text.view());
    while (taken < bytes.size()) {
      const Framed frame = framer_.Next(bytes.view().substr(taken), is_last_);
      if (frame.kind == FrameKind::kNeedsMore) break;
      frames.push_back(frame);
      taken += frame.size;
    }
  }
  rest_ = bytes.view().substr(taken);
  bytes.Truncate(taken);
  return !frames.empty();
}

bool StartsWithPackets(std::string_view head, bool is_whole) {
  // A file that starts well needs to show little, and one that starts with damage much more.
  constexpr size_t kEnoughAfterDamage = 8;
  Framer framer;
  size_t in_a_row = 0;
  bool is_damaged = false;
  while (!head.empty()) {
    const Framed frame = framer.Next(head, true);
    Packet packet;
    if (frame.kind != FrameKind::kPacket) {
      const Candidate first = CandidateAt(head);
      // The head may end within a packet, even the first, such as a large bundle.
      if (!is_damaged && !is_whole && first.state == ReadState::kCut && first.size > head.size() / 2 &&
          CheckFields(head, first, packet) != ReadState::kMalformed &&
          head.substr(0, 64).find_first_of("\x08\x10\x12\x1a") != std::string_view::npos)
        return true;
      is_damaged = true;
      in_a_row = 0;
    } else if (ConvincingSize(head) > 0) {
      if (++in_a_row >= (is_damaged ? kEnoughAfterDamage : 2)) return true;
    } else if (ReadOuterFields(head.substr(frame.header_size, frame.size - frame.header_size), packet) !=
               ReadState::kGood) {
      is_damaged = true;
      in_a_row = 0;
    } else if (!is_damaged && frame.size == head.size() && is_whole && packet.kind != 0 &&
               packet.kind != trace_packet::kFtraceEvents) {
      return true;
    }
    head.remove_prefix(frame.size);
    if (!is_damaged && in_a_row > 0 && (head.empty() || CandidateAt(head).state == ReadState::kCut)) return true;
  }
  return false;
}

}  // namespace assay::perfetto
