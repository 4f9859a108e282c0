#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "import/chrome_json/event.h"
#include "model/builders/trace_builder.h"

namespace assay::chrome_json {

// V8's CPU profiles: a "Profile" event and its "ProfileChunk" events, or one "CpuProfile" event with everything.
class V8Profiles {
 public:
  explicit V8Profiles(TraceBuilder& builder) : builder_(builder) {}

  // Returns false if the event is no part of a profile.
  bool Add(const Event& event);
  void Finish();

 private:
  struct Node {
    Identifier id;
    FrameId frame;
  };

  struct Piece {
    int64_t ts = 0;
    uint64_t origin = 0;
    Identifier pid;
    Identifier tid;
    std::optional<int64_t> start_time;  // Only in the piece that starts a profile.
    std::vector<Node> nodes;
    std::vector<std::pair<Identifier, Identifier>> parents;  // Child, then parent.
    std::vector<Identifier> samples;
    std::vector<int64_t> deltas;  // kUnknownTime for one that is not a number.
  };

  void ReadData(const JsonValue& data, Piece& piece);
  void ReadNode(const JsonValue& node, Piece& piece);
  void AddProfile(std::span<const Piece> pieces);

  TraceBuilder& builder_;
  std::vector<std::vector<Piece>> pieces_by_id_;
  absl::flat_hash_map<std::pair<Identifier, Identifier>, size_t> index_;
};

}  // namespace assay::chrome_json
