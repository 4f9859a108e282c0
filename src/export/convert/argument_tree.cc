#include "export/convert/argument_tree.h"

#include <algorithm>
#include <charconv>

namespace assay::convert {
namespace {

// Up to this many children are searched one by one.
constexpr uint32_t kFewChildren = 24;
// A key such as "row[4000000000]" must not become an array of that size.
constexpr size_t kMostGaps = 256;

// Takes "[12]" from the front of `key`, if it is spelled as flattening would spell it.
std::optional<size_t> TakeIndex(std::string_view& key) {
  size_t index = 0;
  const auto [end, error] = std::from_chars(key.begin() + 1, key.end(), index);
  const bool is_index = error == std::errc() && end != key.end() && *end == ']';
  if (!is_index || (key[1] == '0' && end != key.begin() + 2)) return std::nullopt;
  key = {end + 1, key.end()};
  return index;
}

std::string_view TakeName(std::string_view& key) {
  const std::string_view name(key.begin(), std::ranges::find_if(key, [](char c) { return c == '.' || c == '['; }));
  key.remove_prefix(name.size());
  return name;
}

}  // namespace

const ArgumentTree::Node& ArgumentTree::Read(const Trace& trace, ArgSetId set) {
  trace.arguments.Read(set, *this);
  return Build();
}

const ArgumentTree::Node& ArgumentTree::Read(const Trace& trace, const SliceStep& step) {
  if (const StringId name = trace.dictionary[step.label].name) AddText("step", trace.dictionary[name]);
  return Read(trace, step.arguments);
}

void ArgumentTree::Add(std::string_view key, Kind kind, Number number, std::string_view text) {
  for (const std::string_view prefix : {"args.", "debug."}) {
    if (!key.starts_with(prefix)) continue;
    key.remove_prefix(prefix.size());
    break;
  }
  entries_.push_back({key.size(), text.size(), kind, number});
  incoming_ += key;
  if (!text.empty()) incoming_ += text;
}

const ArgumentTree::Node& ArgumentTree::Build() {
  text_.swap(incoming_);
  if (!PlaceAll(true)) PlaceAll(false);
  entries_.clear();
  incoming_.clear();
  return nodes_.front();
}

bool ArgumentTree::PlaceAll(bool nests) {
  nodes_.assign(1, {.kind = Kind::kObject});
  if (!members_.empty()) members_.clear();
  if (!elements_.empty()) elements_.clear();
  spare_gaps_ = kMostGaps + entries_.size();
  const char* at = text_.data();
  for (const Entry& entry : entries_) {
    const std::string_view key(at, entry.key_size);
    const uint32_t leaf = nests ? Descend(key) : Member(0, key);
    Node& node = nodes_[leaf];
    if (leaf == 0 || node.children > 0) return false;
    node.kind = entry.kind;
    node.number = entry.number;
    node.text = {key.end(), entry.text_size};
    at = node.text.end();
  }
  return true;
}

uint32_t ArgumentTree::Descend(std::string_view key) {
  uint32_t node = Member(0, TakeName(key));
  for (size_t level = 1; node != 0 && !key.empty(); ++level) {
    if (level == kMostLevels) return 0;
    if (key.front() == '.') {
      key.remove_prefix(1);
      node = Member(node, TakeName(key));
    } else {
      const std::optional<size_t> index = key.front() == '[' ? TakeIndex(key) : std::nullopt;
      node = index ? Element(node, *index) : 0;
    }
  }
  return node;
}

uint32_t ArgumentTree::Member(uint32_t parent, std::string_view name) {
  if (!Become(parent, Kind::kObject)) return 0;
  const Node& object = nodes_[parent];
  if (object.children > 0 && nodes_[object.last_child].name == name) return object.last_child;
  uint32_t child = object.first_child;
  for (uint32_t seen = 0; child != 0 && seen < kFewChildren; ++seen, child = nodes_[child].next) {
    if (nodes_[child].name == name) return child;
  }
  if (object.children < kFewChildren) return Append(parent, name);
  uint32_t& known = members_[{parent, name}];
  return known != 0 ? known : known = Append(parent, name);
}

uint32_t ArgumentTree::Element(uint32_t parent, size_t index) {
  if (!Become(parent, Kind::kArray)) return 0;
  const size_t size = nodes_[parent].children;
  if (index >= size) {
    if (index - size > spare_gaps_) return 0;
    spare_gaps_ -= index - size;
    for (size_t added = size; added <= index; ++added) {
      const uint32_t child = Append(parent, {});
      if (added >= kFewChildren) elements_[{parent, added}] = child;
    }
  }
  if (index + 1 >= size) return nodes_[parent].last_child;
  if (index >= kFewChildren) return elements_[{parent, index}];
  uint32_t child = nodes_[parent].first_child;
  for (; index > 0; --index) child = nodes_[child].next;
  return child;
}

bool ArgumentTree::Become(uint32_t node, Kind container) {
  Kind& kind = nodes_[node].kind;
  if (kind == Kind::kEmpty) kind = container;
  return kind == container;
}

uint32_t ArgumentTree::Append(uint32_t parent, std::string_view name) {
  const auto child = static_cast<uint32_t>(nodes_.size());
  nodes_.push_back({.name = name});
  Node& above = nodes_[parent];
  (above.children++ == 0 ? above.first_child : nodes_[above.last_child].next) = child;
  return above.last_child = child;
}

}  // namespace assay::convert
