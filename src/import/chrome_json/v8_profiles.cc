#include "import/chrome_json/v8_profiles.h"

#include <fmt/core.h>

#include <algorithm>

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

int64_t ReadV8Time(const JsonValue& value) {
  const ScaledDecimal time = ParseMicroseconds(value);
  return time.ok() ? time.value : kUnknownTime;
}

void ReadV8FrameMember(std::string_view key, const JsonValue& value, int first_line, Frame& frame,
                       TraceBuilder& builder) {
  Dictionary& dictionary = builder.trace().dictionary;
  if (value.is_null() || value.size == 0) return;
  if (key == "functionName") frame.name = InternText(value, dictionary);
  if (key == "url") frame.mapping = builder.stacks().InternMapping(InternText(value, dictionary));
  if (key != "lineNumber") return;
  // The number before the first stands for none.
  if (const int64_t line = ParseInteger(value.raw()).value_or(-1); line >= first_line && line < kEndOfTime)
    frame.line = line - first_line + 1;
}

FrameId InternV8Frame(Frame frame, TraceBuilder& builder) {
  if (!frame.name) frame.name = builder.trace().dictionary.Intern(AnonymousName(builder.trace(), frame));
  return builder.stacks().InternFrame(frame);
}

bool ReadV8Node(const JsonValue& node, uint64_t origin, V8Piece& piece, TraceBuilder& builder) {
  Dictionary& dictionary = builder.trace().dictionary;
  V8Piece::Node row = {.origin = origin};
  Frame frame;
  Identifier parent;
  JsonValue children;
  ForEachMember(node, [&](std::string_view key, const JsonValue& value) {
    if (key == "id") row.id = Identify(value, dictionary);
    if (key == "hitCount") row.hits = ParseInteger(value.raw()).value_or(0);
    if (key == "parent") parent = Identify(value, dictionary);
    if (key == "children") children = value;
    if (key != "callFrame") return;
    ForEachMember(value, [&](std::string_view part, const JsonValue& content) {
      ReadV8FrameMember(part, content, 0, frame, builder);
    });
  });
  if (!row.id) return false;
  if (parent) piece.parents.emplace_back(row.id, parent);
  ForEachElement(children,
                 [&](const JsonValue& child) { piece.parents.emplace_back(Identify(child, dictionary), row.id); });
  row.frame = InternV8Frame(frame, builder);
  piece.nodes.push_back(row);
  return true;
}

FrameGraph ResolveV8Nodes(std::span<const V8Piece> pieces, TraceBuilder& builder) {
  FrameGraph frames(builder);
  for (const V8Piece& piece : pieces) {
    for (const V8Piece::Node& node : piece.nodes) frames.AddFrame(node.id, node.frame, node.origin);
    for (const auto& [child, parent] : piece.parents) frames.SetParent(child, parent);
  }
  frames.Resolve();
  return frames;
}

size_t AddV8Samples(const V8Piece& piece, Sample model, FrameGraph& frames, int64_t& now, Trace& trace) {
  size_t untimed = 0;
  for (size_t index = 0; index < std::max(piece.samples.size(), piece.deltas.size()); ++index) {
    const bool has_delta = index < piece.deltas.size();
    if (has_delta && (now == kUnknownTime || piece.deltas[index] == kUnknownTime ||
                      __builtin_add_overflow(now, piece.deltas[index], &now) || now == kEndOfTime)) {
      now = kUnknownTime;
    }
    if (index >= piece.samples.size()) continue;
    model.ts = has_delta ? now : kUnknownTime;
    model.callsite = frames.StackOf(piece.samples[index], piece.origin);
    untimed += model.ts == kUnknownTime ? 1 : 0;
    trace.samples.push_back(model);
  }
  return untimed;
}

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
  const auto read_member = [&](std::string_view key, const JsonValue& value) {
    if (key == "startTime") piece.start_time = ReadV8Time(value);
    if (key == "nodes")
      ForEachElement(value, [&](const JsonValue& node) { ReadV8Node(node, piece.origin, piece, builder_); });
    if (key == "samples")
      ForEachElement(value, [&](const JsonValue& id) { piece.samples.push_back(Identify(id, dictionary)); });
    if (key == "timeDeltas")
      ForEachElement(value, [&](const JsonValue& delta) { piece.deltas.push_back(ReadV8Time(delta)); });
  };
  ForEachMember(data, [&](std::string_view key, const JsonValue& value) {
    if (key == "cpuProfile") ForEachMember(value, read_member);
    read_member(key, value);
  });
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
  FrameGraph frames = ResolveV8Nodes(pieces, builder_);

  // Only the piece that starts a profile says which thread was sampled, and from when.
  Trace& trace = builder_.trace();
  const Piece& first = pieces.front();
  const ThreadId thread = builder_.ThreadFor(first.pid, first.start_time ? first.tid : Identifier{});
  const StringId event = trace.dictionary.Intern("v8");
  int64_t now = first.start_time.value_or(kUnknownTime);

  for (const Piece& piece : pieces) {
    const size_t untimed = AddV8Samples(piece, {.thread = thread, .event = event}, frames, now, trace);
    if (untimed == 0 && piece.samples.size() == piece.deltas.size()) continue;
    trace.ledger.findings.Add(Code::kBadSample, {piece.origin, piece.ts}, [&] {
      if (!first.start_time) return std::string("a profile chunk has no Profile event to give its start and thread");
      return fmt::format("a profile chunk has {} samples and {} time deltas; {} have no time", piece.samples.size(),
                         piece.deltas.size(), untimed);
    });
  }
}

}  // namespace assay::chrome_json
