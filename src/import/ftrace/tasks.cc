#include "import/ftrace/tasks.h"

#include "import/ftrace/marks.h"

namespace assay::ftrace {
namespace {

using Kind = Event::Kind;

bool StartsTask(const Event& event) {
  return (event.kind == Kind::kNewThread || event.kind == Kind::kNewProcess) && event.other > 0;
}

bool HasOtherTask(const Event& event) {
  return event.other != kUnknown && event.kind != Kind::kFrequency && event.kind != Kind::kIdle;
}

}  // namespace

Tasks::Tasks(Recording& recording, TraceBuilder& builder) : builder_(builder) {
  absl::flat_hash_map<CpuId, int32_t> running;
  for (Event& event : recording.events) {
    int32_t& on_cpu = running.try_emplace(event.cpu, kUnknown).first->second;
    if (event.kind == Kind::kGap) on_cpu = kUnknown;
    if (event.tid == kUnknown) event.tid = on_cpu;
    if (event.kind == Kind::kSwitch) on_cpu = event.other;
    Advance(event);
    Survey(event);
  }
  for (const auto& [tid, index] : current_) {
    if (const auto known = recording.tgids.find(tid); known != recording.tgids.end())
      tasks_[index].tgid = known->second;
  }
  // What is known of a thread is known of the one that made it, and the other way round.
  for (size_t index = tasks_.size(); index-- > 0;) {
    const Task& task = tasks_[index];
    if (task.creator < index && tasks_[task.creator].tgid == kUnknown) tasks_[task.creator].tgid = task.tgid;
  }
  for (Task& task : tasks_) {
    if (task.tgid == kUnknown && task.creator < tasks_.size()) task.tgid = tasks_[task.creator].tgid;
  }
  absl::flat_hash_map<int32_t, bool> leaders = {{0, true}};
  for (const Task& task : tasks_) leaders[task.tgid] = true;
  for (Task& task : tasks_) {
    if (task.tid == 0 || (task.tgid == kUnknown && leaders.contains(task.tid))) task.tgid = task.tid;
  }
  current_.clear();
  started_ = 0;
}

uint32_t Tasks::Start(int32_t tid) {
  if (started_ == tasks_.size()) tasks_.push_back({.tid = tid});
  return current_[tid] = started_++;
}

uint32_t Tasks::IndexOf(int32_t tid) {
  const auto known = current_.find(tid);
  return known != current_.end() ? known->second : Start(tid);
}

void Tasks::Advance(const Event& event) {
  if (event.tid != kUnknown) IndexOf(event.tid);
  if (HasOtherTask(event)) StartsTask(event) ? Start(event.other) : IndexOf(event.other);
}

void Tasks::Survey(const Event& event) {
  if (event.tid != kUnknown) {
    Task& task = tasks_[IndexOf(event.tid)];
    if (event.comm && (event.kind == Kind::kSwitch || !task.comm)) task.comm = event.comm;
    if (event.tgid != kUnknown) task.tgid = event.tgid;
    if (task.tgid == kUnknown && event.kind == Kind::kMark && event.texts != nullptr) {
      const std::optional<AtraceMark> mark = ParseMark(event.texts->mark);
      if (mark && mark->kind == AtraceMark::Kind::kBegin && mark->pid > 0) task.tgid = mark->pid.value_or(kUnknown);
    }
  }
  if (!HasOtherTask(event)) return;
  Task& other = tasks_[IndexOf(event.other)];
  if (event.other_comm) other.comm = event.other_comm;
  if (event.kind == Kind::kNewProcess) other.tgid = event.other;
  if (event.kind == Kind::kNewThread && event.tid != kUnknown) other.creator = IndexOf(event.tid);
  if (event.kind == Kind::kExit && event.value > 0) other.tgid = static_cast<int32_t>(event.value);
}

ThreadId Tasks::ThreadOf(int32_t tid) {
  if (tid == kUnknown) return {};
  Task& task = tasks_[IndexOf(tid)];
  if (!task.thread) {
    Dictionary& dictionary = builder_.trace().dictionary;
    const Identifier pid = task.tgid == kUnknown ? Identifier{} : dictionary.Identify(task.tgid);
    task.thread = builder_.ThreadFor(pid, dictionary.Identify(tid));
  }
  return task.thread;
}

void Tasks::Finish() {
  Trace& trace = builder_.trace();
  for (size_t index = tasks_.size(); index-- > 0;) {
    const Task& task = tasks_[index];
    if (!task.thread) continue;
    Thread& thread = trace.threads[task.thread.index];
    // Each CPU has an idle task, and all have the tid 0.
    if (!thread.name) thread.name = task.tid == 0 ? trace.dictionary.Intern("swapper") : task.comm;
    Process& process = trace.processes[thread.process.index];
    if (!process.name && task.tid == task.tgid) process.name = thread.name;
  }
}

}  // namespace assay::ftrace
