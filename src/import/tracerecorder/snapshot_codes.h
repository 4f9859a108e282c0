#pragma once

#include <cstdint>

namespace assay::recorder {

// How to read a snapshot's record of 4 bytes, and which event of a FreeRTOS stream says the same.
struct SnapshotCode {
  enum class Layout : uint8_t {
    kUnknown,
    kEmpty,
    kUnfinished,
    kHandle,     // Handle, and 16 bits of time.
    kParameter,  // Handle, parameter, and 8 bits of time.
    kNumber,     // 8 bits of time, and 16 of parameter.
    kMessage,    // The same, with the format as parameter. Arguments follow.
    kAddress,    // Completes the heap event before it.
    kClosedName,
    kClosedState,
    // These hold the high bits of a later record's field.
    kTimeAbove8,
    kTimeAbove16,
    kWideParameter,
    kWideHandle,
  };
  enum Class : uint8_t {
    kQueue,
    kSemaphore,
    kMutex,
    kTask,
    kInterrupt,
    kTimer,
    kEventGroup,
    kStreamBuffer,
    kMessageBuffer,
    kNoClass,
  };

  Layout layout = Layout::kUnknown;
  uint16_t type = 0;  // 0 if the code is not in use.
  Class object_class = kNoClass;
  char parameter = 0;  // Its letter among the type's words.
  bool has_failed = false;
};

// `second_byte` settles the codes that have two meanings.
SnapshotCode DescribeCode(uint8_t code, uint8_t second_byte);

}  // namespace assay::recorder
