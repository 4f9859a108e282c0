#include "import/profiles/cpuprofile.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "import/profiles/cpuprofile_tree.h"

namespace assay {
namespace profiles {
namespace {

using chrome_json::ReadV8Time;

constexpr uint64_t kLargestCpuProfile = uint64_t{4} << 30;

std::string_view WithoutMark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// 0 at the end.
char Peek(JsonScanner& scanner) { return scanner.SkipSpace() ? *scanner.position() : '\0'; }

bool Accept(JsonScanner& scanner, char symbol) {
  if (Peek(scanner) != symbol) return false;
  scanner.Seek(scanner.position() + 1);
  return true;
}

std::string_view Rest(const JsonScanner& scanner) { return {scanner.position(), scanner.end()}; }

// Whether a top-level key, with the text that follows it, is one that only a profile has.
bool IsProfileMember(std::string_view key, JsonScanner scanner) {
  const auto mentions = [&](std::string_view text) { return Rest(scanner).find(text) != std::string_view::npos; };
  if (key == "head") return Accept(scanner, '{') && mentions("\"functionName\"");
  if (!Accept(scanner, '[')) return false;
  if (key == "nodes") return mentions("\"callFrame\"");
  // Chrome's traces have samples too, which are objects. A long list hides the keys after it.
  return key == "timeDeltas" || (key == "samples" && IsDigit(Peek(scanner)) && !mentions("]"));
}

class CpuProfileImporter {
 public:
  CpuProfileImporter(std::string_view text, TraceBuilder& builder)
      : text_(text), scanner_(WithoutMark(text)), builder_(builder) {}

  void Import() && {
    Accept(scanner_, '{');
    bool is_closed = false;
    while (!is_closed && scanner_.SkipSpace()) {
      Settle(ledger_.bytes.decoded);
      is_closed = Accept(scanner_, '}');
      if (!is_closed && !Accept(scanner_, ',') && !ReadMember()) SkipDamage(NextMember());
    }
    scanner_.SkipSpace();
    Settle(ledger_.bytes.decoded);
    if (!is_closed && ledger_.findings.Count(Code::kTruncated) == 0)
      ledger_.findings.Add(Code::kTruncated, Here(), [] { return "the profile is never closed"; });
    if (settled_ < text_.size()) Reject(text_.size(), Code::kMalformed, "text follows the profile");
    chrome_json::ReportOddities(scanner_.oddities(), 0, "the profile", ledger_.findings);
    AddSamples();
  }

 private:
  size_t Offset() const { return static_cast<size_t>(scanner_.position() - text_.data()); }

  // Enters the bytes that were read since the last call.
  void Settle(uint64_t& account) { account += Offset() - std::exchange(settled_, Offset()); }

  Place Here() {
    line_ += static_cast<uint64_t>(std::ranges::count(text_.substr(line_offset_, settled_ - line_offset_), '\n'));
    line_offset_ = settled_;
    return {.offset = settled_, .line = line_};
  }

  void Reject(size_t until, Code code, std::string_view why) {
    ledger_.findings.Add(code, Here(), [&] { return fmt::format("{}: {}", why, Excerpt(text_.substr(settled_))); });
    scanner_.Seek(text_.data() + until);
    Settle(ledger_.bytes.damaged);
  }

  void SkipDamage(size_t until) {
    const bool is_cut = Offset() == text_.size() || (until == text_.size() && scanner_.is_cut());
    Reject(until, is_cut ? Code::kTruncated : Code::kMalformed, is_cut ? "it ends in" : "not a part of a profile");
  }

  // The first place after damage at which `starts` holds, or the end. What failed is not read again.
  template <class Predicate>
  size_t Find(const Predicate& starts) const {
    size_t at = std::min(std::max(Offset(), settled_ + 1), text_.size());
    while (at < text_.size() && !starts(text_.substr(at))) ++at;
    return at;
  }

  static bool StartsMember(std::string_view text) {
    static constexpr std::array kKeys = {"\"nodes\"",   "\"startTime\"",  "\"endTime\"",
                                         "\"samples\"", "\"timeDeltas\"", "\"timestamps\""};
    return text.starts_with('"') && std::ranges::any_of(kKeys, [&](const char* key) { return text.starts_with(key); });
  }

  static bool StartsNode(std::string_view text) {
    JsonScanner scanner(text);
    return text.starts_with('{') && Accept(scanner, '{') && scanner.SkipSpace() && Rest(scanner).starts_with("\"id\"");
  }

  size_t NextMember() const { return Find(StartsMember); }

  bool ReadMember() {
    JsonValue name;
    if (!scanner_.ReadKey(name)) return false;
    const std::string key = name.Text();
    if (key == "head") return ReadTree();
    if ((key == "nodes" || key == "samples" || key == "timeDeltas" || key == "timestamps") && Accept(scanner_, '[')) {
      key == "nodes" ? ReadNodes() : ReadNumbers(key);
      return true;
    }
    JsonValue value;
    if (!scanner_.ReadValue(value)) return false;
    if (key == "startTime" || key == "endTime") {
      (key == "startTime" ? start_ : end_) = value;
    } else if (value.kind == JsonKind::kString) {
      trace_.metadata.push_back({.name = key, .text = value.Text()});
    } else {
      ledger_.Skip("other keys", {.bytes = Offset() - std::exchange(settled_, Offset())});
    }
    return true;
  }

  bool ReadTree() {
    is_tree_ = true;
    const bool is_whole = ReadNodeTree(scanner_, text_.data(), piece_, builder_);
    Settle(ledger_.bytes.decoded);
    return is_whole;
  }

  // Returns false at the end of a list, of the text, or where damage hid the list's end.
  bool NextElement() {
    Accept(scanner_, ',');
    const bool has_more = !Accept(scanner_, ']') && scanner_.SkipSpace() && !StartsMember(Rest(scanner_));
    Settle(ledger_.bytes.decoded);
    return has_more;
  }

  void ReadNodes() {
    while (NextElement()) {
      JsonValue node;
      if (!scanner_.ReadValue(node) || node.kind != JsonKind::kObject) {
        SkipDamage(Find([](std::string_view text) { return StartsNode(text) || StartsMember(text); }));
      } else if (!chrome_json::ReadV8Node(node, settled_, piece_, builder_)) {
        Reject(Offset(), Code::kBadRecord, "a node has no id");
      }
    }
  }

  // The lists go together by position, so a damaged number keeps its place.
  void ReadNumbers(std::string_view key) {
    const bool is_samples = key == "samples";
    std::vector<int64_t>& times = key == "timeDeltas" ? piece_.deltas : timestamps_;
    if (is_samples) piece_.origin = settled_;
    while (NextElement()) {
      JsonValue value;
      const bool is_number = (IsDigit(Peek(scanner_)) || Peek(scanner_) == '-') && scanner_.ReadValue(value);
      if (const char next = Peek(scanner_); !is_number || (next != ',' && next != ']')) {
        SkipDamage(Find([](std::string_view text) { return text[0] == ',' || text[0] == ']'; }));
        if (Offset() == text_.size()) return;
        value = {};
      }
      if (is_samples) {
        piece_.samples.push_back(chrome_json::Identify(value, trace_.dictionary));
      } else {
        times.push_back(ReadV8Time(value));
      }
    }
  }

  // The tree's start and end are in seconds, and all other times in microseconds.
  int64_t NoteTime(std::string name, const JsonValue& value) {
    const ScaledDecimal time = ParseScaledDecimal(value.raw(), is_tree_ ? 9 : 3);
    if (!time.ok()) return kUnknownTime;
    trace_.metadata.push_back({.name = std::move(name), .integer = time.value});
    return time.value;
  }

  void AddSamples() {
    int64_t now = NoteTime("start_time_ns", start_);
    NoteTime("end_time_ns", end_);
    chrome_json::FrameGraph frames = chrome_json::ResolveV8Nodes({&piece_, 1}, builder_);
    const Sample model = {.thread = builder_.ThreadFor({}, {}), .event = trace_.dictionary.Intern("v8")};
    trace_.sample_events.push_back({.name = model.event, .is_summed = piece_.samples.empty()});
    trace_.samples.reserve(piece_.samples.size());
    chrome_json::AddV8Samples(piece_, model, frames, now, trace_);
    for (size_t row = 0; row < std::min(timestamps_.size(), trace_.samples.size()); ++row)
      trace_.samples[row].ts = timestamps_[row];
    CheckTimes();

    // Without a list of samples, each node still says how many it had.
    for (size_t index = 0; piece_.samples.empty() && index < piece_.nodes.size(); ++index) {
      const auto& [id, frame, origin, hits] = piece_.nodes[index];
      if (hits <= 0) continue;
      trace_.samples.push_back(model);
      trace_.samples.back().weight = hits;
      trace_.samples.back().callsite = frames.StackOf(id, origin);
    }
    ledger_.records.read = ledger_.records.imported = trace_.samples.size();
  }

  // The oldest profiles have no times at all.
  void CheckTimes() {
    const size_t times = std::max(piece_.deltas.size(), timestamps_.size());
    const auto untimed = std::ranges::count(trace_.samples, kUnknownTime, &Sample::ts);
    if (times == 0 || (untimed == 0 && (times == piece_.samples.size() || is_tree_))) return;
    ledger_.findings.Add(Code::kBadSample, {.offset = piece_.origin}, [&] {
      return fmt::format("the profile has {} and {}; {} have no time", Counted(piece_.samples.size(), "sample"),
                         Counted(times, "time"), untimed);
    });
  }

  std::string_view text_;
  JsonScanner scanner_;
  TraceBuilder& builder_;
  Trace& trace_ = builder_.trace();
  Ledger& ledger_ = trace_.ledger;
  size_t settled_ = 0;  // The bytes before this are in the ledger.
  size_t line_offset_ = 0;
  uint64_t line_ = 1;  // Of `line_offset_`.

  chrome_json::V8Piece piece_;
  std::vector<int64_t> timestamps_;
  JsonValue start_;
  JsonValue end_;
  bool is_tree_ = false;
};

}  // namespace
}  // namespace profiles

bool LooksLikeCpuProfile(std::string_view head) {
  JsonScanner scanner(profiles::WithoutMark(head));
  if (profiles::Peek(scanner) != '{') return false;
  bool is_profile = false;
  scanner.ReadItems([&] {
    JsonValue key;
    JsonValue value;
    if (!scanner.ReadKey(key)) return false;
    if (key.raw() == "traceEvents") return is_profile = false;
    is_profile = is_profile || profiles::IsProfileMember(key.raw(), scanner);
    return scanner.ReadValue(value);
  });
  return is_profile;
}

std::optional<Trace> ImportCpuProfile(const ImportJob& job) {
  PaddedText text;
  ReadWhole(job.input, job.workers, profiles::kLargestCpuProfile, "a .cpuprofile", text);
  TraceBuilder builder(job.workers, job.options.details);
  builder.trace().ledger.bytes.total = text.size();
  profiles::CpuProfileImporter(text.view(), builder).Import();
  return std::move(builder).Finish();
}

}  // namespace assay
