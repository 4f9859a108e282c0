#include "import/tracerecorder/objects.h"

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace assay::recorder {
namespace {

constexpr Identifier kPid = {1};

bool IsActor(ObjectKind kind) { return kind == ObjectKind::kTask || kind == ObjectKind::kInterrupt; }

// "IDLE" and "IDLE1" on FreeRTOS, "idle" and "idle 01" on Zephyr.
bool IsIdleName(std::string_view name) {
  return absl::AsciiStrToLower(std::string(name.substr(0, name.find_last_not_of("0123456789 ") + 1))) == "idle";
}

}  // namespace

Objects::Objects(TraceBuilder& builder, std::string_view kernel_name) : builder_(builder), trace_(builder.trace()) {
  const ProcessId process = builder_.ProcessFor(kPid);
  trace_.processes[process.index].name = trace_.dictionary.Intern(kernel_name);
}

StringId Objects::Intern(std::string_view text) {
  if (IsValidUtf8(text)) return trace_.dictionary.Intern(text);
  trace_.ledger.findings.Add(Code::kInvalidText, {}, [&] { return Excerpt(text); });
  return trace_.dictionary.Intern(RepairUtf8(text));
}

ObjectId Objects::Begin(uint64_t address) {
  const ObjectId object = ObjectId::At(lives_.size());
  lives_.emplace_back();
  trace_.kernel.objects.push_back({.handle = address});
  recent_[HashBits(address, kRecentBits)] = {};
  return by_address_[address] = object;
}

ObjectId Objects::Living(uint64_t address) const {
  const auto found = by_address_.find(address);
  return found == by_address_.end() || lives_[found->second.index].is_deleted ? ObjectId{} : found->second;
}

ObjectId Objects::Declare(const TableEntry& entry) {
  const StringId name = entry.name.empty() ? StringId{} : Intern(entry.name);
  ObjectId id = Living(entry.address);
  if (!id || trace_.kernel.objects[id.index].name != name) id = Begin(entry.address);
  KernelObject& object = trace_.kernel.objects[id.index];
  object.name = name;
  object.handle = entry.handle.value_or(entry.address);
  if (entry.kind != ObjectKind::kUnknown) object.kind = entry.kind;
  lives_[id.index].state = entry.state;
  // A snapshot lists every lifetime, whether or not its start is in the trace.
  lives_[id.index].is_fresh = entry.handle.has_value();
  return id;
}

void Objects::DeclareLast(const TableEntry& entry) {
  last_by_address_[entry.address] = {entry.name.empty() ? StringId{} : Intern(entry.name), entry.state};
}

// A task that deletes itself runs on for a moment, so a deleted object stays until its address is taken.
ObjectId Objects::LookUp(uint64_t address, ObjectKind kind) {
  const auto found = by_address_.find(address);
  ObjectId id = found == by_address_.end() ? Begin(address) : found->second;
  const ObjectKind known = trace_.kernel.objects[id.index].kind;
  const bool differs = kind != ObjectKind::kUnknown && known != ObjectKind::kUnknown && kind != known;
  if (differs && (IsActor(kind) || IsActor(known) || lives_[id.index].is_deleted)) id = Begin(address);

  KernelObject& object = trace_.kernel.objects[id.index];
  if (object.kind == ObjectKind::kUnknown) object.kind = kind;
  if (address == kStartupAddress && kind == ObjectKind::kTask) {
    object.name = trace_.dictionary.Intern("(startup)");
    startup_ = id;
  }
  lives_[id.index].is_fresh = false;
  recent_[HashBits(address, kRecentBits)] = {address, id, kind};
  return id;
}

ObjectId Objects::Create(uint64_t address, ObjectKind kind, bool follows_name) {
  ObjectId id = Living(address);
  if (!id || !lives_[id.index].is_fresh) {
    // Nothing deleted what was here: Zephyr initialises an object again, or the delete was not recorded.
    StringId name;
    uint64_t handle = address;
    if (id) {
      KernelObject& former = trace_.kernel.objects[id.index];
      handle = former.handle;
      if (follows_name || former.kind == kind) name = former.name;
      if (follows_name) former.name = lives_[id.index].former_name;
    }
    id = Begin(address);
    trace_.kernel.objects[id.index] = {.name = name, .handle = handle};
  }
  trace_.kernel.objects[id.index].kind = kind;
  lives_[id.index].is_fresh = false;
  return id;
}

ObjectId Objects::Name(uint64_t address, std::string_view name) {
  ObjectId id = Living(address);
  if (!id) id = Begin(address);
  lives_[id.index].former_name =
      std::exchange(trace_.kernel.objects[id.index].name, name.empty() ? StringId{} : Intern(name));
  return id;
}

void Objects::Delete(uint64_t address) {
  lives_[by_address_.at(address).index].is_deleted = true;
  deleted_.push_back(address);
}

void Objects::ForgetDeleted() {
  for (const uint64_t address : std::exchange(deleted_, {})) {
    if (Living(address)) continue;
    by_address_.erase(address);
    recent_[HashBits(address, kRecentBits)] = {};
  }
}

StringId Objects::TextAt(uint64_t address) const {
  const auto found = by_address_.find(address);
  if (found != by_address_.end() && trace_.kernel.objects[found->second.index].name)
    return trace_.kernel.objects[found->second.index].name;
  const auto last = last_by_address_.find(address);
  return last == last_by_address_.end() ? StringId{} : last->second.name;
}

ThreadId Objects::FindThread(ObjectId object, uint8_t core) {
  const auto [entry, added] = threads_.try_emplace({object, core});
  if (!added) return entry->second;
  const ThreadId thread = entry->second = builder_.ThreadFor(kPid, {trace_.threads.size() + 1});
  KernelObject& owner = trace_.kernel.objects[object.index];
  if (core == 0) owner.thread = thread;
  int64_t priority = lives_[object.index].state;
  if (owner.kind == ObjectKind::kInterrupt) {
    trace_.threads[thread.index].role = ThreadRole::kInterrupt;
    if (owner.thread && core != 0) priority = trace_.threads[owner.thread.index].priority;
    // Interrupts are never deleted, so the last at an address is the only one.
    if (const auto last = last_by_address_.find(owner.handle); last != last_by_address_.end())
      priority = last->second.state;
  }
  trace_.threads[thread.index].priority = AsPriority(priority);
  return thread;
}

void Objects::ApplyState(ObjectId id) {
  KernelObject& object = trace_.kernel.objects[id.index];
  const int64_t state = lives_[id.index].state;
  if (!object.capacity && state > 0 && (HasFill(object.kind) || object.kind == ObjectKind::kSemaphore))
    object.capacity = state;
  if (object.thread && trace_.threads[object.thread.index].priority == kUnknownPriority)
    trace_.threads[object.thread.index].priority = AsPriority(state);
}

void Objects::Finish() {
  for (const auto& [address, last] : last_by_address_) {
    const auto found = by_address_.find(address);
    if (found == by_address_.end()) continue;
    StringId& name = trace_.kernel.objects[found->second.index].name;
    if (!name) name = last.name;
    lives_[found->second.index].state = last.state;
  }
  for (size_t index = 0; index < lives_.size(); ++index) ApplyState(ObjectId::At(index));

  const StringId unnamed = trace_.dictionary.Intern("(unnamed)");
  for (const auto& [owner, id] : threads_) {
    const StringId name = trace_.kernel.objects[owner.first.index].name;
    Thread& thread = trace_.threads[id.index];
    thread.name = name ? name : unnamed;
    if (thread.role == ThreadRole::kTask && IsIdleName(trace_.dictionary[name])) thread.role = ThreadRole::kIdle;
  }
}

}  // namespace assay::recorder
