#include "export/folded.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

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
  std::string text;
  size_t name_size;
  size_t prefix_size;
  CallTree::NodeId node;
};

void PushChildren(const CallTree& tree, CallTree::NodeId parent, size_t prefix_size, std::vector<Pending>& stack) {
  const auto first = std::ssize(stack);
  for (const CallTree::NodeId child : tree.Children(parent)) {
    const std::string name = FrameText(tree.nodes[child].name);
    if (tree.nodes[child].self > 0)
      stack.push_back({fmt::format("{} {}", name, tree.nodes[child].self), name.size(), prefix_size, child});
    if (!tree.Children(child).empty()) stack.push_back({name + ";", name.size(), prefix_size, child});
  }
  std::sort(stack.begin() + first, stack.end(), [](const Pending& a, const Pending& b) { return a.text > b.text; });
}

}  // namespace

void ForEachFoldedStack(const CallTree& tree, const std::function<void(std::string_view, Int128)>& visit) {
  std::string path;
  std::vector<Pending> stack;
  PushChildren(tree, 0, 0, stack);
  while (!stack.empty()) {
    const Pending next = std::move(stack.back());
    stack.pop_back();
    path.resize(next.prefix_size);
    path.append(next.text, 0, next.name_size);
    if (next.text.back() == ';') {
      path += ';';
      PushChildren(tree, next.node, path.size(), stack);
    } else {
      visit(path, tree.nodes[next.node].self);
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
