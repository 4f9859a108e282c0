#include "import/perf/tasks.h"

#include <algorithm>

#include "base/run_sort.h"

namespace assay::perf {
namespace {

Identifier IdentifyTask(int32_t id) { return id == kNoTask ? Identifier{} : Identifier{static_cast<uint32_t>(id)}; }

// Before its first known life, an id is taken to be that same one.
template <class RowId>
RowId LifeAt(const absl::flat_hash_map<int32_t, History<RowId>>& lives, int32_t id, int64_t turn) {
  const auto found = lives.find(id);
  if (found == lives.end()) return {};
  const RowId* const life = found->second.At(turn);
  return life != nullptr ? *life : found->second.first();
}

}  // namespace

Tasks::Tasks(std::vector<TaskRecord> records, Trace& trace) : trace_(trace) {
  RunSort<TaskRecord>(records, [](const TaskRecord& a, const TaskRecord& b) { return a.turn < b.turn; });
  for (const TaskRecord& record : records) Apply(record);
  std::stable_sort(trace_.thread_names.begin(), trace_.thread_names.end(),
                   [](const ThreadName& a, const ThreadName& b) {
                     return std::pair(a.thread, a.since) < std::pair(b.thread, b.since);
                   });
}

void Tasks::Apply(const TaskRecord& record) {
  using enum TaskRecord::Kind;
  if (record.kind == kKernelMap)
    return kernel_spaces_.Set(record.turn, spaces_.With(kernel_spaces_.latest(), record.map));
  if (record.kind == kFork) return Fork(record);
  const ThreadId thread = Get(record.pid, record.tid, record.turn);
  if (!thread) return;
  History<SpaceId>& spaces = SpacesOf(thread);
  switch (record.kind) {
    case kMap:
      if (const SpaceId next = spaces_.With(spaces.latest(), record.map); next != spaces.latest())
        spaces.Set(record.turn, next);
      break;
    case kExec: spaces.Set(record.turn, {}); [[fallthrough]];
    case kRename: Rename(thread, record.ts, record.name); break;
    case kExit:  // The maps stay, as the kernel is still at work for it.
      trace_.threads[thread.index].end = KnownTime(record.ts);
      if (record.pid == record.tid)
        trace_.processes[trace_.threads[thread.index].process.index].end = KnownTime(record.ts);
      break;
    default: break;
  }
}

void Tasks::Fork(const TaskRecord& record) {
  if (record.tid == kNoTask) return;
  recent_ = {};
  const ThreadId parent = Find(record.parent_pid, record.parent_tid, record.turn);
  ProcessId process = LifeAt(processes_, record.parent_pid, record.turn);
  if (record.pid != record.parent_pid) {
    // No map is announced again for the child.
    const SpaceId inherited = process ? user_spaces_[process.index].latest() : SpaceId{};
    process = StartProcess(record.pid, record.turn);
    user_spaces_[process.index].Set(record.turn, inherited);
    trace_.processes[process.index].start = KnownTime(record.ts);
  }
  const ThreadId thread = AddThread(process ? process : StartProcess(record.pid, record.turn), record.tid);
  threads_[record.tid].Set(record.turn, thread);
  trace_.threads[thread.index].start = KnownTime(record.ts);
  if (parent && trace_.threads[parent.index].name) Rename(thread, record.ts, trace_.threads[parent.index].name);
}

void Tasks::Rename(ThreadId thread, int64_t ts, StringId name) {
  Thread& row = trace_.threads[thread.index];
  row.name = name;
  trace_.thread_names.push_back({thread, ts, name});
  if (Process& process = trace_.processes[row.process.index]; process.pid == row.tid) process.name = name;
}

ProcessId Tasks::StartProcess(int32_t pid, int64_t turn) {
  const ProcessId process = ProcessId::At(trace_.processes.size());
  trace_.processes.push_back({.pid = IdentifyTask(pid)});
  user_spaces_.emplace_back();
  processes_[pid].Set(turn, process);
  return process;
}

ProcessId Tasks::GetProcess(int32_t pid, int64_t turn) {
  const ProcessId process = LifeAt(processes_, pid, turn);
  return process ? process : StartProcess(pid, turn);
}

ThreadId Tasks::AddThread(ProcessId process, int32_t tid) {
  trace_.threads.push_back({.tid = IdentifyTask(tid), .process = process});
  const ThreadId thread = ThreadId::At(trace_.threads.size() - 1);
  if (tid == 0) Rename(thread, kUnknownTime, trace_.dictionary.Intern("swapper"));
  return thread;
}

bool Tasks::IsInProcess(ThreadId thread, int32_t pid) const {
  return pid == kNoTask || trace_.processes[trace_.threads[thread.index].process.index].pid == IdentifyTask(pid);
}

ThreadId Tasks::Find(int32_t pid, int32_t tid, int64_t turn) const {
  const ThreadId thread = LifeAt(threads_, tid, turn);
  if (!thread || IsInProcess(thread, pid)) return thread;
  const auto stray = strays_.find(std::pair(pid, tid));
  return stray == strays_.end() ? ThreadId{} : stray->second;
}

ThreadId Tasks::GetAfresh(int32_t pid, int32_t tid, int64_t turn) {
  if (tid == kNoTask) return {};
  if (const ThreadId known = Find(pid, tid, turn)) {
    recent_ids_ = {pid, tid};
    recent_ = threads_[tid].size() == 1 ? known : ThreadId{};
    return known;
  }
  const ThreadId thread = AddThread(GetProcess(tid == 0 ? 0 : pid, turn), tid);
  if (History<ThreadId>& lives = threads_[tid]; lives.empty()) {
    lives.Set(turn, thread);
  } else {
    strays_[{pid, tid}] = thread;
  }
  return thread;
}

SpaceId Tasks::SpaceOf(ThreadId thread, int64_t turn) const {
  const SpaceId* const space = thread ? user_spaces_[trace_.threads[thread.index].process.index].At(turn) : nullptr;
  return space != nullptr ? *space : SpaceId{};
}

SpaceId Tasks::KernelSpace(int64_t turn) const {
  const SpaceId* const space = kernel_spaces_.At(turn);
  return space != nullptr ? *space : SpaceId{};
}

}  // namespace assay::perf
