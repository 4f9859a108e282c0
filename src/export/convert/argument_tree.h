#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/trace.h"

namespace assay::convert {

// Nests flattened arguments again, one set at a time: "a.b[0]" becomes {"a": {"b": [...]}}. If the keys of a set make
// no tree, as "a" and "a.b" do not, each stays whole, as a member of the root. Either way they flatten as before.
class ArgumentTree final : public ArgSink {
 public:
  // No node lies deeper, so a writer may recurse.
  static constexpr size_t kMostLevels = 48;

  enum class Kind : uint8_t { kEmpty, kObject, kArray, kNull, kBool, kNumber, kText };

  // An empty node fills a gap in an array, where the source had an empty array or object.
  struct Node {
    std::string_view name;  // In an object.
    Kind kind = Kind::kEmpty;
    Number number{};
    std::string_view text;
    uint32_t children = 0;
    uint32_t first_child = 0;
    uint32_t last_child = 0;
    uint32_t next = 0;
  };

  // These give the root, an object, which lasts until the next call. Keys lose a leading "args." or "debug.".
  const Node& Read(const Trace& trace, ArgSetId set);
  // The same, with the step's name as "step".
  const Node& Read(const Trace& trace, const SliceStep& step);
  // Of what was added since the last root.
  const Node& Build();

  template <class Visitor>
  void ForEachChild(const Node& parent, const Visitor& visit) const {
    for (uint32_t child = parent.first_child; child != 0; child = nodes_[child].next) visit(nodes_[child]);
  }

  void AddNull(std::string_view key) override { Add(key, Kind::kNull, {}, {}); }
  void AddBool(std::string_view key, bool value) override { Add(key, Kind::kBool, {.bits = value ? 1U : 0U}, {}); }
  void AddNumber(std::string_view key, Number value) override { Add(key, Kind::kNumber, value, {}); }
  void AddText(std::string_view key, std::string_view text) override { Add(key, Kind::kText, {}, text); }

 private:
  // Its key and then its text are in `incoming_`.
  struct Entry {
    size_t key_size;
    size_t text_size;
    Kind kind;
    Number number;
  };

  void Add(std::string_view key, Kind kind, Number number, std::string_view text);
  bool PlaceAll(bool nests);
  // These give 0 if the node cannot be.
  uint32_t Descend(std::string_view key);
  uint32_t Member(uint32_t parent, std::string_view name);
  uint32_t Element(uint32_t parent, size_t index);
  bool Become(uint32_t node, Kind container);
  uint32_t Append(uint32_t parent, std::string_view name);

  std::vector<Entry> entries_;
  std::string incoming_;
  std::string text_;  // What the nodes refer to.
  std::vector<Node> nodes_;
  size_t spare_gaps_ = 0;
  // The children of large parents, by name or by index.
  absl::flat_hash_map<std::pair<uint32_t, std::string_view>, uint32_t> members_;
  absl::flat_hash_map<std::pair<uint32_t, size_t>, uint32_t> elements_;
};

}  // namespace assay::convert
