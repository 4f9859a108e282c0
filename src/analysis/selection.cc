#include "analysis/selection.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <array>
#include <iterator>
#include <map>

#include "assay/error.h"
#include "base/text.h"
#include "base/units.h"

namespace assay {
namespace {

int64_t Resolve(const Moment& moment, const TimeBounds& bounds) {
  if (!moment.from_trace_start || bounds.empty()) return moment.ns;
  return static_cast<int64_t>(std::clamp<Int128>(Int128{bounds.start} + moment.ns, kUnknownTime, kEndOfTime));
}

// Kineto pads the names of its streams.
std::string_view TrimEnd(std::string_view name) { return name.substr(0, name.find_last_not_of(' ') + 1); }

bool HasDuration(const Trace& trace, const Timeline& timeline) {
  const int64_t* const durations = trace.slices.dur.begin();
  return std::any_of(durations + timeline.rows.first, durations + timeline.rows.last,
                     [](int64_t dur) { return dur != 0; });
}

absl::flat_hash_map<StringId, size_t> CountByEvent(const Trace& trace) {
  absl::flat_hash_map<StringId, size_t> counts;
  for (auto run = trace.samples.begin(); run != trace.samples.end();) {
    const auto end =
        std::find_if(run, trace.samples.end(), [&](const Sample& each) { return each.event != run->event; });
    counts[run->event] += static_cast<size_t>(end - run);
    run = end;
  }
  return counts;
}

// perf adds to the names that people type: "cycles" may be "cycles:u", "cycles/freq=99/" or "cpu_core/cycles/".
StringId MatchEvent(const std::map<std::string_view, StringId>& kinds, const std::string& wanted) {
  if (const auto exact = kinds.find(wanted); exact != kinds.end()) return exact->second;
  const std::array patterns = {wanted, wanted + "[:/]*", "*[:/]" + wanted, "*/" + wanted + "[:/,]*"};
  std::vector<std::string> matches;
  StringId match;
  for (const auto& [name, event] : kinds) {
    if (!MatchesAny(patterns, name)) continue;
    matches.push_back(Excerpt(name));
    match = event;
  }
  if (matches.size() > 1)
    throw Error(fmt::format("--event {} could be any of {}", Excerpt(wanted), fmt::join(matches, ", ")));
  return match;
}

// pprof's tools write a kind with its unit: "alloc_space/bytes".
StringId MatchEventAndUnit(const Trace& trace, const std::string& wanted) {
  const auto found = std::ranges::find_if(trace.sample_events, [&](const SampleEvent& each) {
    return each.unit && wanted == fmt::format("{}/{}", trace.dictionary[each.name], trace.dictionary[each.unit]);
  });
  return found != trace.sample_events.end() ? found->name : StringId{};
}

// The producer's choice, or else the most frequent kind.
StringId DefaultEvent(const Trace& trace, const std::map<std::string_view, StringId>& kinds,
                      const absl::flat_hash_map<StringId, size_t>& counts) {
  for (const SampleEvent& each : trace.sample_events) {
    if (each.is_default && counts.contains(each.name)) return each.name;
  }
  const auto most = std::ranges::max_element(kinds, {}, [&](const auto& kind) { return counts.at(kind.second); });
  return most != kinds.end() ? most->second : StringId{};
}

// A profile lists a count ahead of the amounts that go with it: "samples" and "cpu", "alloc_objects" and "alloc_space".
const SampleEvent& CountThatGoesWith(const Trace& trace, const SampleEvent& event) {
  for (auto each = std::make_reverse_iterator(&event + 1); each.base() != trace.sample_events.data(); ++each) {
    if (!each->unit || trace.dictionary[each->unit] == "count" || trace.dictionary[each->name] == "samples")
      return *each;
  }
  throw Error(fmt::format("--weight count: the profile has sums of {}, and does not say of how many samples",
                          Excerpt(trace.dictionary[event.name])));
}

}  // namespace

Selection::Selection(const Trace& trace, const Filter& filter, Weight weight) : trace_(trace) {
  SelectWindow(filter);
  SelectThreads(filter);
  SelectTimelines(filter);
  SelectEvent(filter, weight);
  if (!filter.names.empty()) SelectNames(filter.names);
}

void Selection::SelectNames(const std::vector<std::string>& patterns) {
  matching_names_.resize(trace_.dictionary.string_count() + 1);
  for (size_t index = 0; index < trace_.dictionary.string_count(); ++index) {
    matching_names_[index] = MatchesAny(patterns, trace_.dictionary[StringId::At(index)]);
  }
}

void Selection::SelectWindow(const Filter& filter) {
  if (filter.from) from_ = Resolve(*filter.from, trace_.bounds);
  if (filter.until) until_ = Resolve(*filter.until, trace_.bounds);
  is_windowed_ = filter.from || filter.until;
  // In a trace of over 292 years, an open slice's self time does not fit the model's column.
  is_clipped_ = is_windowed_ || Int128{trace_.bounds.end} - trace_.bounds.start > kEndOfTime;
  if (filter.from && filter.until && from_ >= until_) throw Error("--from must be earlier than --until");
  const auto has_unit = [](const std::optional<Moment>& moment) { return moment && moment->from_trace_start; };
  if (trace_.is_in_ticks && (has_unit(filter.from) || has_unit(filter.until)))
    throw Error("the trace's times are in ticks: give --from and --until as bare timestamps, or give --frequency");
}

// By id, by name, or as reports describe it.
void Selection::SelectThreads(const Filter& filter) {
  const auto matches = [&](std::span<const std::string> patterns, auto row, Identifier id, StringId name,
                           StringId labels = {}) {
    const Dictionary& dictionary = trace_.dictionary;
    return patterns.empty() || MatchesAny(patterns, dictionary[id]) ||
           MatchesAny(patterns, TrimEnd(dictionary[name])) || (labels && MatchesAny(patterns, dictionary[labels])) ||
           std::find(patterns.begin(), patterns.end(), trace_.Describe(row)) != patterns.end();
  };
  has_whole_processes_ = filter.threads.empty();
  has_all_threads_ = has_whole_processes_ && filter.processes.empty();
  for (const Process& process : trace_.processes) {
    const bool is_in_input = process.input && MatchesAny(filter.processes, trace_.dictionary[process.input]);
    processes_.push_back(is_in_input || matches(filter.processes, ProcessId::At(processes_.size()), process.pid,
                                                process.name, process.labels));
  }
  for (const Thread& thread : trace_.threads) {
    threads_.push_back(processes_[thread.process.index] &&
                       matches(filter.threads, ThreadId::At(threads_.size()), thread.tid, thread.name));
  }
}

void Selection::SelectTimelines(const Filter& filter) {
  enum Group : uint8_t { kWork, kAsync, kSummary };
  std::vector<std::pair<TimelineId, Group>> candidates;
  bool threads_take_time = false;
  bool has_async = false;
  for (size_t index = 0; index < trace_.timelines.size(); ++index) {
    const Timeline& timeline = trace_.timelines[index];
    const bool in_process = timeline.process ? processes_[timeline.process.index] : filter.processes.empty();
    const bool is_wanted = timeline.thread ? threads_[timeline.thread.index] : in_process && filter.threads.empty();
    if (!is_wanted || timeline.kind == TimelineKind::kCounter || timeline.rows.size() == 0) continue;
    const bool is_summary = timeline.thread && trace_.threads[timeline.thread.index].is_summary;
    const Group group = timeline.kind == TimelineKind::kAsync ? kAsync : is_summary ? kSummary : kWork;
    candidates.emplace_back(TimelineId::At(index), group);
    threads_take_time = threads_take_time || (group == kWork && HasDuration(trace_, timeline));
    has_async |= group == kAsync;
  }

  Tracks tracks = filter.tracks;
  if (tracks == Tracks::kAuto) tracks = threads_take_time ? Tracks::kThreads : Tracks::kAll;
  const bool is_profile = !trace_.samples.empty() || !trace_.sample_events.empty();
  uses_samples_ = filter.samples || filter.event || (!threads_take_time && !has_async && is_profile);

  std::array<size_t, 3> omitted{};
  for (const auto& [id, group] : candidates) {
    if (tracks == Tracks::kAll || group == (tracks == Tracks::kAsync ? kAsync : kWork)) {
      timelines_.push_back(id);
    } else {
      omitted[group] += trace_.timelines[id.index].rows.size();
    }
  }
  if (filter.tracks != Tracks::kAuto || uses_samples_) return;
  const auto note = [&](size_t count, std::string_view kind, std::string_view reason) {
    if (count > 0)
      left_out_.push_back({Caveat::Kind::kScope, fmt::format("leaves out {}: {}", Counted(count, kind), reason)});
  };
  note(omitted[kAsync], "async slice", "async time is no thread's (see --tracks async)");
  note(omitted[kSummary], "summary slice", "the producer's totals would count time twice (see --tracks all)");
}

void Selection::SelectEvent(const Filter& filter, Weight weight) {
  const absl::flat_hash_map<StringId, size_t> counts = CountByEvent(trace_);
  std::map<std::string_view, StringId> kinds;
  for (const auto& [event, count] : counts) kinds[trace_.dictionary[event]] = event;

  // Samples of different kinds are never added together.
  event_ = filter.event ? MatchEvent(kinds, *filter.event) : DefaultEvent(trace_, kinds, counts);
  if (filter.event && !event_) event_ = MatchEventAndUnit(trace_, *filter.event);
  if (const SampleEvent* described = trace_.FindEvent(event_)) {
    is_summed_ = described->is_summed;
    if (is_summed_ && uses_samples_ && weight == Weight::kCount) described = &CountThatGoesWith(trace_, *described);
    event_ = described->name;
    if (trace_.dictionary[described->unit] != "count") unit_ = trace_.dictionary[described->unit];
  }
  std::vector<std::string> others;
  for (const auto& [name, event] : kinds) {
    if (event != event_ && others.size() < 8) others.push_back(Excerpt(name));
  }
  if (filter.event && !event_ && !others.empty()) {
    left_out_.push_back({Caveat::Kind::kScope, fmt::format("no samples are of {}; there are some of {}",
                                                           Excerpt(*filter.event), fmt::join(others, ", "))});
  }
  if (uses_samples_ && is_windowed_ && !trace_.samples.empty() && trace_.samples.front().ts == kUnknownTime)
    left_out_.push_back({Caveat::Kind::kScope, "leaves out the samples that have no time, as no window holds them"});
  if (uses_samples_ && !others.empty() && !filter.event) {
    left_out_.push_back(
        {Caveat::Kind::kScope, fmt::format("leaves out samples of {} (see --event)", fmt::join(others, ", "))});
  }
}

bool Selection::IsInWindow(size_t row) const {
  const int64_t start = trace_.slices.ts[row];
  return start < until_ && from_ <= trace_.SliceEnd(row) && (start >= from_ || trace_.slices.end(row) > from_);
}

std::vector<uint64_t> Selection::SelfInWindow(RowRange rows) const {
  std::vector<uint64_t> self(rows.size());
  for (size_t row = rows.first; row < rows.last; ++row) {
    const auto total = static_cast<uint64_t>(Clip(row).total());
    self[row - rows.first] = total;
    if (const SliceId parent = trace_.slices.parent[row]) self[parent.index - rows.first] -= total;
  }
  return self;
}

std::vector<Caveat> Selection::WindowCaveats() const {
  std::vector<Caveat> caveats = LossCaveats(trace_, from_, until_);
  if (is_windowed_ && !trace_.bounds.empty() && window().empty()) {
    caveats.push_back({Caveat::Kind::kScope,
                       fmt::format("the window is outside the trace, which runs from {} to {} {}; a time with a unit, "
                                   "such as 1.5s, counts from its start",
                                   trace_.bounds.start, trace_.bounds.end, TimeUnit(trace_))});
  }
  return caveats;
}

std::vector<Caveat> Selection::Caveats() const {
  std::vector<Caveat> caveats = WindowCaveats();
  caveats.insert(caveats.end(), left_out_.begin(), left_out_.end());
  return caveats;
}

}  // namespace assay
