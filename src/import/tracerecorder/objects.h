#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "model/builders/trace_builder.h"

namespace assay::recorder {

// An object as a table of the recorder lists it.
struct TableEntry {
  uint64_t address;
  std::string_view name;
  ObjectKind kind = ObjectKind::kUnknown;
  int64_t state = kUnknownValue;   // A priority or a capacity, by the kind that events will show.
  std::optional<uint64_t> handle;  // If people know it by something else than its address.
};

// Says which object is at an address just now, and gives tasks and interrupts their threads.
class Objects {
 public:
  // The recorder's stand-in for a task, until the scheduler starts.
  static constexpr uint64_t kStartupAddress = 2;

  Objects(TraceBuilder& builder, std::string_view kernel_name);

  // It exists now, with a history that the trace lacks.
  ObjectId Declare(const TableEntry& entry);
  // It exists at the end of the trace, and so is the last of those at its address.
  void DeclareLast(const TableEntry& entry);

  ObjectId Use(uint64_t address, ObjectKind kind) {
    const Recent& recent = recent_[HashBits(address, kRecentBits)];
    return recent.address == address && recent.kind == kind && recent.object ? recent.object : LookUp(address, kind);
  }
  // `follows_name`: the event before this one named the address.
  ObjectId Create(uint64_t address, ObjectKind kind, bool follows_name);
  ObjectId Name(uint64_t address, std::string_view name);
  void Delete(uint64_t address);
  // After a loss, which may hide that their addresses were used again.
  void ForgetDeleted();

  // The name of whatever is at an address: the recorder registers strings as objects.
  StringId TextAt(uint64_t address) const;

  // An interrupt may run on several cores at once, so it has a thread for each.
  ThreadId ThreadOf(ObjectId object, uint8_t core) {
    const KernelObject& entry = trace_.kernel.objects[object.index];
    const bool is_shared = core == 0 || (entry.kind == ObjectKind::kTask && object != startup_);
    return is_shared && entry.thread ? entry.thread : FindThread(object, is_shared ? 0 : core);
  }

  // Repairs text that is not UTF-8, and says so.
  StringId Intern(std::string_view text);

  void Finish();

 private:
  static constexpr int kRecentBits = 9;
  struct Recent {
    uint64_t address = 0;
    ObjectId object;
    ObjectKind kind = ObjectKind::kUnknown;
  };
  struct Life {
    int64_t state = kUnknownValue;
    StringId former_name;
    bool is_fresh = true;  // Only named so far.
    bool is_deleted = false;
  };
  struct Last {
    StringId name;
    int64_t state;
  };

  ObjectId LookUp(uint64_t address, ObjectKind kind);
  ObjectId Begin(uint64_t address);
  ObjectId Living(uint64_t address) const;
  ThreadId FindThread(ObjectId object, uint8_t core);
  void ApplyState(ObjectId id);

  TraceBuilder& builder_;
  Trace& trace_;
  std::array<Recent, size_t{1} << kRecentBits> recent_{};
  absl::flat_hash_map<uint64_t, ObjectId> by_address_;
  absl::flat_hash_map<uint64_t, Last> last_by_address_;
  absl::flat_hash_map<std::pair<ObjectId, uint8_t>, ThreadId> threads_;
  std::vector<Life> lives_;
  std::vector<uint64_t> deleted_;
  ObjectId startup_;
};

}  // namespace assay::recorder
