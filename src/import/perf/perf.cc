#include "import/perf/perf.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <atomic>
#include <ctime>
#include <filesystem>
#include <map>
#include <utility>

#include "assay/error.h"
#include "base/run_sort.h"
#include "import/perf/address_stacks.h"
#include "import/perf/binaries.h"
#include "import/perf/file_header.h"
#include "import/perf/hardware/hardware.h"
#include "import/perf/naming.h"
#include "import/perf/record_handler.h"
#include "import/perf/scheduling.h"
#include "import/perf/tasks.h"
#include "import/perf/unwinding.h"

namespace assay {
namespace perf {
namespace {

// The files data.0, data.1 and so on, by number.
std::map<int64_t, std::filesystem::path> FindParts(const std::string& header_path) {
  namespace fs = std::filesystem;
  std::map<int64_t, fs::path> parts;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(header_path).parent_path(), error)) {
    const std::string name = entry.path().filename();
    const std::optional<int64_t> number =
        name.starts_with("data.") ? ParseInteger(name.substr(5, name.find('.', 5) - 5)) : std::nullopt;
    if (header_path != "-" && number && entry.is_regular_file(error)) parts.emplace(*number, entry.path());
  }
  return parts;
}

class Importer {
 public:
  Importer(const ImportJob& job, std::endian order)
      : job_(job), builder_(job.workers, job.options.details), trace_(builder_.trace()), recording_(order) {}

  Trace Import() && {
    Features& features = recording_.features;
    const SeekableFile& file = *files_.emplace_back(job_.input.Seekable());
    const Layout layout = ReadFileHeader(file, recording_.order, recording_.events, features, trace_.ledger);
    const BinarySearch search(job_.options, features, job_.input.path());
    Preloader preloader(search, recording_.events, job_.options.inlined_frames);
    std::atomic<bool> is_read = false;
    job_.workers.ForEach(2, [&](size_t task, size_t /*worker*/) {
      if (task == 1) return preloader.Run(is_read);
      ReadRecords(layout);
      is_read = true;
    });

    RunSort<SchedRecord>(recording_.sched, [](const SchedRecord& a, const SchedRecord& b) { return a.ts < b.ts; });
    Tasks tasks(std::move(recording_.tasks), trace_);
    Binaries binaries(recording_.files, search, preloader);

    UnwindSamples(recording_, tasks, binaries, job_.workers, trace_.ledger.findings);
    std::vector<RowQueue<RawSample>> samples = ImportHardwareTraces(recording_, tasks, binaries, job_.workers, trace_);
    samples.insert(samples.begin(), std::move(recording_.samples));
    NameEvents();
    AddSamples(samples, tasks, binaries);
    ImportScheduling(recording_, tasks, trace_);

    trace_.source.producer = features.producer;
    trace_.clock_offset_ns = features.clock_offset_ns;
    if (features.clock_id == CLOCK_MONOTONIC) trace_.clocks.monotonic = 0;
    if (features.clock_id == CLOCK_MONOTONIC_RAW) trace_.clocks.monotonic_raw = 0;
    if (features.clock_id == CLOCK_BOOTTIME) trace_.clocks.boottime = 0;
    trace_.metadata.insert(trace_.metadata.begin(), features.metadata.begin(), features.metadata.end());
    builder_.SetArgDecoder(handler_.TakeArgDecoder());
    return std::move(builder_).Finish();
  }

 private:
  void ReadRecords(const Layout& layout) {
    Ledger& ledger = trace_.ledger;
    RecordReader reader(recording_.order, ledger, [&](const Record& record) { return handler_.Handle(record); });
    const auto read = [&](const FileRange& section, std::string_view name) {
      ledger.bytes.total += section.file->size();
      reader.Read(section, name, [&](uint64_t offset) {
        if (job_.options.on_progress) job_.options.on_progress({offset, section.file->size()});
      });
    };
    read(layout.records, "");

    if (layout.is_folder) {
      const std::map<int64_t, std::filesystem::path> parts = FindParts(job_.input.path());
      if (parts.empty() || parts.rbegin()->first != std::ssize(parts) - 1) {
        ledger.findings.Add(Code::kTruncated, {}, [] {
          return "it was recorded with --threads, and some of the files data.0, data.1 and so on are not beside it";
        });
      }
      for (const auto& [number, path] : parts) {
        const SeekableFile& part = *files_.emplace_back(Input(path).Seekable());
        read({&part, 0, part.size()}, path.filename().string());
      }
    }
    handler_.FinishLosses();
    for (const auto& [type, count] : std::move(reader).Finish())
      trace_.metadata.push_back({.name = "perf_records." + type, .integer = count});
  }

  // Events are told apart by name, so two may not share one.
  void NameEvents() {
    absl::flat_hash_map<StringId, size_t> uses;
    for (const Event& event : recording_.events.all()) {
      std::string name = event.name;
      if (name.empty()) {
        const Tracepoints& tracepoints = recording_.features.tracepoints;
        const auto tracepoint = event.type == PERF_TYPE_TRACEPOINT ? tracepoints.find(event.config) : tracepoints.end();
        name = tracepoint != tracepoints.end() ? tracepoint->second.name : event.StandardName();
      }
      if (const size_t use = ++uses[trace_.dictionary.Intern(name)]; use > 1) name += fmt::format(" #{}", use);
      const bool has_period = !event.has_frequency && event.period > 0;
      trace_.sample_events.push_back({trace_.dictionary.Intern(name), event.Interval(),
                                      has_period ? std::optional(event.period) : std::nullopt, event.is_exhaustive});
    }
  }

  void AddSamples(std::vector<RowQueue<RawSample>>& queues, Tasks& tasks, Binaries& binaries) {
    size_t count = 0;
    for (const RowQueue<RawSample>& queue : queues) count += queue.size();
    if (count > kMostRows) throw Error(fmt::format("the recording has over {} samples, the limit", kMostRows));
    trace_.samples.reserve(count);

    AddressStacks stacks(tasks.spaces(), recording_.chains, count);
    for (RowQueue<RawSample>& queue : queues) {
      queue.Drain([&](const RawSample& raw) {
        const ThreadId thread = tasks.Get(raw.pid, raw.tid, raw.turn);
        stacks.Add(raw, {tasks.SpaceOf(thread, raw.turn), tasks.KernelSpace(raw.turn)});
        trace_.samples.push_back({.ts = raw.ts,
                                  .weight = raw.weight,
                                  .thread = thread,
                                  .cpu = raw.cpu,
                                  .event = trace_.sample_events[raw.event].name,
                                  .arguments = raw.arguments,
                                  .spe = raw.spe});
      });
    }
    NameStacks(stacks, binaries, job_.options.inlined_frames, job_.workers, builder_);
  }

  const ImportJob& job_;
  TraceBuilder builder_;
  Trace& trace_;
  std::vector<std::shared_ptr<const SeekableFile>> files_;
  Recording recording_;
  RecordHandler handler_{recording_, builder_};
};

}  // namespace
}  // namespace perf

bool LooksLikePerfData(std::string_view head) { return perf::ByteOrderOf(head).has_value(); }

std::optional<Trace> ImportPerfData(const ImportJob& job) {
  return perf::Importer(job, perf::ByteOrderOf(job.input.Head(kHeadBytes)).value_or(std::endian::little)).Import();
}

}  // namespace assay
