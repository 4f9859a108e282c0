#include "import/chrome_json/v8_profiles.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/chrome_json/frame_graph.h"

namespace assay::chrome_json {

namespace {

// Results merge frames by name, so unnamed functions are told apart by their place: "(anonymous) app.js:12".
std::string AnonymousName(const Trace& trace, const Frame& frame) {
  if (!frame.mapping) return "(anonymous)";
  std::string_view script = trace.dictionary[trace.mappings[frame.mapping.index].name];
  script = script.substr(0, script.find_first_of("?#"));
  script.remove_prefix(script.rfind('/') + 1);
  return fmt::format("(anonymous) {}{}", script, frame.line ? fmt::format(":{}", *frame.line) : "");
}

}  // namespace

bool V8Profiles::Add(const Event& event) {
  Dictionary& dictionary = builder_.trace().dictionary;
  Piece piece = {.ts = ParseMicroseconds(event[Key::kTs]).value,
                 .origin = event.origin,
                 .pid = Identify(event[Key::kPid], dictionary),
                 .tid = Identify(event[Key::kTid], dictionary)};
  ReadData(Member(event[Key::kArgs], "data"), piece);
  const bool has_data = piece.start_time || !piece.nodes.empty() || !piece.samples.empty() || !piece.deltas.empty();
  // The last chunk holds only an end time.
  if (!has_data) return event[Key::kName].raw() == "ProfileChunk" && event[Key::kArgs].kind == JsonKind::kObject;

  const JsonValue id = event.HasAny(Key::kId2) ? event[Key::kId2] : event[Key::kId];
  const auto [entry, added] = index_.try_emplace({piece.pid, Identify(id, dictionary)}, pieces_by_id_.size());
  if (added) pieces_by_id_.emplace_back();
  pieces_by_id_[entry->second].push_back(std::move(piece));
  return true;
}

// Which keys are in "cpuProfile" and which are beside it depends on the version, so both places are read alike.
void V8Profiles::ReadData(const JsonValue& data, Piece& piece) {
  Dictionary& dictionary = builder_.trace().dictionary;
  const auto time_of = [](const JsonValue& value) {
    const ScaledDecimal time = ParseMicroseconds(value);
    return time.ok() ? time.value : kUnknownTime;
  };
  const auto read_member = [&](std::string_view key, const JsonValue& value) {
    if (key == "startTime") piece.start_time = time_of(value);
    if (key == "nodes") ForEachElement(value, [&](const JsonValue& node) { ReadNode(node, piece); });
    if (key == "samples")
      ForEachElement(value, [&](const JsonValue& id) { piece.samples.push_back(Identify(id, dictionary)); });
    if (key == "timeDeltas")
      ForEachElement(value, [&](const JsonValue& delta) { piece.deltas.push_back(time_of(delta)); });
  };
  ForEachMember(data, [&](std::string_view key, const JsonValue& value) {
    if (key == "cpuProfile") ForEachMember(value, read_member);
    read_member(key, value);
  });
}

void V8Profiles::ReadNode(const JsonValue& node, Piece& piece) {
  Dictionary& dictionary = builder_.trace().dictionary;
  const Identifier id = Identify(Member(node, "id"), dictionary);
  Frame frame;
  const auto read_frame = [&](std::string_view key, const JsonValue& value) {
    if (value.is_null() || value.size == 0) return;
    if (key == "functionName") frame.name = InternText(value, dictionary);
    if (key == "url") frame.mapping = builder_.stacks().InternMapping(InternText(value, dictionary));
    if (key != "lineNumber") return;
    // V8 counts lines from 0, and writes -1 for none.
    if (const int64_t line = ParseInteger(value.raw()).value_or(-1); line >= 0 && line < kEndOfTime)
      frame.line = line + 1;
  };
  ForEachMember(node, [&](std::string_view key, const JsonValue& value) {
    if (key == "callFrame") ForEachMember(value, read_frame);
    if (key == "parent") piece.parents.emplace_back(id, Identify(value, dictionary));
    if (key == "children") {
      ForEachElement(value,
                     [&](const JsonValue& child) { piece.parents.emplace_back(Identify(child, dictionary), id); });
    }
  });
  if (!frame.name) frame.name = dictionary.Intern(AnonymousName(builder_.trace(), frame));
  if (id) piece.nodes.push_back({id, builder_.stacks().InternFrame(frame)});
}

void V8Profiles::Finish() {
  const auto starts_profile = [](const Piece& piece) { return piece.start_time.has_value(); };
  for (std::vector<Piece>& pieces : pieces_by_id_) {
    std::stable_sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) { return a.ts < b.ts; });
    // Chunks come from another thread, so one may be stamped or written ahead of its profile.
    if (const auto first = std::find_if(pieces.begin(), pieces.end(), starts_profile); first != pieces.end()) {
      std::rotate(pieces.begin(), first, first + 1);
    }
    for (auto first = pieces.begin(); first != pieces.end();) {
      const auto last = std::find_if(first + 1, pieces.end(), starts_profile);
      AddProfile({first, last});
      first = last;
    }
    pieces = {};
  }
}

void V8Profiles::AddProfile(std::span<const Piece> pieces) {
  FrameGraph frames(builder_);
  for (const Piece& piece : pieces) {
    for (const Node& node : piece.nodes) frames.AddFrame(node.id, node.frame, piece.origin);
    for (const auto& [child, parent] : piece.parents) frames.SetParent(child, parent);
  }
  frames.Resolve();

  // Only the piece that starts a profile says which thread was sampled, and from when.
  Trace& trace = builder_.trace();
  const Piece& first = pieces.front();
  const ThreadId thread = builder_.ThreadFor(first.pid, first.start_time ? first.tid : Identifier{});
  const StringId event = trace.dictionary.Intern("v8");
  int64_t now = first.start_time.value_or(kUnknownTime);

  for (const Piece& piece : pieces) {
    size_t untimed = 0;
    for (size_t index = 0; index < std::max(piece.samples.size(), piece.deltas.size()); ++index) {
      const bool has_delta = index < piece.deltas.size();
      if (has_delta && (now == kUnknownTime || piece.deltas[index] == kUnknownTime ||
                        __builtin_add_overflow(now, piece.deltas[index], &now) || now == kEndOfTime)) {
        now = kUnknownTime;
      }
      if (index >= piece.samples.size()) continue;
      const int64_t ts = has_delta ? now : kUnknownTime;
      untimed += ts == kUnknownTime ? 1 : 0;
      trace.samples.push_back(
          {.ts = ts, .thread = thread, .callsite = frames.StackOf(piece.samples[index], piece.origin), .event = event});
    }
    if (untimed == 0 && piece.samples.size() == piece.deltas.size()) continue;
    trace.ledger.findings.Add(Code::kBadSample, {piece.origin, piece.ts}, [&] {
      if (!first.start_time) return std::string("a profile chunk has no Profile event to give its start and thread");
      return fmt::format("a profile chunk has {} samples and {} time deltas; {} have no time", piece.samples.size(),
                         piece.deltas.size(), untimed);
    });
  }
}

}  // namespace assay::chrome_json
