#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "import/profiles/perf_script_lines.h"
#include "import/profiles/text_cache.h"
#include "import/text/lines.h"
#include "model/builders/trace_builder.h"

namespace assay::profiles {

// Gathers the frames of one sample at a time, from the leaf, and names them as those of perf.data are named.
class ScriptStack {
 public:
  explicit ScriptStack(TraceBuilder& builder) : builder_(builder) {}

  // Returns whether the frame says what file it is in, or that it is inlined.
  bool Add(const AddressedText& frame, const TextLine& line);
  // In place of a frame that cannot be read.
  void AddGap();
  // These two are about the last frame.
  void SetSource(const SourceLine& source);
  void DropLast() { frames_.pop_back(); }

  bool empty() const { return frames_.empty(); }
  // Starts the next stack.
  CallsiteId Finish();

 private:
  struct Symbol {
    FrameId frame;  // As a function that is not inlined.
    bool has_file = false;
    bool is_inlined = false;
  };

  struct Entry {
    uint64_t address = 0;
    Symbol symbol;
    uint32_t line = 0;
  };

  Symbol ReadSymbol(std::string_view text, const TextLine& line);
  FrameId InternAfter(const Entry& entry, const Entry* caller, CallsiteId callers);

  TraceBuilder& builder_;
  TextCache<Symbol> symbols_;
  std::vector<Entry> frames_;
};

}  // namespace assay::profiles
