#include "import/profiles/cpuprofile_tree.h"

#include <string>
#include <vector>

namespace assay::profiles {
namespace {

// The tree is as deep as the stacks, so this keeps its own list of the nodes that are open.
class TreeReader {
 public:
  TreeReader(JsonScanner& scanner, const char* start, TraceBuilder& builder)
      : scanner_(scanner), start_(start), builder_(builder) {}

  bool Read() {
    if (!Open()) return false;
    while (!open_.empty()) {
      if (Take(',')) continue;
      TreeNode& node = nodes_[open_.back()];
      if (node.is_in_children && Take(']')) {
        node.is_in_children = false;
      } else if (!node.is_in_children && Take('}')) {
        open_.pop_back();
      } else if (!(node.is_in_children ? Open() : ReadMember(node))) {
        return false;
      }
    }
    return true;
  }

  void AddNodes(chrome_json::V8Piece& piece) {
    for (TreeNode& node : nodes_) {
      node.row.frame = chrome_json::InternV8Frame(node.frame, builder_);
      piece.nodes.push_back(node.row);
      if (node.parent) piece.parents.emplace_back(node.row.id, nodes_[*node.parent].row.id);
    }
  }

 private:
  static constexpr uint64_t kFirstSpareId = uint64_t{1} << 62;  // For nodes that have none. No number is this long.

  struct TreeNode {
    chrome_json::V8Piece::Node row;
    std::optional<size_t> parent;
    Frame frame;
    bool is_in_children = false;
  };

  bool Take(char symbol) {
    if (!scanner_.SkipSpace() || *scanner_.position() != symbol) return false;
    scanner_.Seek(scanner_.position() + 1);
    return true;
  }

  bool Open() {
    if (!Take('{')) return false;
    const auto origin = static_cast<uint64_t>(scanner_.position() - 1 - start_);
    nodes_.push_back({.row = {.id = {kFirstSpareId + origin}, .origin = origin}});
    if (!open_.empty()) nodes_.back().parent = open_.back();
    open_.push_back(nodes_.size() - 1);
    return true;
  }

  bool ReadMember(TreeNode& node) {
    JsonValue name;
    if (!scanner_.ReadKey(name)) return false;
    const std::string_view key = name.Text(scratch_);
    node.is_in_children = key == "children" && Take('[');
    if (node.is_in_children) return true;

    JsonValue value;
    if (!scanner_.ReadValue(value)) return false;
    if (key == "id" && !value.is_null()) node.row.id = chrome_json::Identify(value, builder_.trace().dictionary);
    if (key == "hitCount") node.row.hits = ParseInteger(value.raw()).value_or(0);
    chrome_json::ReadV8FrameMember(key, value, 1, node.frame, builder_);
    return true;
  }

  JsonScanner& scanner_;
  const char* start_;
  TraceBuilder& builder_;
  std::vector<TreeNode> nodes_;
  std::vector<size_t> open_;
  std::string scratch_;
};

}  // namespace

bool ReadNodeTree(JsonScanner& scanner, const char* start, chrome_json::V8Piece& piece, TraceBuilder& builder) {
  TreeReader reader(scanner, start, builder);
  const bool is_whole = reader.Read();
  reader.AddNodes(piece);
  return is_whole;
}

}  // namespace assay::profiles
