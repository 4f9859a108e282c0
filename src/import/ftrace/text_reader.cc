#include "import/ftrace/text_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace assay {
namespace ftrace {
namespace {

Event::Kind KindOfName(std::string_view name) {
  using enum Event::Kind;
  static constexpr auto kKinds = std::to_array<std::pair<std::string_view, Event::Kind>>({
      {"sched_switch", kSwitch},
      {"sched_waking", kWake},
      {"sched_wakeup", kWake},
      {"sched_wakeup_new", kWake},
      {"tracing_mark_write", kMark},
      {"print", kMark},
      {"0", kMark},
      {"cpu_frequency", kFrequency},
      {"cpu_idle", kIdle},
      {"task_newtask", kNewProcess},
      {"task_rename", kRename},
      {"sched_process_exit", kExit},
  });
  const auto* const found = std::ranges::find(kKinds, name, [](const auto& each) { return each.first; });
  return found == kKinds.end() ? kOther : found->second;
}

std::string_view After(std::string_view text, std::string_view marker) {
  const size_t start = text.find(marker);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + marker.size());
  return text.substr(std::min(text.size(), text.find_first_not_of(' ')));
}

std::optional<int64_t> LeadingNumber(std::string_view text) {
  return ParseInteger(text.substr(0, text.find_first_not_of("0123456789")));
}

// "CPU:3 [LOST 12 EVENTS]" from the kernel, and "CPU:3 [12 EVENTS DROPPED]" from trace-cmd.
std::optional<Event> ParseGap(std::string_view text) {
  const std::optional<int64_t> cpu = text.starts_with("CPU:") ? LeadingNumber(text.substr(4)) : std::nullopt;
  if (!cpu || *cpu >= INT32_MAX || text.find("EVENTS") == std::string_view::npos) return std::nullopt;
  std::string_view count = After(text, "[");
  if (count.starts_with("LOST ")) count.remove_prefix(5);
  return Event{.value = std::min<int64_t>(LeadingNumber(count).value_or(0), INT32_MAX),
               .cpu = CpuId::At(*cpu),
               .kind = Event::Kind::kGap};
}

// What the tools print around the events.
bool IsHeading(std::string_view text) {
  constexpr auto kStarts = std::to_array<std::string_view>({"#", "version = ", "cpus=", "TRACE:", "capturing trace"});
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return text.starts_with(start); }) ||
         (text.starts_with("CPU ") && text.ends_with(" is empty"));
}

std::string_view Unindented(std::string_view text) { return text.substr(text.find_first_not_of(" \t")); }

}  // namespace

StringId TextReader::Intern(std::string_view text, const Place& place) {
  if (const auto known = names_.find(text); known != names_.end()) return known->second;
  return names_[texts_.Copy(text)] = InternLoosely(text, place, trace_);
}

void TextReader::AddLine(const TextLine& line, Ledger& ledger) {
  const std::string_view text = Unindented(line.text);
  const std::optional<EventLine> event = ParseEventLine(line.text);
  if (!event && ReadOtherLine({text, line.offset, line.number})) {
    ledger.bytes.decoded += line.text.size();
  } else if (!event && text.starts_with("=>")) {
    ledger.Skip("frames of kernel stacks", {.bytes = line.text.size()});
  } else {
    const bool is_imported = event && ReadEvent(*event, line.place());
    ++ledger.records.read;
    ++(is_imported ? ledger.records.imported : ledger.records.rejected);
    (is_imported ? ledger.bytes.decoded : ledger.bytes.damaged) += line.text.size();
    if (is_imported) return;
    ledger.findings.Add(event ? Code::kBadRecord : Code::kMalformed, line.place(), [&] {
      return event ? fmt::format("{} has the fields {}", Excerpt(event->name), Excerpt(event->body))
                   : Excerpt(text) + " is no line of ftrace";
    });
  }
}

void TextReader::AddEmbedded(std::string_view text, uint64_t origin) {
  Ledger own;
  LineSplitter lines("the ftrace text", own, [&](const TextLine& line) {
    AddLine({line.text, origin + line.offset, line.number}, own);
  });
  lines.Add(text);
  lines.Finish();
  trace_.ledger.findings.Take(own.findings, [](Place& place) { place.line.reset(); });
}

bool TextReader::ReadOtherLine(const TextLine& line) {
  const std::string_view text = line.text;
  if (std::optional<Event> gap = ParseGap(text)) {
    gap->origin = line.offset;
    recording_.events.push_back(*gap);
    return true;
  }
  if (const std::string_view counts = After(text, "entries-in-buffer/entries-written:"); !counts.empty()) {
    const std::optional<int64_t> kept = LeadingNumber(counts);
    const std::optional<int64_t> written = LeadingNumber(After(counts, "/"));
    if (kept && written && *written > *kept) {
      overwritten_ += *written - *kept;
      overwritten_place_ = line.place();
    }
  }
  return IsHeading(text);
}

bool TextReader::ReadEvent(const EventLine& line, const Place& place) {
  Event event = {.ts = line.ts,
                 .origin = place.offset.value_or(0),
                 .tid = line.tid,
                 .tgid = line.tgid,
                 .cpu = {line.cpu},
                 .name = Intern(line.name, place),
                 .kind = KindOfName(line.name)};
  if (line.comm != "<...>" && line.tid != 0) event.comm = Intern(line.comm, place);
  event.is_in_interrupt = line.flags.size() > 2 && line.flags[2] != '.';

  std::string_view mark;
  if (event.kind == Event::Kind::kMark) {
    // trace-cmd puts the writer, or its address, first.
    const std::string_view writer = line.body.substr(0, line.body.find(' '));
    mark = line.name == "print" && writer.ends_with(':') ? After(line.body, writer) : line.body;
    ReadClockSync(mark, line.ts);
  } else if (event.kind != Event::Kind::kOther && !ReadFields(line, place, event) &&
             !ReadShortFields(line, place, event)) {
    return false;
  }
  arguments_.Clear();
  if (trace_.has_details)
    event.kind == Event::Kind::kMark ? arguments_.AddText("buf", mark) : EncodeArguments(line.body);
  event.texts = KeepTexts(mark, arguments_.encoded(), texts_);

  recording_.events.push_back(event);
  trace_.is_in_ticks |= line.is_in_ticks;
  return true;
}

bool TextReader::ReadFields(const EventLine& line, const Place& place, Event& event) {
  std::string_view body = line.body;
  std::optional<int64_t> state;
  for (std::string_view key, value; TakeField(body, key, value);) {
    if (key == "pid" || key == "next_pid" || key == "cpu_id") {
      event.other = ParseInt32(value);
    } else if (key == "comm" || key == "next_comm" || key == "newcomm") {
      event.other_comm = Intern(value, place);
    } else if (key == "prio" || key == "next_prio") {
      event.priority = ParseInt32(value);
    } else if (key == "prev_comm") {
      event.comm = Intern(value, place);
    } else if (key == "prev_pid") {
      event.tid = ParseInt32(value);
    } else if (key == "prev_state" || key == "state") {
      state = ParseInteger(value);
      if (!state && event.kind == Event::Kind::kSwitch) event.state = Intern(value, place);
    } else if (uint64_t flags = 0; key == "clone_flags" && event.kind == Event::Kind::kNewProcess) {
      if (value.starts_with("0x")) value.remove_prefix(2);
      std::from_chars(value.begin(), value.end(), flags, 16);
      event.kind = KindOfNewTask(flags);
    }
  }
  // Linux 6.14 took the pid out of task_rename.
  if (event.kind == Event::Kind::kRename && event.other == kUnknown) event.other = event.tid;
  const bool needs_state =
      event.kind == Event::Kind::kSwitch || event.kind == Event::Kind::kFrequency || event.kind == Event::Kind::kIdle;
  if (needs_state) event.value = state.value_or(0);
  return event.other >= 0 && event.tid >= 0 && (!needs_state || state || event.state);
}

// "sh:1642 [120] S ==> sshd:1639 [120]" and "sshd:1639 [120] CPU:002".
bool TextReader::ReadShortFields(const EventLine& line, const Place& place, Event& event) {
  std::string_view body = line.body;
  if (event.kind == Event::Kind::kSwitch) {
    const std::optional<ShortTask> previous = ParseShortTask(body.substr(0, body.find(" ==> ")));
    if (!previous || previous->rest.empty()) return false;
    event.tid = previous->tid;
    event.comm = Intern(previous->comm, place);
    event.state = Intern(previous->rest, place);
    body = After(body, " ==> ");
  }
  const std::optional<ShortTask> other = ParseShortTask(body);
  if (!other || (event.kind != Event::Kind::kSwitch && event.kind != Event::Kind::kWake)) return false;
  event.other = other->tid;
  event.other_comm = Intern(other->comm, place);
  event.priority = other->priority;
  return true;
}

void TextReader::ReadClockSync(std::string_view mark, int64_t ts) {
  if (!mark.starts_with("trace_event_clock_sync:")) return;
  const ScaledDecimal parent = ParseScaledDecimal(After(mark, "parent_ts="), 9);
  // 0 says that the two are one clock.
  if (parent.ok() && parent.value >= 0 && !monotonic_) monotonic_ = parent.value == 0 ? 0 : parent.value - ts;
  // Some versions of atrace cut the milliseconds to 32 bits.
  constexpr int64_t kYear2001 = 1'000'000'000'000'000'000;
  const ScaledDecimal wall = ParseScaledDecimal(After(mark, "realtime_ts="), 6);
  if (wall.ok() && wall.value > kYear2001 && !trace_.clock_offset_ns) trace_.clock_offset_ns = wall.value - ts;
}

void TextReader::EncodeArguments(std::string_view body) {
  for (std::string_view key, value; TakeField(body, key, value);) {
    const std::optional<int64_t> number =
        key.ends_with("comm") || key == "clone_flags" ? std::nullopt : ParseInteger(value);
    number ? arguments_.AddInteger(key, *number) : arguments_.AddText(key, value);
  }
  if (!body.empty()) arguments_.AddText("text", body);
}

void TextReader::ConvertTicks(uint64_t hertz) {
  if (!std::exchange(trace_.is_in_ticks, false)) return;
  for (Event& event : recording_.events) event.ts = SaturatedSum(__int128_t{event.ts} * 1'000'000'000 / hertz, 0);
}

Recording TextReader::Finish(int64_t shift) {
  auto& events = recording_.events;
  DateGaps(events);
  absl::flat_hash_map<CpuId, int64_t> first_by_cpu;
  for (Event& event : events) {
    event.ts = SaturatedSum(event.ts, shift);
    first_by_cpu.try_emplace(event.cpu, event.ts);
  }

  if (overwritten_ > 0) {
    // Each CPU has a ring of its own, so the trace is whole only once the last of them has started.
    Loss loss = {.reason = "the kernel's trace buffer wrapped, and the oldest events were overwritten",
                 .records = overwritten_};
    for (const auto& [cpu, ts] : first_by_cpu) loss.until = std::max(loss.until, std::optional(ts));
    trace_.ledger.AddLoss(std::move(loss), overwritten_place_);
  }
  return std::move(recording_);
}

}  // namespace ftrace

bool LooksLikeFtraceText(std::string_view head) {
  size_t others = 0;
  size_t events = 0;
  for (const std::string& line : HeadLines(head)) {
    const std::string_view text = ftrace::Unindented(line);
    if (text.starts_with("# tracer:") && others == 0) return true;
    if (ftrace::ParseEventLine(line)) {
      ++events;
    } else if (!ftrace::IsHeading(text) && !ftrace::ParseGap(text) && !text.starts_with("=>")) {
      ++others;
    }
  }
  return events > 0 && events >= others;
}

std::optional<Trace> ImportFtraceText(const ImportJob& job) {
  TraceBuilder builder(job.workers, job.options.details);
  builder.SetArgDecoder(FlatArguments::Decode);
  ftrace::TextReader reader(builder);
  Ledger& ledger = builder.trace().ledger;
  ForEachLine(job, ledger, [&](const TextLine& line) { reader.AddLine(line, ledger); });
  builder.trace().clocks.monotonic = reader.monotonic();
  if (const uint64_t hertz = job.options.frequency_hz.value_or(0); hertz > 0) reader.ConvertTicks(hertz);
  ftrace::Replay(reader.Finish(), builder);
  return std::move(builder).Finish();
}

}  // namespace assay
