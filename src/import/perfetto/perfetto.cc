#include "import/perfetto/perfetto.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "base/run_sort.h"
#include "base/text.h"
#include "import/perfetto/decoding.h"
#include "import/perfetto/recording.h"

namespace assay {
namespace perfetto {
namespace {

// Windows are read in order and opened side by side. Then, one window at a time, the few packets that concern all
// sequences are read, and the sequences are decoded side by side.
class PacketImporter {
 public:
  explicit PacketImporter(const ImportJob& job) : job_(job), builder_(job.workers, job.options.details) {
    builder_.SetArgDecoder(FlatArguments::Decode);
    for (size_t worker = 0; worker < job.workers.size(); ++worker) contexts_.emplace_back(builder_, recording_.tracks);
  }

  Trace Import() && {
    ReadAll();
    trace_.ledger.bytes.total = offset_;
    BuildTrace(recording_, builder_);
    contexts_.clear();
    recording_.sequences.clear();
    return std::move(builder_).Finish();
  }

 private:
  void ReadAll() {
    constexpr size_t kMostSlots = 8;
    std::vector<Window> windows(std::min(job_.workers.size() + 1, kMostSlots));
    std::vector<LoadProgress> progress(windows.size());
    WindowReader reader(job_.input);
    const auto claim = [&](size_t slot) {
      const bool more = reader.Next(windows[slot].bytes, windows[slot].frames);
      progress[slot] = job_.input.progress();
      return more;
    };
    const auto commit = [&](size_t slot) {
      if (job_.options.on_progress) job_.options.on_progress(progress[slot]);
      Decode(windows[slot]);
      job_.input.CheckExpansion(offset_, progress[slot].bytes_read);
    };
    job_.workers.Pipeline(windows.size(),
                          {claim, [&](size_t slot, size_t /*worker*/) { windows[slot].Open(); }, commit});
  }

  void Decode(Window& window) {
    window.offset = std::exchange(offset_, offset_ + window.size);
    Findings damage = std::move(window.ledger.findings);
    window.ledger.findings = {};
    trace_.ledger.Take(window.ledger);
    for (Finding finding : damage.all()) {
      for (Occurrence& each : finding.first) each.place.offset = each.place.offset.value_or(0) + window.offset;
      Findings moved;
      moved.Append(finding);
      trace_.ledger.findings.Take(moved);
    }
    for (const uint32_t index : window.global_packets) {
      Packet& packet = window.packets[index];
      try {
        ReadGlobal(packet, {.offset = window.offset + packet.place});
      } catch (const proto::Malformed&) {
        packet.flags |= Packet::kIsMalformed;
      }
    }

    std::vector<Sequence*> sequences;
    sequences.reserve(window.shares.size());
    for (const Window::Share& share : window.shares) sequences.push_back(&recording_.sequences[share.sequence]);
    std::vector<Harvest> harvests(sequences.size());
    job_.workers.ForEach(sequences.size(), [&](size_t task, size_t worker) {
      harvests[task] = DecodeShare(window, window.shares[task], *sequences[task], contexts_[worker]);
    });
    Gather(harvests);
  }

  void ReadGlobal(const Packet& packet, const Place& place) {
    using namespace trace_packet;
    const std::string_view payload = packet.payload();
    switch (packet.kind) {
      case kTrackDescriptor: return recording_.tracks.AddTrack(payload, place);
      case kProcessDescriptor: recording_.tracks.AddProcess(payload, place); return;
      case kThreadDescriptor: recording_.tracks.AddThread(payload, place); return;
      case kProcessTree: return recording_.tracks.AddProcessTree(payload, place);
      case kClockSnapshot: return recording_.clocks.AddSnapshot(payload);
      case kModuleSymbols: return recording_.stacks.AddModuleSymbols(payload, place);
      case kTraceStats: return recording_.statistics.AddTraceStats(payload, place.offset.value_or(0));
      case kFtraceStats:
        return recording_.statistics.AddFtraceStats(payload, place.offset.value_or(0), trace_.ledger.findings);
      default: return ReadSystemInfo(payload);
    }
  }

  void ReadSystemInfo(std::string_view info) {
    using namespace system_info;
    // A recording of a machine has its idle task as the first process and thread, which Perfetto's queries rely on.
    const ThreadId idle = builder_.ThreadFor({0}, {0});
    if (Thread& thread = trace_.threads[idle.index]; !thread.name) thread.name = trace_.dictionary.Intern("swapper");
    const auto keep = [&](const char* name, std::string_view message, uint32_t number) {
      const std::string_view text = FindField(message, number).bytes;
      if (!text.empty()) trace_.metadata.push_back({name, RepairUtf8(text)});
      return text;
    };
    const std::string_view names = FindField(info, kUtsname).bytes;
    keep("system_name", names, utsname::kSysname);
    keep("system_version", names, utsname::kVersion);
    keep("system_machine", names, utsname::kMachine);
    keep("android_build_fingerprint", info, kAndroidBuildFingerprint);
    keep("tracing_service_version", info, kTracingServiceVersion);
    const std::string_view release = keep("system_release", names, utsname::kRelease);
    const size_t dot = std::min(release.find('.'), release.size());
    const std::optional<int64_t> major = ParseInteger(release.substr(0, dot));
    const std::string_view rest = release.substr(std::min(dot + 1, release.size()));
    if (major)
      recording_.is_before_linux_4_14 =
          std::pair(*major, ParseInteger(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0)) <
          std::pair<int64_t, int64_t>(4, 14);
  }

  // Back into the order of the input.
  void Gather(std::vector<Harvest>& harvests) {
    std::vector<Recording::PendingRun> runs;
    size_t detail_count = 0;
    for (Harvest& harvest : harvests) {
      for (size_t index = 0; index < harvest.destinations.size(); ++index)
        runs.push_back({harvest.first_origins[index], harvest.destinations[index], harvest.batch.entries[index].run});
      trace_.ledger.Take(harvest.batch.ledger);
      detail_count += harvest.details.size();
    }
    RunSort<Recording::PendingRun>(runs, [](const auto& a, const auto& b) { return a.first_origin < b.first_origin; });
    recording_.runs.insert(recording_.runs.end(), runs.begin(), runs.end());
    if (detail_count == 0) return;

    const std::span<RecordDetail> details = builder_.batch_storage().details->Allocate<RecordDetail>(detail_count);
    auto next = details.begin();
    for (const Harvest& harvest : harvests) next = std::ranges::copy(harvest.details, next).out;
    RunSort(details, [](const RecordDetail& a, const RecordDetail& b) { return a.origin < b.origin; });
    builder_.Append(SealedBatch{.details = details});
  }

  const ImportJob& job_;
  TraceBuilder builder_;
  Trace& trace_ = builder_.trace();
  Recording recording_{builder_};
  std::deque<Context> contexts_;
  uint64_t offset_ = 0;
};

}  // namespace
}  // namespace perfetto

bool LooksLikePerfetto(std::string_view head) { return perfetto::StartsWithPackets(head, head.size() < kHeadBytes); }

std::optional<Trace> ImportPerfetto(const ImportJob& job) { return perfetto::PacketImporter(job).Import(); }

}  // namespace assay
