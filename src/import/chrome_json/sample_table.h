#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "import/chrome_json/event.h"
#include "import/chrome_json/frame_graph.h"
#include "model/builders/trace_builder.h"

namespace assay::chrome_json {

// The top-level "samples" and "stackFrames", which come in either order. Each document numbers its own frames.
class SampleTable {
 public:
  explicit SampleTable(TraceBuilder& builder);

  void StartDocument(uint64_t offset);
  void AddFrame(const JsonValue& id, const JsonValue& frame, uint64_t origin);
  // Reports a sample that it cannot use, and returns false.
  bool AddSample(const Event& event, Findings& findings);

  // After all threads are known.
  void Finish();

 private:
  struct Pending {
    Sample sample;
    Identifier pid;
    Identifier tid;
    Identifier frame;
    StringId thread_name;
    uint64_t origin;
  };

  FrameGraph& FramesAt(uint64_t origin);

  TraceBuilder& builder_;
  std::map<uint64_t, FrameGraph> frames_by_document_;  // By the document's offset.
  std::deque<Pending> pending_;
};

}  // namespace assay::chrome_json
