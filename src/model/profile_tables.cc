#include "model/profile_tables.h"

#include <algorithm>
#include <array>
#include <memory>

#include "model/table_columns.h"

namespace assay {
namespace {

using namespace columns;

StringId ThreadNameAt(const Trace& trace, const Sample& sample) {
  if (!sample.thread) return {};
  const auto& names = trace.thread_names;
  const auto next = std::partition_point(names.begin(), names.end(), [&](const ThreadName& each) {
    return std::pair(each.thread, each.since) <= std::pair(sample.thread, sample.ts);
  });
  const bool is_known = sample.ts != kUnknownTime && next != names.begin() && next[-1].thread == sample.thread;
  return is_known ? next[-1].name : trace.threads[sample.thread.index].name;
}

TableSchema AuxStreamTable(const Trace& trace) {
  const auto& streams = trace.aux_streams;
  const auto total = [&](std::string name, uint64_t AuxTotals::*member) {
    return MakeColumn(std::move(name), [&streams, member](size_t row) { return streams[row].totals.*member; });
  };
  return {"aux_stream",
          streams.size(),
          {RowNumber("id"), Member("cpu", streams, &AuxStream::cpu), Member("tid", streams, &AuxStream::tid),
           MakeTextColumn("type", [&](size_t row) { return streams[row].type; }), total("bytes", &AuxTotals::bytes),
           MakeColumn("missing_bytes", [&](size_t row) { return streams[row].missing(); }),
           total("unannounced_bytes", &AuxTotals::unannounced), total("repeated_bytes", &AuxTotals::repeated),
           total("truncated", &AuxTotals::truncated), total("partial", &AuxTotals::partial),
           total("collisions", &AuxTotals::collisions)}};
}

TableSchema SpeTable(const Trace& trace) {
  static constexpr std::array<std::string_view, 5> kOperations = {"", "other", "load", "store", "branch"};
  static constexpr std::array kAddressNames = {"pc", "branch_target", "data_va", "data_pa"};
  static constexpr std::array kLatencyNames = {"total_latency", "issue_latency", "translation_latency"};
  static constexpr std::array kEventNames = {"exception",  "retired",  "l1d_access",    "l1d_refill",
                                             "tlb_access", "tlb_walk", "not_taken",     "mispredicted",
                                             "llc_access", "llc_miss", "remote_access", "misaligned"};
  const auto sample_rows = std::make_shared<std::vector<uint32_t>>();
  sample_rows->reserve(trace.spe_records.size());
  for (size_t row = 0; row < trace.samples.size(); ++row) {
    if (trace.samples[row].spe) sample_rows->push_back(static_cast<uint32_t>(row));
  }
  const auto sample = [&trace, sample_rows](size_t row) -> const Sample& { return trace.samples[(*sample_rows)[row]]; };
  const auto record = [&trace, sample](size_t row) -> const SpeRecord& {
    return trace.spe_records[sample(row).spe.index];
  };
  const auto if_known = [](bool is_known, auto value) { return is_known ? std::optional(value) : std::nullopt; };
  const auto has_operation = [record](size_t row) { return record(row).operation != SpeRecord::Operation::kUnknown; };

  TableSchema table = {
      "spe_record",
      sample_rows->size(),
      {RowNumber("id"), MakeColumn("ts", [sample](size_t row) { return KnownTime(sample(row).ts); }),
       MakeColumn("ts_is_exact", [record](size_t row) { return record(row).has_own_time; }),
       MakeColumn("cpu", [sample](size_t row) { return sample(row).cpu; }),
       MakeColumn("utid", [sample](size_t row) { return sample(row).thread; }),
       MakeColumn("sample_id", [sample_rows](size_t row) { return (*sample_rows)[row]; }),
       Interned("function", trace,
                [&trace, sample](size_t row) {
                  const FrameId frame = trace.LeafOf(sample(row).callsite, false);
                  return frame ? trace.frames[frame.index].name : StringId{};
                }),
       MakeColumn("exception_level", [record](size_t row) { return record(row).exception_level; }),
       MakeTextColumn("operation",
                      [=](size_t row) {
                        return if_known(has_operation(row), kOperations.at(static_cast<size_t>(record(row).operation)));
                      }),
       MakeColumn("operation_bits",
                  [=](size_t row) { return if_known(has_operation(row), record(row).operation_bits); }),
       MakeColumn("data_source", [record](size_t row) { return record(row).data_source; }),
       MakeColumn<Int128>("events", [=](size_t row) { return if_known(record(row).has_events, record(row).events); })}};
  for (size_t index = 0; index < kAddressNames.size(); ++index) {
    table.columns.push_back(MakeColumn<Int128>(kAddressNames.at(index), [=](size_t row) {
      return record(row).address(static_cast<SpeRecord::Address>(index));
    }));
  }
  for (size_t index = 0; index < kLatencyNames.size(); ++index) {
    table.columns.push_back(MakeColumn(kLatencyNames.at(index), [=](size_t row) {
      return record(row).latency(static_cast<SpeRecord::Latency>(index));
    }));
  }
  for (size_t index = 0; index < kEventNames.size(); ++index) {
    table.columns.push_back(MakeColumn(kEventNames.at(index), [=](size_t row) {
      return if_known(record(row).has_events, record(row).Had(static_cast<SpeRecord::Event>(index)));
    }));
  }
  return table;
}

}  // namespace

std::vector<TableSchema> SampleTables(const Trace& trace) {
  const auto& samples = trace.samples;
  const auto& callsites = trace.callsites;
  const auto& frames = trace.frames;
  const auto& mappings = trace.mappings;
  return {
      {"sample",
       samples.size(),
       {RowNumber("id"), MakeColumn("ts", [&](size_t row) { return KnownTime(samples[row].ts); }),
        Member("utid", samples, &Sample::thread), Member("cpu", samples, &Sample::cpu),
        Member("callsite_id", samples, &Sample::callsite),
        Interned("event", trace, [&](size_t row) { return samples[row].event; }),
        Member("weight", samples, &Sample::weight), Member("slice_id", samples, &Sample::slice),
        Member("arg_set_id", samples, &Sample::arguments),
        Interned("comm", trace, [&](size_t row) { return ThreadNameAt(trace, samples[row]); })}},
      {"stack_profile_callsite",
       callsites.size(),
       {RowNumber("id"), Member("depth", callsites, &Callsite::depth),
        Member("parent_id", callsites, &Callsite::parent), Member("frame_id", callsites, &Callsite::frame)}},
      {"stack_profile_frame",
       frames.size(),
       {RowNumber("id"), Interned("name", trace, [&](size_t row) { return frames[row].name; }),
        Member("mapping", frames, &Frame::mapping), NoIntegers("rel_pc"), Member("line", frames, &Frame::line),
        Member("is_inlined", frames, &Frame::is_inlined)}},
      {"stack_profile_mapping",
       mappings.size(),
       {RowNumber("id"), Interned("name", trace, [&](size_t row) { return mappings[row].name; }),
        Interned("build_id", trace, [&](size_t row) { return mappings[row].build_id; }),
        Interned("problem", trace, [&](size_t row) { return mappings[row].problem; })}},
  };
}

std::vector<TableSchema> HardwareTables(const Trace& trace) { return {AuxStreamTable(trace), SpeTable(trace)}; }

}  // namespace assay
