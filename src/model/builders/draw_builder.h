#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/trace.h"

namespace assay {

// What importers of graphics captures fill. One builder serves the draws and frames of one process.
class DrawBuilder {
 public:
  DrawBuilder(Trace& trace, ProcessId process) : trace_(trace), process_(process) {}

  Trace& trace() { return trace_; }
  // Repairs what is not UTF-8.
  StringId Intern(std::string_view text);

  ContextId AddContext(std::string_view api);
  // Gives it its frame.
  void Add(Draw draw);
  // `last_call` is the number of the call that ends it, and `calls` how many there have been in all.
  void EndFrame(ThreadId thread, int64_t ts, int64_t last_call = kUnknownTime, int64_t calls = kUnknownTime);
  // Each is kept once.
  void AddGap(Level level, std::string_view what, bool is_total = false);
  // Holds for all later draws.
  void NoteLoss() { follows_loss_ = true; }

 private:
  friend class StateTable;
  struct KnownState {
    StateId id;
    uint32_t changes = 0;  // From the empty state.
  };

  Trace& trace_;
  ProcessId process_;
  RenderFrame frame_;
  int64_t earlier_calls_ = 0;
  bool follows_loss_ = false;
  absl::flat_hash_map<Digest, KnownState> known_states_;
};

// A state that is still changing. Setting a field is cheap, and only what a commit sees is kept. It may be copied.
class StateTable {
 public:
  void Set(std::string_view key, std::string_view text);
  // The empty state removes the field.
  void Set(std::string_view key, StateId child);
  void Erase(std::string_view key);
  void Clear();

  // Valid until the next change.
  std::optional<std::string_view> Text(std::string_view key) const;

  // Takes time only for the fields that were set since the last commit. Equal states get one id.
  StateId Commit(DrawBuilder& builder);

 private:
  struct Entry {
    std::string key;
    std::string text;
    StateId child;
    bool has_text = false;
    bool is_dirty = false;
    StringId key_id;  // Once it is interned.
    Digest key_digest;
    Digest digest;  // As of the last commit. Zero if the field was absent.
  };

  Entry& EntryFor(std::string_view key);
  void Touch(Entry& entry);
  void Append(Entry& entry, Digest before, DrawBuilder& builder);

  std::vector<Entry> entries_;
  absl::flat_hash_map<std::string, uint32_t> index_;
  std::vector<uint32_t> dirty_;
  Digest digest_;
  DrawBuilder::KnownState committed_;
};

// The debug groups that are open.
class MarkerPath {
 public:
  void Push(std::string_view name);
  // Does nothing if none is open.
  void Pop();
  // Empty if none is open.
  StringId Get(DrawBuilder& builder);

 private:
  std::string path_;
  std::vector<size_t> lengths_;
  StringId interned_;
};

}  // namespace assay
