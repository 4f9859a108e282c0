#include "export/folded.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/memory.h"
#include "base/text.h"
#include "export/buffered_sink.h"

namespace assay {
namespace {

std::string FrameText(std::string_view name) {
  std::string text = Printable(name);
  if (text.find(';') == std::string::npos) return text;
  std::string escaped;
  for (const char c : text) escaped += c == ';' ? std::string_view("\\x3b") : std::string_view(&c, 1);
  return escaped;
}

// A node's own line ("name 12") and the lines below it ("name;") sort separately: a sibling's may come between.
struct Pending {
  std::string_view name;
  size_t prefix_size;
  CallTree::NodeId node;
  bool is_own_line;
};

class FoldedOrder {
 public:
  explicit FoldedOrder(const CallTree& tree) : tree_(tree) {}

  // The first is on top.
  void PushChildren(CallTree::NodeId parent, size_t prefix_size, std::vector<Pending>& stack) {
    const auto first = std::ssize(stack);
    for (const CallTree::NodeId child : tree_.Children(parent)) {
      const std::string_view raw = tree_.nodes[child].name;
      const auto [entry, added] = texts_.try_emplace(raw.data());
      if (added) entry->second = storage_.Copy(FrameText(raw));
      if (!tree_.Children(child).empty()) stack.push_back({entry->second, prefix_size, child, false});
      if (tree_.nodes[child].self > 0) stack.push_back({entry->second, prefix_size, child, true});
    }
    std::sort(stack.begin() + first, stack.end(), [&](const Pending& a, const Pending& b) { return Precedes(b, a); });
  }

 private:
  std::string Text(const Pending& each) const {
    return each.is_own_line ? fmt::format("{} {}", each.name, tree_.nodes[each.node].self)
                            : fmt::format("{};", each.name);
  }

  bool Precedes(const Pending& a, const Pending& b) const {
    if (a.node == b.node) return a.is_own_line && !b.is_own_line;
    const size_t common = std::min(a.name.size(), b.name.size());
    const int order = a.name.substr(0, common).compare(b.name.substr(0, common));
    return order != 0 ? order < 0 : Text(a) < Text(b);
  }

  const CallTree& tree_;
  Arena storage_;
  absl::flat_hash_map<const char*, std::string_view> texts_;  // Names are interned, so their addresses tell them apart.
};

}  // namespace

void ForEachFoldedStack(const CallTree& tree, const std::function<void(std::string_view, Int128)>& visit) {
  FoldedOrder order(tree);
  std::string path;
  std::vector<Pending> stack;
  order.PushChildren(0, 0, stack);
  while (!stack.empty()) {
    const Pending next = stack.back();
    stack.pop_back();
    path.resize(next.prefix_size);
    path += next.name;
    if (next.is_own_line) {
      visit(path, tree.nodes[next.node].self);
    } else {
      path += ';';
      order.PushChildren(next.node, path.size(), stack);
    }
  }
}

void WriteFolded(const CallTree& tree, const Sink& sink) {
  BufferedSink out(sink);
  ForEachFoldedStack(tree,
                     [&](std::string_view stack, Int128 self) { out << stack << " " << fmt::to_string(self) << "\n"; });
  out.Flush();
}

}  // namespace assay
