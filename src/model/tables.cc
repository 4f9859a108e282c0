#include "model/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <mutex>

#include "model/dependency_tables.h"
#include "model/graphics_tables.h"
#include "model/profile_tables.h"
#include "model/scheduling_tables.h"
#include "model/table_columns.h"

namespace assay {
namespace {

using namespace columns;

TableSchema SliceTable(const Trace& trace) {
  const Slices& slices = trace.slices;
  const SliceDetails& details = trace.slice_details;
  const auto category = [&](size_t row) { return trace.dictionary[slices.label[row]].category; };
  return {"slice",
          slices.size(),
          {RowNumber("id"), Values("ts", slices.ts), Values("dur", slices.dur), Values("self_dur", slices.self_dur),
           Values("track_id", slices.track), MakeColumn<StringId>("category", category),
           MakeColumn<StringId>("name", [&](size_t row) { return trace.SliceName(row); }),
           Values("depth", slices.depth), Values("parent_id", slices.parent), Values("arg_set_id", details.arguments),
           MakeColumn("thread_ts", [&](size_t row) { return KnownTime(details.thread_ts[row]); }),
           MakeColumn("thread_dur", [&](size_t row) { return KnownTime(details.thread_dur[row]); }),
           Values("byte_offset", details.byte_offset), MakeColumn<StringId>("cat", category), RowNumber("slice_id")}};
}

TableSchema StepTable(const Trace& trace) {
  const auto& steps = trace.steps;
  return {"slice_step",
          steps.size(),
          {RowNumber("id"), Member("slice_id", steps, &SliceStep::slice), Member("ts", steps, &SliceStep::ts),
           Interned("step", trace, [&](size_t row) { return trace.dictionary[steps[row].label].name; }),
           Member("is_past", steps, &SliceStep::is_past), Member("arg_set_id", steps, &SliceStep::arguments)}};
}

enum class Owner : uint8_t { kNone, kThread, kProcess, kCpu };

TableSchema TrackTable(std::string name, const Trace& trace, std::initializer_list<TimelineKind> kinds, Owner owner) {
  static constexpr std::array<std::string_view, 5> kTypes = {"thread", "async", "process", "global", "counter"};
  const auto ids = std::make_shared<std::vector<TrackId>>();
  for (size_t index = 0; index < trace.tracks.size(); ++index) {
    const Timeline& timeline = trace.TimelineOf(TrackId::At(index));
    const bool is_owned = owner == Owner::kProcess ? !!timeline.process : owner != Owner::kCpu || timeline.cpu;
    if (is_owned && std::ranges::count(kinds, timeline.kind) > 0) ids->push_back(TrackId::At(index));
  }
  const auto track = [&trace, ids](size_t row) { return trace.tracks[(*ids)[row].index]; };
  const auto timeline = [&trace, track](size_t row) { return trace.timelines[track(row).timeline.index]; };
  TableSchema table = {
      std::move(name),
      ids->size(),
      {MakeColumn("id", [ids](size_t row) { return (*ids)[row]; }),
       Interned("name", trace, [timeline](size_t row) { return timeline(row).name; }),
       MakeTextColumn("type", [timeline](size_t row) { return kTypes.at(static_cast<size_t>(timeline(row).kind)); }),
       MakeColumn("parent_id",
                  [track](size_t row) { return track(row).lane > 0 ? track(row).timeline : TimelineId{}; }),
       MakeColumn("lane", [track](size_t row) { return track(row).lane; })}};
  if (owner == Owner::kThread)
    table.columns.push_back(MakeColumn("utid", [timeline](size_t row) { return timeline(row).thread; }));
  if (owner == Owner::kProcess)
    table.columns.push_back(MakeColumn("upid", [timeline](size_t row) { return timeline(row).process; }));
  if (owner == Owner::kCpu)
    table.columns.push_back(MakeColumn("cpu", [timeline](size_t row) { return timeline(row).cpu; }));
  if (*kinds.begin() == TimelineKind::kCounter)
    table.columns.push_back(Interned("unit", trace, [timeline](size_t row) { return timeline(row).unit; }));
  return table;
}

// The columns that processes and threads share. An id that is not a number stands in for a missing name.
template <class Entity>
TableSchema EntityTable(std::string name, const Trace& trace, const std::vector<Entity>& rows,
                        Identifier Entity::*member, const std::string& id_name) {
  const auto id_text = [&trace, &rows, member](size_t row) {
    return rows[row].*member ? std::optional(trace.dictionary[rows[row].*member]) : std::nullopt;
  };
  const auto id_number = [id_text](size_t row) { return ParseInteger(id_text(row).value_or("")); };
  const auto shown_name = [&trace, &rows, id_text, id_number](size_t row) {
    if (rows[row].name) return std::optional(std::string(trace.dictionary[rows[row].name]));
    return id_number(row) ? std::nullopt : id_text(row);
  };
  return {
      std::move(name),
      rows.size(),
      {RowNumber("id"), RowNumber("u" + id_name), MakeColumn(id_name, id_number), MakeTextColumn("name", shown_name),
       Member("start_ts", rows, &Entity::start), Member("end_ts", rows, &Entity::end),
       MakeTextColumn(id_name + "_text", id_text), Member("sort_index", rows, &Entity::sort_index)}};
}

TableSchema ProcessTable(const Trace& trace) {
  TableSchema table = EntityTable("process", trace, trace.processes, &Process::pid, "pid");
  table.columns.push_back(Interned("labels", trace, [&](size_t row) { return trace.processes[row].labels; }));
  table.columns.push_back(Interned("input", trace, [&](size_t row) { return trace.processes[row].input; }));
  return table;
}

TableSchema ThreadTable(const Trace& trace) {
  TableSchema table = EntityTable("thread", trace, trace.threads, &Thread::tid, "tid");
  table.columns.push_back(Member("upid", trace.threads, &Thread::process));
  table.columns.push_back(MakeColumn("is_main_thread", [&](size_t row) {
    const Thread& thread = trace.threads[row];
    const Identifier pid = trace.processes[thread.process.index].pid;
    return thread.tid && pid ? std::optional(thread.tid == pid) : std::nullopt;
  }));
  table.columns.push_back(Member("is_summary", trace.threads, &Thread::is_summary));
  table.columns.push_back(MakeTextColumn("role", [&](size_t row) { return RoleName(trace.threads[row].role); }));
  return table;
}

TableSchema CounterTable(const Trace& trace) {
  const auto& counters = trace.counters;
  return {
      "counter",
      counters.size(),
      {RowNumber("id"), Member("ts", counters, &CounterValue::ts), Member("track_id", counters, &CounterValue::track),
       MakeColumn<double>("value", [&](size_t row) { return counters[row].value.AsDouble(); }),
       MakeColumn<Int128>("int_value", [&](size_t row) { return counters[row].value.AsInteger(); })}};
}

// "args.frames[12].url" is "args.frames.url".
std::string FlatKey(std::string_view key) {
  std::string flat;
  for (size_t open = key.find('['); open != std::string_view::npos; open = key.find('[')) {
    const size_t close = key.find_first_not_of("0123456789", open + 1);
    const bool is_index = close != std::string_view::npos && close > open + 1 && key[close] == ']';
    flat += key.substr(0, is_index ? open : open + 1);
    key.remove_prefix((is_index ? close : open) + 1);
  }
  return flat += key;
}

TableSchema ArgsTable(const Trace& trace, const Workers& workers) {
  struct Prepared {
    std::once_flag once;
    const DecodedArguments* arguments = nullptr;
    std::vector<std::string> flat_keys;
  };
  const auto prepared = std::make_shared<Prepared>();
  const auto prepare = [prepared, &trace, &workers] {
    std::call_once(prepared->once, [&] {
      prepared->arguments = &trace.arguments.Decode(workers);
      const Dictionary& keys = prepared->arguments->keys;
      for (size_t key = 0; key < keys.string_count(); ++key)
        prepared->flat_keys.push_back(FlatKey(keys[StringId::At(key)]));
    });
    return prepared->arguments->rows.size();
  };
  const auto arg = [prepared](size_t row) -> const Arg& { return prepared->arguments->rows[row]; };
  const auto integer = [arg](size_t row) {
    const std::optional<Number> number = arg(row).number();
    return number ? number->AsInteger() : std::nullopt;
  };
  const auto real = [arg](size_t row) {
    return arg(row).type == ArgType::kReal ? std::optional(std::bit_cast<double>(arg(row).bits)) : std::nullopt;
  };
  constexpr size_t kTypicalArgsPerSlice = 4;
  return {
      "args",
      kTypicalArgsPerSlice * trace.slices.size(),
      {RowNumber("id"), MakeColumn("arg_set_id", [arg](size_t row) { return arg(row).set; }),
       MakeTextColumn("flat_key",
                      [arg, prepared](size_t row) { return Text(prepared->flat_keys[arg(row).key.index]); }),
       MakeTextColumn("key", [arg, prepared](size_t row) { return prepared->arguments->keys[arg(row).key]; }),
       MakeColumn<Int128>("int_value", integer),
       MakeTextColumn("string_value", [arg](size_t row) { return arg(row).text(); }),
       MakeColumn<double>("real_value", real),
       MakeTextColumn("value_type", [arg](size_t row) { return kArgTypeNames.at(static_cast<size_t>(arg(row).type)); }),
       MakeTextColumn("display_value", [arg](size_t row) { return DisplayValue(arg(row)); })},
      prepare};
}

std::vector<TableSchema> LedgerTables(const Trace& trace) {
  const std::span<const Finding> findings = trace.ledger.findings.all();
  const auto info = [findings](size_t row) { return Describe(findings[row].code); };
  const auto place = [findings](size_t row) { return findings[row].first.front().place; };
  const auto& losses = trace.ledger.losses;
  const auto loss_duration = [&](size_t row) {
    const Loss& loss = losses[row];
    return loss.from && loss.until ? std::optional(*loss.until - *loss.from) : std::nullopt;
  };
  return {
      {"finding",
       findings.size(),
       {RowNumber("id"), MakeTextColumn("code", [info](size_t row) { return info(row).name; }),
        MakeTextColumn("severity", [info](size_t row) { return SeverityName(info(row).severity); }),
        MakeColumn("count", [findings](size_t row) { return findings[row].count; }),
        MakeTextColumn("message", [findings](size_t row) { return findings[row].Message(); }),
        MakeColumn("ts", [place](size_t row) { return place(row).ts; }),
        MakeColumn("byte_offset", [place](size_t row) { return place(row).offset; }),
        MakeColumn("line", [place](size_t row) { return place(row).line; }),
        MakeColumn("record", [place](size_t row) { return place(row).record; })}},
      {"loss",
       losses.size(),
       {RowNumber("id"), Member("ts", losses, &Loss::from), MakeColumn("dur", loss_duration),
        Member("cpu", losses, &Loss::cpu), Member("utid", losses, &Loss::thread),
        Member("upid", losses, &Loss::process),
        MakeTextColumn("reason", [&](size_t row) { return losses[row].reason; }),
        Member("records", losses, &Loss::records), Member("bytes", losses, &Loss::bytes),
        MakeTextColumn("code", [&](size_t row) { return Describe(losses[row].code).name; })}},
  };
}

TableSchema MetadataTable(const Trace& trace) {
  const auto& entries = trace.metadata;
  return {"metadata",
          entries.size(),
          {RowNumber("id"), MakeTextColumn("name", [&](size_t row) { return entries[row].name; }),
           MakeTextColumn("key_type", [](size_t) { return Text("single"); }),
           Member("int_value", entries, &MetadataEntry::integer),
           MakeTextColumn("str_value", [&](size_t row) { return entries[row].text; })}};
}

TableSchema BoundsTable(const Trace& trace) {
  const TimeBounds bounds = trace.bounds;
  return {
      "trace_bounds",
      1,
      {MakeColumn("start_ts", [bounds](size_t) { return bounds.empty() ? std::nullopt : std::optional(bounds.start); }),
       MakeColumn("end_ts", [bounds](size_t) { return bounds.empty() ? std::nullopt : std::optional(bounds.end); }),
       MakeColumn("clock_offset", [&](size_t) { return trace.clock_offset_ns; })}};
}

}  // namespace

std::optional<std::string> DisplayValue(const Arg& arg) {
  const std::optional<Number> number = arg.number();
  if (!number) return std::optional<std::string>(arg.text());
  if (arg.type == ArgType::kBool) return arg.bits != 0 ? "true" : "false";
  return number->Spell();
}

std::vector<TableSchema> DescribeTables(const Trace& trace, const Workers& workers) {
  using enum TimelineKind;
  std::vector<TableSchema> tables = {
      SliceTable(trace),
      StepTable(trace),
      TrackTable("track", trace, {kThread, kAsync, kProcess, kGlobal, kCounter}, Owner::kNone),
      TrackTable("thread_track", trace, {kThread}, Owner::kThread),
      TrackTable("process_track", trace, {kAsync, kProcess}, Owner::kProcess),
      TrackTable("counter_track", trace, {kCounter}, Owner::kNone),
      TrackTable("process_counter_track", trace, {kCounter}, Owner::kProcess),
      TrackTable("cpu_counter_track", trace, {kCounter}, Owner::kCpu),
      ThreadTable(trace),
      ProcessTable(trace),
      CounterTable(trace),
      ArgsTable(trace, workers),
      MetadataTable(trace),
      BoundsTable(trace),
  };
  for (const auto& group : {DependencyTables(trace), SampleTables(trace), SchedulingTables(trace), KernelTables(trace),
                            HardwareTables(trace), GraphicsTables(trace), LedgerTables(trace)}) {
    tables.insert(tables.end(), group.begin(), group.end());
  }
  return tables;
}

}  // namespace assay
