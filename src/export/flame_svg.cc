#include "export/flame_svg.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/units.h"
#include "export/buffered_sink.h"
#include "export/xml_text.h"
#include "generated/flame_css.h"
#include "generated/flame_js.h"

namespace assay {
namespace {

constexpr size_t kMostFrames = 20'000;  // Beyond this, browsers zoom slowly.
constexpr size_t kRowHeight = 18;
constexpr size_t kNoteHeight = 17;
constexpr size_t kHeaderHeight = 68;
constexpr double kNarrowestLabel = 0.015;

// A name has the same warm colour everywhere, and in every graph.
std::string Colour(std::string_view name) {
  const uint64_t hash = XXH3_64bits(name.data(), name.size());
  return fmt::format("#{:02x}{:02x}{:02x}", 238 + hash % 18, 140 + (hash >> 8) % 85, 80 + (hash >> 16) % 45);
}

// Red for more and blue for less, at their deepest for a doubling or a halving.
std::string Colour(const CallTree::Change& change, Int128 self) {
  if (!change.is_real) return "#d9d9de";
  const double ratio =
      static_cast<double>(self + 1) / static_cast<double>(std::max<Int128>(change.earlier_self, 0) + 1);
  const auto pale = static_cast<int>(195 - 95 * std::min(std::abs(std::log2(ratio)), 1.0));
  return ratio > 1 ? fmt::format("#ff{0:02x}{0:02x}", pale) : fmt::format("#{:02x}{:02x}ff", pale, pale + 30);
}

struct Placed {
  CallTree::NodeId node;
  Int128 start;
};

// The heaviest frames, parents first. Lighter ones leave gaps of their own width.
std::vector<Placed> LayOut(const CallTree& tree) {
  const std::vector<bool> kept = tree.Heaviest(kMostFrames);
  std::vector<Placed> frames = {{0, 0}};
  for (size_t index = 0; index < frames.size(); ++index) {
    Int128 start = frames[index].start;
    for (const CallTree::NodeId child : tree.Children(frames[index].node)) {
      if (kept[child] && tree.nodes[child].total > 0) frames.push_back({child, start});
      start += tree.nodes[child].total;
    }
  }
  return frames;
}

void WriteFrame(const CallTree& tree, const Placed& frame, size_t top, BufferedSink& out) {
  const CallTree::Node& node = tree.nodes[frame.node];
  const auto whole = static_cast<double>(std::max<Int128>(tree.nodes[0].total, 1));
  const double x = static_cast<double>(frame.start) / whole;
  const double width = static_cast<double>(node.total) / whole;
  const bool is_time = tree.event.empty();
  const auto amount = [&](Int128 sum) {
    return is_time ? TimeFormatter(tree.is_in_ticks)(sum) : Xml(FormatWeight(sum, tree.unit));
  };
  const std::string name = frame.node == 0 ? "all" : Xml(node.name);
  std::string figures = fmt::format("{}{} ({:.2f}%), self {}, ", amount(node.total),
                                    is_time ? "" : " " + Xml(tree.event), 100 * width, amount(node.self));
  std::string colour = frame.node == 0 ? "#d9d9de" : Colour(node.name);
  if (tree.changes.empty()) {
    figures += Counted(node.count, is_time ? "slice" : tree.is_summed ? "record" : "sample");
    if (node.open > 0) figures += fmt::format(", {} open", node.open);
  } else {
    figures += "was " + amount(tree.changes[frame.node].earlier_self);
    colour = Colour(tree.changes[frame.node], node.self);
  }
  out << fmt::format(
             R"(<svg class="frame{}" x="{:.4f}%" y="{}" width="{:.4f}%" height="{}" data-x="{}" data-w="{}" data-depth="{}">)",
             node.open > 0 ? " open" : "", 100 * x, top + node.depth * kRowHeight, 100 * width, kRowHeight - 1, x,
             width, node.depth)
      << fmt::format(
             R"(<title>{}&#10;{}</title><rect width="100%" height="100%" fill="{}"/><text x="4" y="12.5">{}</text></svg>)",
             name, figures, colour, width >= kNarrowestLabel ? name : "")
      << "\n";
}

}  // namespace

void WriteFlameSvg(const CallTree& tree, std::string_view title, std::span<const Caveat> caveats, const Sink& sink) {
  const std::vector<Placed> frames = LayOut(tree);
  std::vector<Caveat> notes(caveats.begin(), caveats.end());
  const auto drawable = static_cast<size_t>(
      std::count_if(tree.nodes.begin(), tree.nodes.end(), [](const auto& node) { return node.total > 0; }));
  if (frames.size() < drawable) {
    notes.push_back(
        {Caveat::Kind::kScope, fmt::format("draws the widest {} of {} frames; filters or --folded show the rest",
                                           FormatCount(frames.size() - 1), FormatCount(drawable - 1))});
  }
  const size_t top = kHeaderHeight + notes.size() * kNoteHeight;
  const size_t height = top + (tree.nodes[frames.back().node].depth + size_t{2}) * kRowHeight;

  BufferedSink out(sink);
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="100%" height="{}">)", height) << "\n<title>"
      << Xml(title) << "</title>\n<style>\n"
      << kFlameCss << "</style>\n"
      << R"(<rect id="background" width="100%" height="100%"/>)"
      << "\n"
      << R"(<text id="heading" x="1%" y="26">)" << Xml(title) << "</text>\n";
  for (size_t index = 0; index < notes.size(); ++index) {
    const bool is_loss = notes[index].kind == Caveat::Kind::kLoss;
    out << fmt::format(R"(<text class="{0}" x="1%" y="{1}">{0}: {2}</text>)", is_loss ? "warning" : "note",
                       46 + index * kNoteHeight, Xml(notes[index].text))
        << "\n";
  }
  out << fmt::format(R"(<text id="status" x="1%" y="{}"></text>)", top - 12) << "\n"
      << R"(<foreignObject x="59%" y="8" width="40%" height="30"><div xmlns="http://www.w3.org/1999/xhtml" id="controls">)"
      << R"(<span id="matched"></span><input id="search" type="search" placeholder="Search  /" aria-label="Search"/>)"
      << "</div></foreignObject>\n"
      << R"(<svg x="1%" width="98%">)"
      << "\n";
  for (const Placed& frame : frames) WriteFrame(tree, frame, top, out);
  out << "</svg>\n<script><![CDATA[\n" << kFlameJs << "]]></script>\n</svg>\n";
  out.Flush();
}

}  // namespace assay
