#include "import/profiles/perf_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/words.h"
#include "import/perf/loss_account.h"
#include "import/profiles/perf_script_layout.h"
#include "import/profiles/perf_script_stack.h"
#include "import/profiles/tracepoint_text.h"

namespace assay {
namespace profiles {
namespace {

class ScriptImporter {
 public:
  explicit ScriptImporter(const ImportJob& job)
      : job_(job), layout_(ScriptLayout::Of(job.input.Head(kHeadBytes))), builder_(job.workers, job.options.details) {
    builder_.SetArgDecoder(DecodeTracepointText);
  }

  Trace Import() && {
    ForEachLine(job_, ledger_, [&](const TextLine& line) { AddLine(line); });
    SettleBareFrame(false);
    CloseRecord();
    std::move(losses_).Finish(perf::Events(std::endian::native), 0);
    NoteIntervals();
    std::ranges::stable_sort(trace_.thread_names, {},
                             [](const ThreadName& each) { return std::pair(each.thread, each.since); });
    return std::move(builder_).Finish();
  }

 private:
  // What the lines up to the next header belong to.
  enum class Record : uint8_t { kNone, kSample, kSideBand, kRejected };

  // A frame without a file, among frames that have one, is cut unless a source line follows to say that it is inlined.
  struct BareFrame {
    Place place;
    std::string text;
  };

  struct Periods {
    int64_t least = INT64_MAX;
    int64_t most = 0;
  };

  void AddLine(const TextLine& line) {
    const std::string_view text = line.text;
    if (bare_frame_) SettleBareFrame(text[0] == ' ' && ParseSourceLine(text));
    if (text.find('\0') != std::string_view::npos) return RejectHole(line);
    if (text[0] == '\t') return AddContinuation(line);
    if (IsScriptComment(text)) return AddComment(line);

    const ScriptHeader header = ParseScriptHeader(text);
    if (header.is_side_band()) return AddSideBand(header, line);
    if (!header.is_marked() && record_ != Record::kNone && IsContinuation(text)) return AddContinuation(line);
    if (!layout_.Fits(header)) return Reject(line, Code::kMalformed, "is no sample and no frame");
    AddSample(header, line);
  }

  // For a line that is not indented with a tab, and has no time or event.
  bool IsContinuation(std::string_view text) const {
    if (text[0] == '|') return true;
    if (text[0] != ' ') return false;
    const bool could_be_header = !layout_.has_time && !layout_.has_event;
    return ParseSourceLine(text) || (record_ == Record::kSideBand && !could_be_header) ||
           (SplitAddress(text) && (!could_be_header || !is_header_indented_));
  }

  void AddContinuation(const TextLine& line) {
    const size_t size = line.text.size();
    if (record_ == Record::kSideBand) return ledger_.Skip(side_band_kind_, {.bytes = size});
    if (record_ == Record::kNone) return Reject(line, Code::kMalformed, "follows no sample");
    if (record_ == Record::kRejected) {
      ledger_.bytes.damaged += size;
    } else if (const std::optional<AddressedText> frame = SplitAddress(line.text)) {
      // With a call graph, any address in the header was that of the data.
      if (std::exchange(has_frame_of_header_, false)) stack_.DropLast();
      AddFrame(*frame, line);
    } else if (line.text[0] == '|') {
      ledger_.Skip("source code", {.bytes = size});
    } else if (const std::optional<SourceLine> source = ParseSourceLine(line.text); source && !stack_.empty()) {
      stack_.SetSource(*source);
      ledger_.bytes.decoded += size;
    } else {
      RejectFrame(line.place(), line.text);
    }
  }

  void AddFrame(const AddressedText& frame, const TextLine& line) {
    if (stack_.Add(frame, line) || !layout_.has_files) {
      ledger_.bytes.decoded += line.text.size();
    } else {
      bare_frame_ = {line.place(), std::string(line.text)};
    }
  }

  void SettleBareFrame(bool is_whole) {
    const std::optional<BareFrame> frame = std::exchange(bare_frame_, {});
    if (!frame) return;
    if (is_whole) {
      ledger_.bytes.decoded += frame->text.size();
      return;
    }
    stack_.DropLast();
    has_frame_of_header_ = false;
    RejectFrame(frame->place, frame->text);
  }

  void RejectFrame(const Place& place, std::string_view text) {
    stack_.AddGap();
    ledger_.bytes.damaged += text.size();
    ledger_.findings.Add(Code::kBadStack, place,
                         [&] { return fmt::format("the frame {} cannot be read", Excerpt(Trim(text))); });
  }

  // The frames that follow go with it, or they would pass for callers in the sample before.
  void Reject(const TextLine& line, Code code, std::string_view why) {
    StartRecord(Record::kRejected);
    ++ledger_.records.rejected;
    ledger_.bytes.damaged += line.text.size();
    ledger_.findings.Add(code, line.place(),
                         [&] { return fmt::format("the line {} {}", Excerpt(Trim(line.text)), why); });
  }

  // Zeros may stand for any number of lines, so what follows them need not be of the same sample.
  void RejectHole(const TextLine& line) {
    if (record_ == Record::kSample && line.text[0] == '\t') stack_.AddGap();
    Reject(line, Code::kMalformed, "has zero bytes");
  }

  void StartRecord(Record record) {
    CloseRecord();
    record_ = record;
    ++ledger_.records.read;
  }

  void CloseRecord() {
    if (record_ == Record::kSample) trace_.samples.back().callsite = stack_.Finish();
    has_frame_of_header_ = false;
  }

  void AddSample(const ScriptHeader& header, const TextLine& line) {
    const std::optional<int64_t> ts = TimeOf(header);
    if (!ts) return Reject(line, Code::kBadTimestamp, "has a time that is out of range");
    const std::optional<int64_t> period = header.period.empty() ? 1 : ParseInteger(header.period);
    if (!period) return Reject(line, Code::kBadSample, "has a period that is out of range");

    StartRecord(Record::kSample);
    ++ledger_.records.imported;
    is_header_indented_ = line.text[0] == ' ';
    losses_.Saw({.ts = *ts, .cpu = header.cpu});
    const size_t event = events_.Get(header.event, [&] { return AddEvent(header.event, line); });
    if (!header.period.empty())
      periods_[event] = {std::min(periods_[event].least, *period), std::max(periods_[event].most, *period)};
    Sample sample = {.ts = *ts,
                     .weight = *period,
                     .thread = ThreadOf(header, *ts, line),
                     .cpu = header.cpu,
                     .event = trace_.sample_events[event].name};
    const ScriptPayload payload = SplitPayload(header.rest);
    if (trace_.has_details && !payload.fields.empty())
      sample.arguments = builder_.KeepArguments(RepairUtf8(payload.fields));
    trace_.samples.push_back(sample);

    has_frame_of_header_ = payload.frame && (is_header_indented_ || !payload.frame->text.empty());
    if (has_frame_of_header_) return AddFrame(*payload.frame, line);
    ledger_.bytes.decoded += line.text.size();
  }

  // Nothing if it is out of range.
  static std::optional<int64_t> TimeOf(const ScriptHeader& header) {
    if (header.time.empty()) return kUnknownTime;
    const ScaledDecimal time = ParseScaledDecimal(header.time, 9);
    return time.ok() && time.value != kEndOfTime ? std::optional(time.value) : std::nullopt;
  }

  size_t AddEvent(std::string_view name, const TextLine& line) {
    trace_.sample_events.push_back({.name = InternLoosely(name.empty() ? "samples" : name, line.place(), trace_)});
    periods_.emplace_back();
    return periods_.size() - 1;
  }

  // The text does not say how an event was sampled, but a period that never changes does.
  void NoteIntervals() {
    for (size_t index = 0; index < periods_.size(); ++index) {
      SampleEvent& event = trace_.sample_events[index];
      const std::string_view name = trace_.dictionary[event.name];
      const auto [least, most] = periods_[index];
      const bool counts_time = name.starts_with("cpu-clock") || name.starts_with("task-clock");
      if (counts_time && least == most && most > 0) event.interval_ns = most;
    }
  }

  ThreadId ThreadOf(const ScriptHeader& header, int64_t ts, const TextLine& line) {
    if (header.tid == "-1" || (header.tid.empty() && header.comm.empty())) return {};
    const StringId name = names_.Get(header.comm, [&] {
      // perf writes ":123" for a thread whose name it does not know.
      const bool is_known = !header.comm.empty() && (header.comm[0] != ':' || !ParseInteger(header.comm.substr(1)));
      return is_known ? InternLoosely(header.comm, line.place(), trace_) : StringId{};
    });
    const Identifier pid = Identifier::OfNumber(header.pid).value_or(Identifier{});
    const Identifier by_name = name ? Identifier::Of(name) : Identifier{};
    const Identifier tid = header.tid.empty() ? by_name : trace_.dictionary.Identify(header.tid);
    const ThreadId thread = builder_.ThreadFor(pid, tid);
    if (Thread& row = trace_.threads[thread.index]; name && row.name != name) {
      row.name = name;
      trace_.thread_names.push_back({thread, ts, name});
      if (pid == tid) trace_.processes[row.process.index].name = name;
    }
    return thread;
  }

  void AddSideBand(const ScriptHeader& header, const TextLine& line) {
    side_band_kind_ = RepairUtf8(header.SideBandKind());
    const perf::Stamp stamp = {.ts = TimeOf(header).value_or(kUnknownTime), .cpu = header.cpu};
    const bool is_loss = side_band_kind_ == "PERF_RECORD_LOST";
    const std::optional<int64_t> count = ParseInteger(header.rest.substr(header.rest.find_last_of(" :") + 1));
    if (is_loss && count.value_or(-1) < 0) return Reject(line, Code::kBadRecord, "does not say how much was lost");

    StartRecord(Record::kSideBand);
    if (is_loss || (side_band_kind_ == "PERF_RECORD_LOST_SAMPLES" && count >= 0)) {
      const auto lost = static_cast<uint64_t>(count.value_or(0));
      is_loss ? losses_.Lost(stamp, lost, line.offset) : losses_.LostSamples(stamp, lost, line.offset, stamp.ts <= 0);
      ++ledger_.records.imported;
      ledger_.bytes.decoded += line.text.size();
    } else {
      ledger_.Skip(side_band_kind_, {.records = 1, .bytes = line.text.size()});
    }
    if (stamp.ts > 0) losses_.Saw(stamp);
  }

  // --header writes "# os release : 6.1.0".
  void AddComment(const TextLine& line) {
    const size_t colon = line.text.find(": ");
    if (colon == std::string_view::npos) return ledger_.Skip("comments", {.bytes = line.text.size()});
    std::string key = RepairUtf8(Trim(line.text.substr(1, colon - 1)));
    std::ranges::replace(key, ' ', '_');
    const std::string value = RepairUtf8(Trim(line.text.substr(colon + 1)));
    if (key == "perf_version") trace_.source.producer = "perf " + value;
    trace_.metadata.push_back({.name = std::move(key), .text = value});
    ledger_.bytes.decoded += line.text.size();
  }

  const ImportJob& job_;
  ScriptLayout layout_;
  TraceBuilder builder_;
  Trace& trace_ = builder_.trace();
  Ledger& ledger_ = trace_.ledger;
  perf::LossAccount losses_{ledger_};
  TextCache<size_t> events_;  // Rows of the trace's events, and of `periods_`.
  std::vector<Periods> periods_;
  TextCache<StringId> names_;

  Record record_ = Record::kNone;
  ScriptStack stack_{builder_};
  bool is_header_indented_ = false;  // As it is where there are no call graphs.
  bool has_frame_of_header_ = false;
  std::optional<BareFrame> bare_frame_;
  std::string side_band_kind_;
};

}  // namespace
}  // namespace profiles

bool LooksLikePerfScript(std::string_view head) { return profiles::ScriptLayout::Of(head).is_perf_script; }

std::optional<Trace> ImportPerfScript(const ImportJob& job) { return profiles::ScriptImporter(job).Import(); }

}  // namespace assay
