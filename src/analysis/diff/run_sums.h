#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"
#include "assay/diff.h"
#include "base/child_index.h"

namespace assay::diff {

enum class Side : uint8_t { kBase, kHead };
using KeyId = uint32_t;

// What one run spent under one name or path.
struct Sums {
  Int128 self = 0;
  Int128 total = 0;
  double squares = 0;  // Of each slice's self time, as are the next two.
  double logs = 0;
  double squared_logs = 0;
  uint64_t count = 0;  // Slices or samples; 0 if a profile does not say of how many samples its sums are.
  std::optional<Code> loss;
  bool is_seen = false;
};

// What a run's sums count. Runs must agree in it.
struct Quantity {
  bool is_sampled = false;
  std::string event;
  std::string unit;

  bool IsComparableTo(const Quantity& other) const;
  std::string Describe() const;
};

struct Run {
  const Sums& operator[](KeyId key) const;

  std::string file;
  Quantity quantity;
  std::vector<Sums> sums;    // By key, as far as there were keys.
  std::optional<Code> loss;  // Of any thread, so that names may be missing altogether.
  std::vector<Caveat> caveats;
};

// The sums of any number of runs, under keys that all of them share. It holds nothing of their traces.
class RunSums {
 public:
  struct Key {
    KeyId parent = 0;
    uint32_t name = 0;
  };

  RunSums(DiffOptions options, DiffKey by);

  void Add(const Trace& trace, Side side);

  // The base runs first.
  const std::deque<Run>& runs() const { return runs_; }
  size_t base_runs() const { return base_runs_; }
  // Key 0 is the root, and has no sums. A parent precedes its children.
  const std::vector<Key>& keys() const { return keys_; }
  std::string_view NameOf(KeyId key) const { return names_[keys_[key].name]; }
  // Callers first, joined by ";".
  std::string PathOf(KeyId key) const;

 private:
  uint32_t Intern(std::string_view name);
  KeyId Child(KeyId parent, uint32_t name);
  Sums& SumsOf(KeyId key, Run& run) const;
  void AddSlices(const Selection& selection, Run& run);
  void AddSamples(const Selection& selection, Run& run);

  DiffOptions options_;
  bool by_path_;
  std::deque<Run> runs_;
  size_t base_runs_ = 0;
  std::deque<std::string> names_ = {""};
  absl::flat_hash_map<std::string_view, uint32_t> name_ids_;
  std::vector<Key> keys_ = {Key{}};
  ChildIndex children_;
};

}  // namespace assay::diff
