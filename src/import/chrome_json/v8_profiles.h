#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "import/chrome_json/event.h"
#include "import/chrome_json/frame_graph.h"
#include "model/builders/trace_builder.h"

namespace assay::chrome_json {

// All or a part of one of V8's CPU profiles.
struct V8Piece {
  struct Node {
    Identifier id;
    FrameId frame;
    uint64_t origin = 0;
    int64_t hits = 0;
  };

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

// Microseconds as nanoseconds, or kUnknownTime.
int64_t ReadV8Time(const JsonValue& value);
// Takes what a member of a call frame says, if anything. `first_line` is the number of a script's first line.
void ReadV8FrameMember(std::string_view key, const JsonValue& value, int first_line, Frame& frame,
                       TraceBuilder& builder);
FrameId InternV8Frame(Frame frame, TraceBuilder& builder);
// Returns false for a node that has no id.
bool ReadV8Node(const JsonValue& node, uint64_t origin, V8Piece& piece, TraceBuilder& builder);

// The stacks of one profile.
FrameGraph ResolveV8Nodes(std::span<const V8Piece> pieces, TraceBuilder& builder);
// Adds a copy of `model` for each sample of a piece, and moves `now` on. Returns how many of them have no time.
size_t AddV8Samples(const V8Piece& piece, Sample model, FrameGraph& frames, int64_t& now, Trace& trace);

// The profiles in a trace: a "Profile" event and its "ProfileChunk" events, or one "CpuProfile" event with everything.
class V8Profiles {
 public:
  explicit V8Profiles(TraceBuilder& builder) : builder_(builder) {}

  // Returns false if the event is no part of a profile.
  bool Add(const Event& event);
  void Finish();

 private:
  using Piece = V8Piece;

  void ReadData(const JsonValue& data, Piece& piece);
  void AddProfile(std::span<const Piece> pieces);

  TraceBuilder& builder_;
  std::vector<std::vector<Piece>> pieces_by_id_;
  absl::flat_hash_map<std::pair<Identifier, Identifier>, size_t> index_;
};

}  // namespace assay::chrome_json
