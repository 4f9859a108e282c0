#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>

#include "base/schemas/perfetto.h"
#include "export/convert/argument_tree.h"
#include "export/convert/job.h"

namespace assay::convert {

using Message = protozero::pbf_writer;

inline void AddText(Message& message, uint32_t field, std::string_view text) {
  message.add_string(field, text.empty() ? "" : text.data(), text.size());
}

// Writes a piece as one sequence of packets, with interned data of its own.
class PacketSequence {
 public:
  PacketSequence(Piece& piece, int64_t time_shift) : out_(piece.bytes), id_(piece.number + 1), shift_(time_shift) {}

  // A packet with a message in `field`, which `fill` writes. It carries whatever was interned since the last.
  template <class Filler>
  void Add(std::optional<int64_t> ts, uint32_t field, const Filler& fill) {
    Message packet(out_, perfetto::kTracePacketField);
    if (ts) packet.add_uint64(perfetto::trace_packet::kTimestamp, Shifted(*ts));
    {
      Message payload(packet, field);
      fill(payload);
    }
    Finish(packet);
  }

  uint64_t Shifted(int64_t ts) const { return static_cast<uint64_t>(ts) + shift_; }

  // The id of `text` in the table `field` of InternedData.
  uint64_t Intern(uint32_t field, std::string_view text);
  // For the tables whose entries are more than a text.
  Message interned() { return Message(interned_); }

  // A DebugAnnotation in `field` for each child of `parent`.
  void AddAnnotations(Message& message, uint32_t field, const ArgumentTree& tree, const ArgumentTree::Node& parent);

 private:
  void Finish(Message& packet);

  Message out_;
  uint64_t id_;
  int64_t shift_;
  bool is_first_ = true;
  std::string interned_;
  Arena texts_;
  absl::flat_hash_map<std::pair<uint32_t, std::string_view>, uint64_t> ids_;
};

}  // namespace assay::convert
