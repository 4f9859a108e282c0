#include "import/tracerecorder/snapshot_objects.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <utility>
#include <vector>

#include "import/tracerecorder/event_types.h"

namespace assay::recorder {
namespace {

// Above the addresses that stand for something else.
constexpr uint32_t kFirstAddress = 16;

constexpr std::array kKindByClass = {ObjectKind::kQueue,      ObjectKind::kSemaphore,    ObjectKind::kMutex,
                                     ObjectKind::kTask,       ObjectKind::kInterrupt,    ObjectKind::kTimer,
                                     ObjectKind::kEventGroup, ObjectKind::kStreamBuffer, ObjectKind::kMessageBuffer};

struct Lifetime {
  TableEntry entry;  // Its state is the priority, as of the event that the walk has reached.
  int64_t final_level = kUnknownValue;
  int64_t level = 0;  // The net of its events at first, and then the level as of the event that is reached.
  bool is_created = false;
  bool has_levels = false;
};

int ChangeOfLevel(const EventType& type) {
  if (type.outcome != Outcome::kDone) return 0;
  return type.action == Action::kSend || type.action == Action::kSendFirst ? 1
         : type.action == Action::kReceive                                 ? -1
                                                                           : 0;
}

class Recovery {
 public:
  Recovery(const SnapshotLayout& layout, std::span<SnapshotEvent> events) : layout_(layout), events_(events) {}

  void WalkBack() {
    for (size_t index = events_.size(); index-- > 0;) {
      SnapshotEvent& event = events_[index];
      if (event.meaning.object_class == SnapshotCode::kNoClass) continue;
      event.object = AddressFor(event);
      if (event.object == 0) continue;
      Lifetime& life = lives_[event.object - kFirstAddress];
      const EventType& type = TypeOf(event);
      life.level += ChangeOfLevel(type);
      life.is_created |= type.action == Action::kCreate;
      if (type.value_letter != 'p') continue;
      event.value = life.entry.state;
      // A change records the priority before it.
      if (type.action >= Action::kSetPriority && type.action <= Action::kDisinherit) life.entry.state = event.parameter;
    }
  }

  // Overwrites, resets and the timer task's queue leave no record that adds up. Such an object gets no levels.
  void CountLevels() {
    for (Lifetime& life : lives_) FindInitialLevel(life);
    for (SnapshotEvent& event : events_) {
      Lifetime* const life = LevelledBy(event);
      if (life == nullptr) continue;
      const EventType& type = TypeOf(event);
      event.value = life->level += ChangeOfLevel(type);
      const bool is_empty = type.action == Action::kReceive && type.outcome != Outcome::kDone;
      if (life->level < 0 || (is_empty && life->level != 0)) life->has_levels = false;
    }
    for (SnapshotEvent& event : events_) {
      if (const Lifetime* const life = LevelledBy(event); life != nullptr && !life->has_levels)
        event.value = kUnknownValue;
    }
  }

  void Declare(Objects& objects) const {
    for (size_t index = lives_.size(); index-- > 0;) objects.Declare(lives_[index].entry);
  }

 private:
  static const EventType& TypeOf(const SnapshotEvent& event) { return FreeRtos().types[event.meaning.type]; }

  // A close record starts another object, which has the handle for all earlier events.
  uint32_t AddressFor(const SnapshotEvent& event) {
    const uint32_t handle = event.object;
    uint32_t& address = addresses_[{event.meaning.object_class, handle}];
    const bool closes = event.meaning.layout == SnapshotCode::Layout::kClosedName;
    if (address != 0 && !closes) return address;
    const std::optional<SnapshotLayout::Object> listed = layout_.FindObject(event.meaning.object_class, handle);
    if (!listed) return 0;

    address = kFirstAddress + static_cast<uint32_t>(lives_.size());
    const ObjectKind kind = kKindByClass.at(event.meaning.object_class);
    Lifetime life = {{address, listed->name, kind, listed->priority, handle}, listed->state};
    if (closes) {
      const std::string_view name = layout_.FindSymbol(event.parameter).value_or(SnapshotLayout::Symbol{}).text;
      life.entry.name = name.starts_with('\x01') ? "" : name;
      life.entry.state = life.final_level = event.value;
    } else if (layout_.StoppedWhenFull()) {
      life.final_level = kUnknownValue;  // The program ran on.
    }
    if (kind != ObjectKind::kTask && kind != ObjectKind::kInterrupt) life.entry.state = kUnknownValue;
    lives_.push_back(life);
    return address;
  }

  void FindInitialLevel(Lifetime& life) const {
    constexpr int64_t kLevelsInAByte = 256;
    const bool has_final = life.final_level != kUnknownValue;
    const int64_t initial = has_final ? life.final_level - life.level : 0;
    if (life.entry.kind == ObjectKind::kQueue && life.is_created) {
      life.has_levels = initial % kLevelsInAByte == 0 || !layout_.was_active;
      life.level = 0;
    } else {
      life.has_levels = has_final && initial >= 0;
      life.level = initial;
    }
  }

  Lifetime* LevelledBy(const SnapshotEvent& event) {
    return TypeOf(event).value_letter == 'n' && event.object != 0 ? &lives_[event.object - kFirstAddress] : nullptr;
  }

  const SnapshotLayout& layout_;
  std::span<SnapshotEvent> events_;
  std::vector<Lifetime> lives_;
  absl::flat_hash_map<std::pair<uint8_t, uint32_t>, uint32_t> addresses_;
};

}  // namespace

void RecoverObjects(const SnapshotLayout& layout, std::span<SnapshotEvent> events, Objects& objects) {
  Recovery recovery(layout, events);
  recovery.WalkBack();
  recovery.CountLevels();
  recovery.Declare(objects);
}

}  // namespace assay::recorder
