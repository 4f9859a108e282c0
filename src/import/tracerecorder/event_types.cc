#include "import/tracerecorder/event_types.h"

#include <absl/strings/ascii.h>

#include <initializer_list>
#include <utility>

namespace assay::recorder {
namespace {

using enum Action;
using enum ObjectKind;
using enum Outcome;

class TypeTable {
 public:
  void Add(size_t id, EventType type) {
    type.is_from_interrupt = type.verb.ends_with("from ISR");
    for (size_t index = 0; index < type.words.size(); ++index) {
      const char letter = type.words[index];
      if (letter == 'o') type.object_at = static_cast<uint8_t>(index);
      if (letter == 'a') type.address_at = static_cast<uint8_t>(index);
      if (!absl::ascii_isupper(letter)) continue;
      type.value_at = static_cast<uint8_t>(index);
      type.value_letter = absl::ascii_tolower(letter);
      type.is_value_signed = ParameterOf(letter).is_signed;
    }
    types_[id] = type;
  }

  // The ids of one call's outcomes. 0 stands for none.
  struct Ids {
    size_t done = 0;
    size_t failed = 0;
    size_t blocks = 0;
    size_t begins = 0;
  };
  void Add(const Ids& ids, EventType type) {
    for (const auto& [id, outcome] : {std::pair(ids.done, kDone), std::pair(ids.failed, kFailed),
                                      std::pair(ids.blocks, kBlocks), std::pair(ids.begins, kBegins)}) {
      type.outcome = outcome;
      if (id != 0) Add(id, type);
    }
  }

  // Calls that no analysis looks into, under the name of their family. Ids that are taken stay as they are.
  void AddFamily(std::string_view verb, std::initializer_list<std::pair<size_t, size_t>> ranges) {
    for (const auto& [first, last] : ranges) {
      for (size_t id = first; id <= last; ++id) {
        if (!types_[id].is_known()) Add(id, {verb, kOther, kUnknown, "x"});
      }
    }
  }

  std::vector<EventType> Take() { return std::move(types_); }

 private:
  std::vector<EventType> types_ = std::vector<EventType>(Platform::kIds);
};

// The recorder's own objects, whose ids differ by kernel.
struct RecorderIds {
  size_t create_machine, create_state, enter_state;
  size_t create_interval_set, create_interval, start_interval, stop_interval;
  size_t create_counter;  // The change and the limit follow.
  size_t create_extension, create_heap, allocation_failed, free_failed;
  size_t register_runnable;  // Start, stop and dependency follow.
};

TypeTable CommonTypes(const RecorderIds& ids) {
  TypeTable table;
  table.Add(0x01, {"recording starts", kRecordingStarts});
  table.Add(0x02, {"configure timer"});
  table.Add(0x03, {"name", kName, kUnknown, "o"});
  table.Add(0x04, {"set priority of", kSetPriority, kTask, "oP"});
  table.Add(0x05, {"lend priority to", kInherit, kTask, "oP"});
  table.Add(0x06, {"restore priority of", kDisinherit, kTask, "oP"});
  table.Add(0x07, {"define", kCreate, kInterrupt, "oP"});
  table.Add(0x30, {"ready", kReady, kTask, "o"});
  table.Add(0x31, {"tick", kTick, kUnknown, "k"});
  table.Add(0x32, {"tick", kTick, kUnknown, "k"});
  table.Add(0x33, {"enter", kInterruptBegins, kInterrupt, "o"});
  table.Add(0x34, {"return to", kInterruptResumes, kInterrupt, "o"});
  table.Add(0x35, {"run", kSwitchToNewInstance, kTask, "oP"});
  table.Add(0x36, {"run", kSwitchToSameInstance, kTask, "oP"});
  table.Add(0x37, {"run", kSwitch, kTask, "oP"});
  table.Add({0x38, ids.allocation_failed}, {"allocate", kAllocate, kHeap, "aZ"});
  table.Add({0x39, ids.free_failed}, {"free", kFree, kHeap, "aZ"});
  table.Add(0x3a, {"enter low power", kOther, kUnknown, "k"});
  table.Add(0x3b, {"leave low power"});
  table.Add(0x3c, {"end instance at next call", kEndInstanceAtNextCall});
  table.Add(0x3d, {"end instance", kEndInstance});
  for (size_t id = 0x90; id <= 0x9f; ++id) table.Add(id, {"print", kMessage});

  table.Add(ids.create_machine, {"create", kCreate, kStateMachine, "o"});
  table.Add(ids.create_state, {"create", kCreate, kState, "o"});
  table.Add(ids.enter_state, {"change state of", kEnterState, kStateMachine, "oS"});
  table.Add(ids.create_interval_set, {"create", kCreate, kUnknown, "o"});
  table.Add(ids.create_interval, {"create", kCreate, kInterval, "o"});
  table.Add(ids.start_interval, {"start", kStartInterval, kInterval, "oIv"});
  table.Add(ids.stop_interval, {"stop", kStopInterval, kInterval, "oI"});
  table.Add(ids.create_counter, {"create", kCreate, kCounter, "oVlh"});
  table.Add(ids.create_counter + 1, {"set", kCount, kCounter, "oV"});
  table.Add(ids.create_counter + 2, {"pass a limit of", kOther, kCounter, "o"});
  table.Add(ids.create_extension, {"create extension", kCreate, kUnknown, "o"});
  table.Add(ids.create_heap, {"create", kCreate, kHeap, "oy-C"});
  table.Add(ids.register_runnable, {"register runnable", kOther, kUnknown, "o"});
  table.Add(ids.register_runnable + 1, {"start runnable", kOther, kUnknown, "o"});
  table.Add(ids.register_runnable + 2, {"stop runnable"});
  table.Add(ids.register_runnable + 3, {"register dependency", kOther, kUnknown, "o"});
  table.Add(Platform::kExtensionEvent, {"extension event", kOther, kUnknown, "x"});
  return table;
}

void AddFreeRtosLifetimes(TypeTable& table) {
  size_t offset = 0;
  for (const auto& [kind, words] :
       std::initializer_list<std::pair<ObjectKind, std::string_view>>{{kTask, "oP"},
                                                                      {kQueue, "oC"},
                                                                      {kSemaphore, "o"},
                                                                      {kMutex, "o"},
                                                                      {kTimer, "ok"},
                                                                      {kEventGroup, "ob"},
                                                                      {kSemaphore, "oC"},
                                                                      {kMutex, "o"},
                                                                      {kStreamBuffer, "oC"},
                                                                      {kMessageBuffer, "oC"}}) {
    table.Add(0x10 + offset, {"create", kCreate, kind, words});
    if (offset < 6 || offset >= 8) table.Add(0x20 + offset, {"delete", kDelete, kind, "o"});
    ++offset;
  }
  size_t id = 0x40;
  for (const char* const verb :
       {"create task", "create queue", "create semaphore", "create mutex", "create timer", "create event group",
        "create semaphore", "create mutex", "delete timer", "create stream buffer", "create message buffer"}) {
    table.Add(id++, {verb, kOther, kUnknown, "-c", kFailed});
  }
}

void AddFreeRtosQueues(TypeTable& table) {
  table.Add({0x50, 0x53, 0x56}, {"send", kSend, kQueue, "oN"});
  table.Add({0x51, 0x54, 0x57}, {"give", kSend, kSemaphore, "oN"});
  table.Add({0x52, 0x55, 0x58}, {"give", kSend, kMutex, "o"});
  table.Add({0x59, 0x5c}, {"send from ISR", kSend, kQueue, "oN"});
  table.Add({0x5a, 0x5d}, {"give from ISR", kSend, kSemaphore, "oN"});
  table.Add({0x60, 0x63, 0x66}, {"receive", kReceive, kQueue, "otN"});
  table.Add({0x61, 0x64, 0x67}, {"take", kReceive, kSemaphore, "otN"});
  table.Add({0x62, 0x65, 0x68}, {"take", kReceive, kMutex, "ot"});
  table.Add({0x69, 0x6c}, {"receive from ISR", kReceive, kQueue, "oN"});
  table.Add({0x6a, 0x6d}, {"take from ISR", kReceive, kSemaphore, "oN"});
  table.Add({0x70, 0x73, 0x76}, {"peek", kWait, kQueue, "otn"});
  table.Add({0x71, 0x74, 0x77}, {"peek", kWait, kSemaphore, "otn"});
  table.Add({0x72, 0x75, 0x78}, {"peek", kWait, kMutex, "ot"});
  table.Add({0xc0, 0xc1, 0xc2}, {"send to front", kSendFirst, kQueue, "oN"});
  table.Add({0xc3, 0xc4}, {"send to front from ISR", kSendFirst, kQueue, "oN"});
  table.Add({0xc5, 0xc6}, {"give", kSend, kMutex, "o"});
  table.Add({0xc7, 0xc8, 0xf6}, {"take", kReceive, kMutex, "ot"});
  for (const auto& [id, kind] : {std::pair(size_t{0xd3}, kStreamBuffer), std::pair(size_t{0xde}, kMessageBuffer)}) {
    table.Add({id, id + 2, id + 1}, {"send", kSend, kind, "oY"});
    table.Add({id + 3, id + 5, id + 4}, {"receive", kReceive, kind, "oY"});
    table.Add({id + 6, id + 7}, {"send from ISR", kSend, kind, "oY"});
    table.Add({id + 8, id + 9}, {"receive from ISR", kReceive, kind, "oY"});
    table.Add(id + 10, {"reset", kReset, kind, "o"});
  }
}

std::vector<EventType> FreeRtosTypes() {
  TypeTable table = CommonTypes({0xed, 0xec, 0xee, 0xf8, 0xef, 0xf0, 0xf7, 0xf3, 0xf1, 0xf2, 0xe9, 0xea, 0xf9});
  AddFreeRtosLifetimes(table);
  AddFreeRtosQueues(table);
  table.Add(0x79, {"delay until", kDelay, kUnknown, "k"});
  table.Add(0x7a, {"delay", kDelay, kUnknown, "k"});
  table.Add(0x7b, {"suspend", kSuspend, kTask, "o"});
  table.Add(0x7c, {"resume", kOther, kTask, "o"});
  table.Add(0x7d, {"resume from ISR", kOther, kTask, "o"});
  table.Add({0x80, 0x82}, {"pend a function", kOther, kUnknown, "a"});
  table.Add({0x81, 0x83}, {"pend a function from ISR", kOther, kUnknown, "a"});
  size_t id = 0xa0;
  for (const char* const verb : {"start", "reset", "stop", "change period of", "start from ISR", "reset from ISR",
                                 "stop from ISR", "change period from ISR"}) {
    table.Add({id, id + 8}, {verb, kOther, kTimer, "ok"});
    ++id;
  }
  table.Add({0xb0, 0xb8, 0xb6}, {"sync on", kWait, kEventGroup, "ob"});
  table.Add({0xb1, 0xb9, 0xb7}, {"wait for bits of", kWait, kEventGroup, "ob"});
  table.Add(0xb2, {"clear bits of", kOther, kEventGroup, "ob"});
  table.Add(0xb3, {"clear bits from ISR", kOther, kEventGroup, "ob"});
  table.Add(0xb4, {"set bits of", kOther, kEventGroup, "ob"});
  table.Add(0xb5, {"set bits from ISR", kOther, kEventGroup, "ob"});
  table.Add(0xc9, {"notify", kOther, kTask, "o"});
  table.Add(0xcd, {"notify from ISR", kOther, kTask, "o"});
  table.Add({0xca, 0xcc, 0xcb}, {"wait for notification", kWait, kUnknown, "-t"});
  table.Add(0xd2, {"expire", kOther, kTimer, "oa"});
  table.Add(0xeb, {"measure stack of", kStackReport, kTask, "oU"});
  return table.Take();
}

// A FIFO's calls wrap those of its queue, and k_malloc those of its heap. Only the inner ones count, or all would
// count twice.
void AddZephyrContainers(TypeTable& table) {
  table.Add(0x1a, {"create", kCreate, kQueue, "o-zC"});
  table.Add({0xde, 0xdf}, {"put", kSend, kQueue, "or"});
  table.Add(0xe0, {"put", kSend, kQueue, "o-t", kBlocks});
  table.Add({0xe1, 0xe2}, {"get", kReceive, kQueue, "or"});
  table.Add(0xe3, {"get", kReceive, kQueue, "o-t", kBlocks});
  table.Add({0xe4, 0xe5}, {"peek", kOther, kQueue, "o"});
  table.Add(0xe6, {"purge", kReset, kQueue, "o"});
  table.Add(0xc0, {"create", kCreate, kQueue, "o"});
  table.Add(0xc2, {"append", kSend, kQueue, "oa"});
  table.Add(0xc5, {"prepend", kSendFirst, kQueue, "oa"});
  table.Add(0xc8, {"insert", kSend, kQueue, "o-a"});
  table.Add({0xc3, 0xc4}, {"append", kSend, kQueue, "or"});
  table.Add({0xc6, 0xc7}, {"prepend", kSendFirst, kQueue, "or"});
  table.Add({0xcd, 0xcf}, {"get", kReceive, kQueue, "oa"});
  table.Add(0xce, {"get", kReceive, kQueue, "ot", kBlocks});
  table.Add({.done = 0x105, .begins = 0x104}, {"FIFO put", kOther, kQueue, "o"});
  table.Add({.done = 0x10d, .failed = 0x10f, .begins = 0x10e}, {"FIFO get", kOther, kQueue, "o"});

  table.Add(0x1d, {"create", kCreate, kHeap, "oaC"});
  table.Add(0xfa, {"allocate", kRequestMemory, kHeap, "oZt", kBegins});
  table.Add(0x86, {"allocate", kRequestMemory, kHeap, "oZt", kBegins});
  table.Add({0x87, 0xfb}, {"allocate", kAllocate, kHeap, "oa"});
  table.Add({0x16b, 0x85}, {"allocate", kAllocate, kHeap, "oa"});
  table.Add(0x84, {"allocate", kAllocate, kHeap, "oZa"});
  table.Add(0x88, {"free", kFree, kHeap, "oa"});
  table.Add(0x5c, {"k_malloc", kRequestMemory, kHeap, "oZ", kBegins});
  table.Add({0x59, 0x60}, {"k_malloc", kOther, kHeap, "oa"});
  table.Add({.done = 0x66, .begins = 0x63}, {"k_free", kOther, kHeap, "o"});
  table.Add(0x1c, {"create", kCreate, kSlab, "o"});
  table.Add({0xe7, 0xe8, 0xe9}, {"allocate", kWait, kSlab, "o-t"});
  table.Add(0xeb, {"allocate", kWait, kSlab, "o-tr", kFailed});
  table.Add(0xec, {"free", kOther, kSlab, "o"});
}

void AddZephyrFamilies(TypeTable& table) {
  table.AddFamily("thread call", {{0x09, 0x0c}, {0xf2, 0xf2}, {0xfc, 0xfc}, {0x15e, 0x15e}});
  table.AddFamily("poll call", {{0x0d, 0x0d}, {0x11, 0x11}, {0x82, 0x83}, {0x8d, 0x8f}, {0xef, 0xf0}});
  table.AddFamily("stack call", {{0x26, 0x27}, {0x3e, 0x3f}, {0x4a, 0x4f}, {0x5b, 0x5b}, {0x5e, 0x5f}});
  table.AddFamily("heap call", {{0x50, 0x50}, {0x53, 0x53}, {0x56, 0x56}, {0x69, 0x69}, {0x70, 0x70}, {0x73, 0x73}});
  table.AddFamily("heap call", {{0x29, 0x29}, {0x8a, 0x8c}});
  table.AddFamily("queue call", {{0x1e, 0x1f}, {0x6b, 0x6c}, {0x6e, 0x6e}, {0xb9, 0xd2}, {0xdb, 0xdd}, {0xee, 0xee}});
  table.AddFamily("queue call", {{0xf1, 0xf1}, {0x165, 0x165}});
  table.AddFamily("mailbox call", {{0x1b, 0x1b}, {0x89, 0x89}, {0xd3, 0xd9}, {0xf6, 0xf9}});
  table.AddFamily("pipe call", {{0xa5, 0xaf}, {0xda, 0xda}, {0xed, 0xed}, {0xf4, 0xf5}, {0x180, 0x187}});
  table.AddFamily("timer call", {{0xa3, 0xa4}});
  table.AddFamily("FIFO call", {{0x100, 0x113}});
  table.AddFamily("LIFO call", {{0x114, 0x11d}});
  table.AddFamily("work call", {{0x11e, 0x15c}, {0x166, 0x166}});
}

std::vector<EventType> ZephyrTypes() {
  TypeTable table =
      CommonTypes({0x171, 0x170, 0x172, 0x175, 0x174, 0x177, 0x178, 0x179, 0x17e, 0x17f, 0x17c, 0x17d, 0x167});
  table.Add(0x10, {"create", kCreate, kTask, "ozP"});
  table.Add(0x20, {"abort", kDelete, kTask, "o"});
  table.Add(0x15f, {"set priority of", kSetPriority, kTask, "oP"});
  for (const size_t id : {0x7b, 0x161}) table.Add(id, {"suspend", kSuspend, kTask, "o"});
  for (const size_t id : {0x7c, 0x160}) table.Add(id, {"resume", kOther, kTask, "o"});
  for (const size_t id : {0xb6, 0x15d}) table.Add(id, {"wake", kOther, kTask, "o"});
  table.Add(0xb3, {"start", kOther, kTask, "o"});
  table.Add(0x2a, {"sleep", kDelay, kUnknown, "k", kBegins});
  table.Add(0x2b, {"wake from sleep", kDelayEnds});
  table.Add(0x2c, {"msleep", kDelay, kUnknown, "v", kBegins});
  table.Add(0x2d, {"wake from sleep", kDelayEnds});
  table.Add(0x2e, {"usleep", kDelay, kUnknown, "v", kBegins});
  table.Add(0x2f, {"wake from sleep", kDelayEnds});
  table.Add({.done = 0xf3, .begins = 0xb4}, {"busy wait", kOther, kUnknown, "v"});
  table.Add(0xb5, {"yield"});
  table.Add(0xb7, {"lock scheduler"});
  table.Add(0xb8, {"unlock scheduler"});
  table.Add({0xb0, 0xb1, 0xb2}, {"join", kWait, kTask, "o"});
  table.Add(0xea, {"measure stack of", kStackReport, kTask, "oU"});
  table.Add({.done = 0xff, .begins = 0xfe}, {"system call", kOther, kUnknown, "v"});

  table.Add(0x16, {"create", kCreate, kSemaphore, "onC"});
  table.Add(0x12, {"create semaphore", kOther, kUnknown, "a", kFailed});
  table.Add(0x51, {"give", kSend, kSemaphore, "o"});
  table.Add(0x6a, {"reset", kReset, kSemaphore, "o"});
  table.Add({0x61, 0x64}, {"take", kReceive, kSemaphore, "oNr"});
  table.Add(0x67, {"take", kReceive, kSemaphore, "otN", kBlocks});
  table.Add(0x13, {"create", kCreate, kMutex, "o"});
  table.Add({0x62, 0x65}, {"lock", kReceive, kMutex, "or"});
  table.Add(0x68, {"lock", kReceive, kMutex, "ot", kBlocks});
  table.Add({0x52, 0x55}, {"unlock", kSend, kMutex, "or"});
  table.Add(0x6f, {"create", kCreate, kCondition, "o"});
  table.Add({.done = 0x76, .failed = 0x7a, .begins = 0x79}, {"signal", kOther, kCondition, "o"});
  table.Add({.done = 0x7e, .begins = 0x7d}, {"broadcast", kOther, kCondition, "o"});
  table.Add({0x7f, 0x81, 0x80}, {"wait for", kWait, kCondition, "o"});
  table.Add(0xa0, {"create", kCreate, kTimer, "o"});
  table.Add(0xa1, {"start", kOther, kTimer, "okv"});
  table.Add(0xa2, {"stop", kOther, kTimer, "o"});
  AddZephyrContainers(table);
  AddZephyrFamilies(table);
  return table.Take();
}

}  // namespace

Parameter ParameterOf(char letter) {
  switch (absl::ascii_tolower(letter)) {
    case 'a': return {"address"};
    case 'b': return {"bits"};
    case 'c': return {"capacity"};
    case 'h': return {"high", true};
    case 'i': return {"instance"};
    case 'k': return {"ticks"};
    case 'l': return {"low", true};
    case 'n': return {"fill"};
    case 'p': return {"priority", true};
    case 'r': return {"result", true};
    case 's': return {"state"};
    case 't': return {"timeout", true};
    case 'u': return {"unused"};
    case 'v': return {"value", true};
    case 'x': return {"word"};
    case 'y': return {"bytes"};
    case 'z': return {"size"};
    default: return {};
  }
}

const Platform& FreeRtos() {
  static const Platform platform = {"FreeRTOS", true, "words", 0xf1, FreeRtosTypes()};
  return platform;
}

const Platform& Zephyr() {
  static const Platform platform = {"Zephyr", false, "bytes", 0x17e, ZephyrTypes()};
  return platform;
}

}  // namespace assay::recorder
