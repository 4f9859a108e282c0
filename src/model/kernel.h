#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "model/ids.h"
#include "model/time.h"

// What a real-time kernel says about itself: its objects, and a journal of what happened to them.
namespace assay {

inline constexpr int64_t kUnknownValue = std::numeric_limits<int64_t>::min();

inline std::optional<int64_t> KnownValue(int64_t value) {
  return value == kUnknownValue ? std::nullopt : std::optional(value);
}

enum class ObjectKind : uint8_t {
  kUnknown,
  kTask,
  kInterrupt,
  kQueue,
  kSemaphore,
  kMutex,
  kTimer,
  kEventGroup,
  kStreamBuffer,
  kMessageBuffer,
  kHeap,
  kSlab,
  kCondition,
  kCounter,
  kStateMachine,
  kState,
  kInterval,
};

std::string_view KindName(ObjectKind kind);

inline bool HasFill(ObjectKind kind) {
  return kind == ObjectKind::kQueue || kind == ObjectKind::kStreamBuffer || kind == ObjectKind::kMessageBuffer;
}

// One lifetime: a handle that is used again is another object.
struct KernelObject {
  ObjectKind kind = ObjectKind::kUnknown;
  bool is_lock = false;  // A mutex, or a binary semaphore that its taker gives back.
  StringId name;
  ThreadId thread;  // Of a task or interrupt.
  uint64_t handle = 0;
  std::optional<int64_t> capacity;
  // Of a heap. Without the first, its levels count from 0 at the start of the trace.
  std::optional<int64_t> initial_level;
  std::optional<int64_t> declared_peak;
};

// Each comment says what `KernelEvent::value` is.
enum class Action : uint8_t {
  kRecordingStarts,
  kName,
  kTick,
  kReady,
  kSwitch,
  kSwitchToNewInstance,
  kSwitchToSameInstance,
  kInterruptBegins,
  kInterruptResumes,
  kMessage,  // A row of `Trace::log`.
  kOther,    // From here on they are calls, which a thread makes.
  kCreate,
  kDelete,
  kSend,  // These four: the object's level afterwards.
  kSendFirst,
  kReceive,
  kReset,
  kWait,  // For anything that is not taken out of its object.
  kDelay,
  kDelayEnds,
  kSuspend,
  kSetPriority,  // These three: the new priority.
  kInherit,
  kDisinherit,
  kRequestMemory,
  kAllocate,  // These two: the bytes in use afterwards, or the size that was refused.
  kFree,
  kStackReport,  // The least that was ever unused.
  kEndInstance,
  kEndInstanceAtNextCall,
  kCount,       // The counter's value.
  kEnterState,  // The state, as a row of `Kernel::objects`.
  kStartInterval,
  kStopInterval,
};

enum class Outcome : uint8_t {
  kDone,
  kFailed,
  kBlocks,
  kBlocksAgain,
  kBegins,
  kReturns,  // Passes on the outcome of an inner call, which has its own event.
};

std::string_view OutcomeName(Outcome outcome);

struct KernelEventType {
  std::string verb;
  Action action = Action::kOther;
};

struct KernelEvent {
  int64_t ts;
  int64_t value;    // Or kUnknownValue.
  ThreadId thread;  // What was running, or what a switch starts.
  ObjectId object;
  // From a block to the end of its call, from a receive to its send, and from the start of a state or interval to its
  // end. Empty where that is not in the trace, or a loss lies between.
  KernelEventId link;
  uint16_t type;
  uint8_t cpu;
  Outcome outcome;
};
static_assert(sizeof(KernelEvent) == 32);

struct LockHold {
  int64_t ts;
  int64_t dur;  // kOpenDuration if its end is unknown.
  ThreadId thread;
  ObjectId lock;
};

// A task waits for a lock that a less urgent one holds.
struct Inversion {
  KernelEventId block;
  ThreadId holder;
  int16_t waiter_priority;
  int16_t holder_priority;  // Its own, without what it has inherited.
  bool is_inherited;
};

// Memory that was allocated in the trace and not seen to be freed.
struct LiveBlock {
  KernelEventId allocation;
  uint64_t address;
  int64_t size;
};

struct Kernel {
  Action ActionOf(const KernelEvent& event) const { return types[event.type].action; }
  bool IsLessUrgent(int16_t a, int16_t b) const { return larger_is_urgent ? a < b : a > b; }

  bool larger_is_urgent = true;
  bool has_addresses = true;  // Otherwise handles are numbers within each kind.
  std::string stack_unit;
  int64_t whole_since = kUnknownTime;  // The end of the last loss.

  std::vector<KernelObject> objects;
  std::vector<KernelEventType> types;
  LargeVector<KernelEvent> events;  // In order of time.
  LargeVector<LockHold> holds;
  std::vector<Inversion> inversions;
  std::vector<LiveBlock> live_blocks;

  // For each event, with details.
  LargeVector<ArgSetId> arguments;
  LargeVector<uint64_t> byte_offsets;
};

}  // namespace assay
