#include "model/combine/merge.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <tuple>

#include "assay/error.h"
#include "base/text.h"
#include "model/combine/alignment.h"
#include "model/combine/combine.h"

namespace assay {
namespace {

std::string RankOf(const Trace& trace) {
  const auto found = std::ranges::find(trace.metadata, "distributedInfo.rank", &MetadataEntry::name);
  return found != trace.metadata.end() && found->integer ? fmt::format("rank {}", *found->integer) : "";
}

// The shortest of these that tells an input from the others: its rank, its file's name, its path, its number.
std::vector<MergedInput> LabelInputs(std::span<const Trace> traces) {
  const auto candidates = [&](const Trace& trace) {
    return std::array<std::string, 3>{RankOf(trace), std::filesystem::path(trace.source.name).filename(),
                                      trace.source.name};
  };
  std::array<absl::flat_hash_map<std::string, size_t>, 3> uses;
  for (const Trace& trace : traces) {
    for (size_t choice = 0; const std::string& label : candidates(trace)) ++uses.at(choice++)[label];
  }
  std::vector<MergedInput> inputs;
  for (const Trace& trace : traces) {
    const std::array labels = candidates(trace);
    std::string label = fmt::format("{} #{}", labels[1], inputs.size() + 1);
    for (size_t choice = labels.size(); choice-- > 0;) {
      if (!labels.at(choice).empty() && uses.at(choice)[labels.at(choice)] == 1) label = labels.at(choice);
    }
    inputs.push_back({trace.source.name, RepairUtf8(label), trace.source.format});
  }
  return inputs;
}

template <class Property>
void RequireAlike(std::span<const Trace> traces, std::string_view problem, const Property& property_of) {
  const Trace* first = nullptr;
  for (const Trace& trace : traces) {
    if (!property_of(trace).has_value()) continue;
    if (first == nullptr) first = &trace;
    if (property_of(trace) != property_of(*first))
      throw Error(fmt::format("{} and {} cannot be merged: {}", first->source.name, trace.source.name, problem));
  }
}

std::string Within(std::string_view label, std::string_view inner) {
  return inner.empty() ? std::string(label) : fmt::format("{}/{}", label, inner);
}

Findings AsFindingsOf(const MergedInput& input, const Findings& own) {
  Findings labelled;
  for (Finding finding : own.all()) {
    for (Occurrence& occurrence : finding.first) {
      occurrence.input = Within(input.label, occurrence.input);
      if (std::optional<int64_t>& ts = occurrence.place.ts) ts = SaturatedSum(*ts, input.shift_ns);
    }
    labelled.Append(finding);
  }
  return labelled;
}

void MarkAsInput(const MergedInput& input, Trace& trace) {
  // A profile without threads gets one, so that its samples can be told from those of the others.
  if (trace.threads.empty() && !trace.samples.empty()) {
    trace.threads.push_back(
        {.process = ProcessId::At(trace.processes.size()), .name = trace.dictionary.Intern(input.label)});
    trace.processes.emplace_back();
    for (Sample& sample : trace.samples) sample.thread = ThreadId::At(0);
  }
  for (Process& process : trace.processes) {
    process.input = trace.dictionary.Intern(Within(input.label, trace.dictionary[process.input]));
    if (!process.input_end && !trace.bounds.empty()) process.input_end = trace.bounds.end;
  }
  for (MetadataEntry& entry : trace.metadata) entry.name = Within(input.label, entry.name);
  for (Loss& loss : trace.ledger.losses) loss.reason = fmt::format("{}: {}", input.label, loss.reason);
  trace.ledger.findings = AsFindingsOf(input, trace.ledger.findings);
  trace.gpu.findings = AsFindingsOf(input, trace.gpu.findings);
}

// Samples of one name are added together, so those that count something else get another.
void SeparateUnlikeEvents(std::span<Trace> traces, std::span<const MergedInput> inputs) {
  std::map<std::string, std::tuple<std::string, bool, bool>> meanings;
  for (size_t index = 0; index < traces.size(); ++index) {
    Trace& trace = traces[index];
    absl::flat_hash_map<StringId, StringId> renamed;
    for (Sample& sample : trace.samples) {
      const auto [entry, is_new] = renamed.try_emplace(sample.event, sample.event);
      if (is_new) {
        const SampleEvent* const found = trace.FindEvent(sample.event);
        const SampleEvent event = found != nullptr ? *found : SampleEvent{};
        const std::string name(trace.dictionary[sample.event]);
        const std::tuple meaning = {std::string(trace.dictionary[event.unit]), event.is_summed, event.is_exhaustive};
        if (meanings.try_emplace(name, meaning).first->second != meaning)
          entry->second = trace.dictionary.Intern(fmt::format("{} of {}", name, inputs[index].label));
      }
      sample.event = entry->second;
    }
    for (SampleEvent& event : trace.sample_events)
      event.name = renamed.try_emplace(event.name, event.name).first->second;
  }
}

// What the inputs say of one kind of sample holds only where they agree.
void UniteSampleEvents(std::vector<SampleEvent>& events) {
  std::vector<SampleEvent> united;
  for (const SampleEvent& event : events) {
    const auto known = std::ranges::find(united, event.name, &SampleEvent::name);
    if (known == united.end()) {
      united.push_back(event);
      continue;
    }
    if (known->interval_ns != event.interval_ns) known->interval_ns.reset();
    if (known->period != event.period) known->period.reset();
  }
  events = std::move(united);
}

TimeBounds MergedBounds(const Trace& trace, const MergedInput& input) {
  if (trace.bounds.empty()) return {};
  return {SaturatedSum(trace.bounds.start, input.shift_ns), SaturatedSum(trace.bounds.end, input.shift_ns)};
}

bool Overlap(TimeBounds a, TimeBounds b) { return std::max(a.start, b.start) <= std::min(a.end, b.end); }

// Returns one more than the highest.
int64_t ShiftCpus(int64_t shift, Trace& trace) {
  int64_t end = 0;
  for (const schema::ModelTable& table : schema::Tables()) {
    const auto field = std::ranges::find(table.fields, "cpu", &schema::ModelField::name);
    for (size_t row = 0; field != table.fields.end() && row < table.size(trace); ++row) {
      const schema::Cell cpu = field->get(trace, row);
      if (cpu && !field->set(trace, row, *cpu + shift)) throw Error("together the inputs have too many CPUs");
      if (cpu) end = std::max(end, *cpu + shift + 1);
    }
  }
  return end;
}

// One CPU cannot have run the threads of two inputs at once.
void SeparateCpus(std::span<Trace> traces, std::span<MergedInput> inputs) {
  TimeBounds scheduled;
  int64_t next_cpu = 0;
  for (size_t index = 0; index < traces.size(); ++index) {
    if (traces[index].sched.empty()) continue;
    const TimeBounds bounds = MergedBounds(traces[index], inputs[index]);
    if (Overlap(bounds, scheduled)) inputs[index].cpu_shift = next_cpu;
    next_cpu = std::max(next_cpu, ShiftCpus(inputs[index].cpu_shift, traces[index]));
    scheduled.Include(bounds);
  }
}

// A recording of samples or scheduling, and a trace of slices, may be two views of one process. They are taken to be
// if they overlap in time and have a thread with the same pid and tid, which no other trace of slices has.
class SameThreads {
 public:
  // All traces with slices must come before the others.
  void Add(size_t part_index, TimeBounds bounds, TracePart& part) {
    const Trace& trace = *part.trace;
    for (size_t row = 0; row < trace.threads.size(); ++row) {
      const Thread& thread = trace.threads[row];
      const Identifier pid = trace.processes[thread.process.index].pid;
      if (!pid || !thread.tid) continue;
      std::vector<Owner>& owners = owners_[std::pair(trace.dictionary[pid], trace.dictionary[thread.tid])];
      if (trace.slices.size() > 0) {
        owners.push_back({{part_index, row}, thread.process, bounds});
        continue;
      }
      const auto overlaps = [&](const Owner& owner) { return Overlap(owner.bounds, bounds); };
      if (std::ranges::count_if(owners, overlaps) == 1) Join(row, *std::ranges::find_if(owners, overlaps), part);
    }
  }

 private:
  struct Owner {
    TracePart::Row thread;
    ProcessId process;
    TimeBounds bounds;
  };

  static void Join(size_t row, const Owner& owner, TracePart& part) {
    const Trace& trace = *part.trace;
    part.same_threads.resize(trace.threads.size());
    part.same_processes.resize(trace.processes.size());
    part.same_threads[row] = owner.thread;
    part.same_processes[trace.threads[row].process.index] = {owner.thread.part, owner.process.index};
    // The thread has its timeline from the other trace.
    part.keeps = [&trace](schema::TableId table, size_t index) {
      return table != schema::TableId::kTimeline || trace.timelines[index].rows.size() > 0;
    };
  }

  absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<Owner>> owners_;
};

std::vector<TracePart> MakeParts(std::span<Trace> traces, std::span<const MergedInput> inputs) {
  std::vector<size_t> order(traces.size());
  std::iota(order.begin(), order.end(), 0);
  const bool may_join =
      !std::ranges::stable_partition(order, [&](size_t index) { return traces[index].slices.size() > 0; }).empty();
  std::vector<TracePart> parts;
  SameThreads same;
  for (const size_t index : order) {
    Trace& trace = traces[index];
    parts.push_back({&trace, std::make_shared<Arguments>(std::move(trace.arguments)), inputs[index].shift_ns});
    if (may_join) same.Add(parts.size() - 1, MergedBounds(trace, inputs[index]), parts.back());
  }
  return parts;
}

// "chrome-json", or "chrome-json+perf".
std::string JoinDistinct(std::span<const Trace> traces, std::string Trace::Source::*member, std::string_view joint) {
  std::vector<std::string_view> texts;
  absl::flat_hash_set<std::string_view> seen = {""};
  for (const Trace& trace : traces) {
    if (seen.insert(trace.source.*member).second) texts.push_back(trace.source.*member);
  }
  return fmt::to_string(fmt::join(texts, joint));
}

}  // namespace

Trace Merge(std::vector<Trace> traces, std::span<const TimeOffset> offsets, const Workers& workers) {
  workers.ForEach(traces.size(), [&](size_t index, size_t /*worker*/) { traces[index].Link(); });
  RequireAlike(traces, "one counts ticks of an unknown length (see --frequency)", [](const Trace& trace) {
    return trace.bounds.empty() ? std::nullopt : std::optional(trace.is_in_ticks);
  });
  RequireAlike(traces, "their kernels order priorities in opposite ways", [](const Trace& trace) {
    return trace.kernel.events.empty() ? std::nullopt : std::optional(trace.kernel.larger_is_urgent);
  });
  std::vector<MergedInput> inputs = LabelInputs(traces);
  const Alignment alignment = Align(traces, offsets, inputs);
  for (size_t index = 0; index < traces.size(); ++index) MarkAsInput(inputs[index], traces[index]);
  SeparateUnlikeEvents(traces, inputs);
  SeparateCpus(traces, inputs);

  Trace merged = Combine(MakeParts(traces, inputs), workers);
  UniteSampleEvents(merged.sample_events);
  merged.clock_offset_ns = alignment.clock_offset_ns;
  merged.clocks = alignment.clocks;
  merged.source.format = JoinDistinct(traces, &Trace::Source::format, "+");
  merged.source.compression = JoinDistinct(traces, &Trace::Source::compression, ", ");
  merged.source.producer = JoinDistinct(traces, &Trace::Source::producer, ", ");
  const auto reference = std::ranges::find(inputs, "reference", &MergedInput::aligned_by);
  for (size_t index = 0; index < traces.size(); ++index) {
    const MergedInput& input = inputs[index];
    for (const std::string& cut : traces[index].source.cuts)
      merged.source.cuts.push_back(fmt::format("{}: {}", input.label, cut));
    if (!input.aligned_by.empty()) continue;
    merged.ledger.findings.Add(Code::kUnrelatedClocks, {}, [&] {
      return fmt::format("{} and {} declare no clock in common; --offset moves one", reference->label, input.label);
    });
  }
  merged.source.inputs = std::move(inputs);
  return merged;
}

}  // namespace assay
