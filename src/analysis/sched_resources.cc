#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "analysis/distribution.h"
#include "analysis/name_totals.h"
#include "analysis/sched_parts.h"
#include "base/units.h"

namespace assay {
namespace {

// What went into and out of a queue, buffer or heap, and how high its level rose.
struct Usage {
  ObjectId object;
  uint64_t ins = 0;
  uint64_t outs = 0;
  uint64_t blocked = 0;
  uint64_t failed = 0;
  int64_t largest_failed = kUnknownValue;
  Distribution latency;
  bool has_blind_send = false;  // To an unknown level.

  int64_t level = kUnknownValue;
  int64_t since = 0;
  int64_t peak = kUnknownValue;
  int64_t peak_at = 0;
  int64_t time_full = 0;

  Value PeakAt() const { return peak == kUnknownValue ? Value() : Value(peak_at); }
};

struct StackMargin {
  int64_t unused;
  int64_t ts;
};

class Resources {
 public:
  explicit Resources(const SchedScope& scope)
      : scope_(scope),
        trace_(scope.trace),
        kernel_(trace_.kernel),
        window_(scope.selection.window()),
        usages_(kernel_.objects.size()) {
    for (const Loss& loss : trace_.ledger.losses) loss_starts_.push_back(loss.from.value_or(kEndOfTime));
    std::ranges::sort(loss_starts_);
    for (const KernelEvent& event : kernel_.events) {
      if (event.object && (event.ts < window_.end || scope.selection.Holds(event.ts))) Add(event);
    }
    std::erase(usages_, nullptr);
    for (const std::unique_ptr<Usage>& usage : usages_) SetLevel(*usage, window_.end, usage->level);
  }

  Table QueueTable() {
    Table table("queues", {{"name", "Queue", Style::kName},
                           {"kind"},
                           {"max_fill", "Peak", Style::kCount},
                           {"capacity", "Capacity", Style::kCount},
                           {"peak_at_ns", "Peak at", Style::kMoment},
                           {"full_ns", "Full for", Style::kDuration},
                           {"sends", "Sends", Style::kCount},
                           {"blocked_sends", "Blocked", Style::kCount},
                           {"failed_sends", "Failed", Style::kCount},
                           {"receives", "Receives", Style::kCount},
                           {"latency_p50_ns"},
                           {"latency_p99_ns"},
                           {"latency_max_ns", "Max latency", Style::kDuration}});
    table.title = "Queues, and buffers in bytes";
    for (Usage* const usage : Busiest(false, table)) {
      const KernelObject& object = kernel_.objects[usage->object.index];
      const Distribution::Figures latency = usage->latency.Summarise();
      if (usage->peak == 0 && usage->has_blind_send) usage->peak = kUnknownValue;
      const bool knows_full = object.capacity && usage->peak != kUnknownValue && object.kind == ObjectKind::kQueue;
      table.AddRow({trace_.Describe(usage->object), KindName(object.kind), OrNull(KnownValue(usage->peak)),
                    OrNull(object.capacity), usage->PeakAt(), knows_full ? Value(usage->time_full) : Value(),
                    usage->ins, usage->blocked, usage->failed, usage->outs, latency.p50, latency.p99, latency.max});
    }
    return table;
  }

  Table HeapTable(Report& report) {
    Table table("heaps", {{"name", "Heap", Style::kName},
                          {"peak_bytes", "Peak", Style::kCount},
                          {"capacity_bytes", "Size", Style::kCount},
                          {"peak_at_ns", "Peak at", Style::kMoment},
                          {"initial_bytes"},
                          {"final_bytes", "At the end", Style::kCount},
                          {"allocs", "Allocations", Style::kCount},
                          {"frees", "Frees", Style::kCount},
                          {"failed", "Failed", Style::kCount},
                          {"largest_failed_bytes", "Largest failed", Style::kCount},
                          {"declared_peak_bytes"}});
    table.title = "Heaps, in bytes";
    for (const Usage* const usage : Busiest(true, table)) {
      const KernelObject& heap = kernel_.objects[usage->object.index];
      const std::string name = trace_.Describe(usage->object);
      table.AddRow({name, OrNull(KnownValue(usage->peak)), OrNull(heap.capacity), usage->PeakAt(),
                    OrNull(heap.initial_level), OrNull(KnownValue(usage->level)), usage->ins, usage->outs,
                    usage->failed, OrNull(KnownValue(usage->largest_failed)), OrNull(heap.declared_peak)});
      if (heap.initial_level) continue;
      report.caveats.push_back(
          {Caveat::Kind::kScope,
           fmt::format("the levels of {} count from 0, as its use at the start is unknown", name)});
    }
    return table;
  }

  Table StackTable() {
    Table table("stacks", {{"name", "Task", Style::kName},
                           {"least_unused", "Least unused", Style::kCount},
                           {"unit"},
                           {"ts_ns", "Seen at", Style::kMoment}});
    table.title = "Stack margins, in " + kernel_.stack_unit;
    std::vector<std::pair<uint32_t, StackMargin>> margins(stacks_.begin(), stacks_.end());
    std::ranges::stable_sort(margins, {}, [](const auto& each) { return each.second.unused; });
    margins.resize(LimitRows(margins.size(), scope_.limit, table));
    for (const auto& [group, margin] : margins)
      table.AddRow({scope_.groups.names[group], margin.unused, kernel_.stack_unit, margin.ts});
    return table;
  }

 private:
  void Add(const KernelEvent& event) {
    const Action action = kernel_.ActionOf(event);
    const KernelObject& object = kernel_.objects[event.object.index];
    if (action == Action::kStackReport) return AddMargin(event, object.thread);
    if (action == Action::kDelete && usages_[event.object.index])
      return SetLevel(*usages_[event.object.index], event.ts, kUnknownValue);
    const bool is_heap = action == Action::kAllocate || action == Action::kFree;
    const bool is_queue = HasFill(object.kind) && action >= Action::kSend && action <= Action::kReset;
    if ((!is_heap && !is_queue) || !scope_.Includes(event.object)) return;
    std::unique_ptr<Usage>& usage = usages_[event.object.index];
    if (!usage) {
      usage = std::make_unique<Usage>(Usage{
          .object = event.object, .level = object.initial_level.value_or(kUnknownValue), .since = trace_.bounds.start});
    }
    if (event.outcome == Outcome::kDone || (is_queue && event.value != kUnknownValue))
      SetLevel(*usage, event.ts, event.value);
    if (event.ts >= window_.start) Count(*usage, event, action);
  }

  void Count(Usage& usage, const KernelEvent& event, Action action) const {
    const bool is_out = action == Action::kReceive || action == Action::kFree;
    if (is_out && event.outcome == Outcome::kDone) {
      ++usage.outs;
      if (event.link) usage.latency.Add(event.ts - kernel_.events[event.link.index].ts, event.ts);
    }
    if (is_out || action == Action::kReset) return;
    usage.ins += event.outcome == Outcome::kDone ? 1 : 0;
    usage.has_blind_send |= event.outcome == Outcome::kDone && event.value == kUnknownValue;
    usage.blocked += event.outcome == Outcome::kBlocks ? 1 : 0;
    if (event.outcome != Outcome::kFailed) return;
    ++usage.failed;
    usage.largest_failed = std::max(usage.largest_failed, event.value);
  }

  // Accounts for the level that ends here, which held until now or until a loss.
  void SetLevel(Usage& usage, int64_t ts, int64_t level) const {
    const int64_t held = std::exchange(usage.level, level);
    const int64_t since = std::exchange(usage.since, ts);
    const bool is_full = held == kernel_.objects[usage.object.index].capacity;
    if (held <= usage.peak && !is_full) return;
    const auto loss = std::ranges::lower_bound(loss_starts_, since);
    const int64_t until = loss == loss_starts_.end() ? ts : std::min(ts, *loss);
    const int64_t from = std::max(since, window_.start);
    if (until <= window_.start && since < window_.start) return;
    if (is_full) usage.time_full += until - from;
    if (held > usage.peak) std::tie(usage.peak, usage.peak_at) = std::pair(held, from);
  }

  void AddMargin(const KernelEvent& event, ThreadId task) {
    if (!task || event.value == kUnknownValue || event.ts < window_.start || !scope_.selection.Includes(task)) return;
    const StackMargin reported = {event.value, event.ts};
    StackMargin& margin = stacks_.try_emplace(scope_.groups.of_thread[task.index], reported).first->second;
    if (reported.unused < margin.unused) margin = reported;
  }

  // Those in trouble come first.
  std::vector<Usage*> Busiest(bool heaps, Table& table) const {
    std::vector<Usage*> chosen;
    for (const std::unique_ptr<Usage>& usage : usages_) {
      const bool is_used = usage->ins + usage->outs + usage->failed + usage->blocked > 0 || usage->peak > 0;
      if (is_used && (kernel_.objects[usage->object.index].kind == ObjectKind::kHeap) == heaps)
        chosen.push_back(usage.get());
    }
    std::ranges::stable_sort(chosen, std::greater(),
                             [](const Usage* usage) { return std::tuple(usage->failed, usage->blocked, usage->ins); });
    chosen.resize(LimitRows(chosen.size(), scope_.limit, table));
    return chosen;
  }

  const SchedScope& scope_;
  const Trace& trace_;
  const Kernel& kernel_;
  const TimeBounds window_;
  std::vector<int64_t> loss_starts_;
  std::vector<std::unique_ptr<Usage>> usages_;  // By object, until the events are read.
  std::map<uint32_t, StackMargin> stacks_;      // By group.
};

void AddUnfreed(const SchedScope& scope, Report& report) {
  const Trace& trace = scope.trace;
  struct Sum {
    uint64_t blocks = 0;
    int64_t bytes = 0;
    int64_t last = 0;
  };
  std::map<std::pair<std::optional<std::string_view>, ObjectId>, Sum> sums;
  Table blocks("unfreed_blocks", {{"heap"}, {"address"}, {"bytes"}, {"ts_ns"}, {"task"}});
  uint64_t doubtful = 0;
  for (const LiveBlock& block : trace.kernel.live_blocks) {
    const KernelEvent& event = trace.kernel.events[block.allocation.index];
    if (!scope.selection.Holds(event.ts) || !scope.selection.Includes(event.thread) || !scope.Includes(event.object))
      continue;
    if (event.ts < trace.kernel.whole_since) {
      ++doubtful;
      continue;
    }
    std::optional<std::string_view> task;
    if (event.thread) task = scope.groups.NameOf(event.thread);
    Sum& sum = sums[{task, event.object}];
    sum = {sum.blocks + 1, sum.bytes + block.size, event.ts};
    if (scope.limit == 0 || blocks.size() < scope.limit)
      blocks.AddRow({trace.Describe(event.object), block.address, block.size, event.ts, OrNull(task)});
  }
  if (doubtful > 0) {
    report.caveats.push_back({Caveat::Kind::kScope, fmt::format("leaves out {} that may have been freed within a loss",
                                                                Counted(doubtful, "heap block"))});
  }

  Table table("unfreed", {{"task", "Allocated by", Style::kName},
                          {"blocks", "Blocks", Style::kCount},
                          {"bytes", "Bytes", Style::kCount},
                          {"last_ns", "Latest at", Style::kMoment},
                          {"heap", "Heap", Style::kText}});
  table.title = "Never freed";
  std::vector<std::pair<decltype(sums)::key_type, Sum>> sorted(sums.begin(), sums.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) { return each.second.bytes; });
  sorted.resize(LimitRows(sorted.size(), scope.limit, table));
  for (const auto& [key, sum] : sorted)
    table.AddRow({OrNull(key.first), sum.blocks, sum.bytes, sum.last, trace.Describe(key.second)});
  report.tables.push_back(std::move(table));
  report.tables.push_back(std::move(blocks));
}

}  // namespace

void AddResources(const SchedScope& scope, Report& report) {
  Resources resources(scope);
  report.tables.push_back(resources.QueueTable());
  report.tables.push_back(resources.HeapTable(report));
  AddUnfreed(scope, report);
  report.tables.push_back(resources.StackTable());
}

}  // namespace assay
