#include "import/tracerecorder/snapshot_codes.h"

#include <array>
#include <cstddef>
#include <initializer_list>

namespace assay::recorder {
namespace {

class CodeTable {
 public:
  constexpr CodeTable() {
    AddStructure();
    AddObjects();
    AddCalls();
  }

  constexpr const SnapshotCode& operator[](uint8_t code) const { return codes_[code]; }

 private:
  using enum SnapshotCode::Layout;
  using enum SnapshotCode::Class;

  // Consecutive codes that differ only in their types.
  constexpr void Add(size_t first, SnapshotCode code, std::initializer_list<uint16_t> types = {0}) {
    for (const uint16_t type : types) {
      code.type = type;
      codes_[first++] = code;
    }
  }

  // A group of eight codes, which differ in their classes too.
  constexpr void AddGroup(size_t first, std::initializer_list<SnapshotCode::Class> classes,
                          std::initializer_list<uint16_t> types) {
    for (size_t index = 0; index < 8; ++index) {
      codes_[first + index] = {kHandle, index < types.size() ? types.begin()[index] : uint16_t{0},
                               index < classes.size() ? classes.begin()[index] : kNoClass};
    }
  }

  constexpr void AddStructure() {
    Add(0x00, {kEmpty});
    Add(0x01, {kWideParameter});
    Add(0xa8, {kTimeAbove8});
    Add(0xa9, {kTimeAbove16});
    Add(0xae, {kWideHandle});
    Add(0xaa, {kUnfinished}, {0, 0});
    for (uint8_t index = kQueue; index <= kMessageBuffer; ++index) {
      const auto object_class = static_cast<SnapshotCode::Class>(index);
      Add(index < kStreamBuffer ? 0x08 + index : 0xe4 + index - kStreamBuffer, {kClosedName, 0, object_class});
      Add(index < kStreamBuffer ? 0x10 + index : 0xe6 + index - kStreamBuffer, {kClosedState, 0, object_class});
    }
    for (size_t code = 0x98; code <= 0xa7; ++code) Add(code, {kMessage}, {0x91});
    for (const size_t code : {0x95, 0x97, 0xe9}) Add(code, {kAddress});
  }

  constexpr void AddObjects() {
    const auto made = {kQueue, kSemaphore, kMutex, kTask, kStreamBuffer, kMessageBuffer};
    AddGroup(0x18, made, {0x11, 0x12, 0x13, 0x10, 0x18, 0x19});
    AddGroup(0x40, {}, {0x41, 0x42, 0x43, 0x40, 0x49, 0x4a});
    AddGroup(0x80, made, {0x21, 0x22, 0x23, 0x20, 0x28, 0x29});
    const auto used = {kQueue, kSemaphore, kMutex, kStreamBuffer, kMessageBuffer, kQueue};
    AddGroup(0x20, used, {0x50, 0x51, 0x52, 0xd3, 0xde, 0xc0});
    AddGroup(0x28, used, {0x60, 0x61, 0x62, 0xd6, 0xe1});
    AddGroup(0x30, used, {0x59, 0x5a, 0x52, 0xd9, 0xe4, 0xc3});
    AddGroup(0x38, used, {0x69, 0x6a, 0x62, 0xdb, 0xe6});
    AddGroup(0x48, used, {0x53, 0x54, 0x55, 0xd5, 0xe0, 0xc1});
    AddGroup(0x50, used, {0x63, 0x64, 0x65, 0xd8, 0xe3});
    AddGroup(0x58, used, {0x5c, 0x5d, 0x55, 0xda, 0xe5, 0xc4});
    AddGroup(0x60, used, {0x6c, 0x6d, 0x65, 0xdc, 0xe7});
    AddGroup(0x68, used, {0x66, 0x67, 0x68, 0xd7, 0xe2});
    AddGroup(0x70, used, {0x56, 0x57, 0x58, 0xd4, 0xdf, 0xc2});
    AddGroup(0x78, used, {0x70, 0x71, 0x72});
    for (const SnapshotCode::Class peeked : {kQueue, kSemaphore, kMutex}) {
      codes_[0xdc + peeked] = {kHandle, static_cast<uint16_t>(0x76 + peeked), peeked};
      codes_[0xdf + peeked] = {kHandle, static_cast<uint16_t>(0x73 + peeked), peeked};
    }
    Add(0xe2, {kHandle, 0, kStreamBuffer}, {0xdd});
    Add(0xe3, {kHandle, 0, kMessageBuffer}, {0xe8});
  }

  constexpr void AddCalls() {
    const SnapshotCode task = {kHandle, 0, kTask};
    Add(0x02, task, {0x30});
    Add(0x04, {kHandle, 0, kInterrupt}, {0x33, 0x34});
    Add(0x06, task, {0x35, 0x36});
    Add(0x8a, task, {0x7b, 0x7c, 0x7d});
    Add(0xd2, task, {0xc9});
    Add(0xd9, task, {0xcd, 0xcd});
    Add(0x8d, {kParameter, 0, kTask}, {0x04, 0x05, 0x06});
    Add(0xea, {kParameter, 0, kTask, 'u'}, {0xeb});
    Add(0x03, {kNumber, 0, kNoClass, 'k'}, {0x31});
    Add(0x88, {kNumber, 0, kNoClass, 'k'}, {0x79, 0x7a});
    Add(0x90, {kHandle}, {0x80, 0x81, 0x82, 0x83});
    Add(0xac, {kHandle}, {0x3a, 0x3b});
    Add(0xd0, {kParameter}, {0x3c, 0x3d});
    Add(0xd3, {kParameter, 0, kNoClass, 't'}, {0xca, 0xcb, 0xcc, 0xca, 0xcb, 0xcc});
    const SnapshotCode heap = {kNumber, 0, kNoClass, 'z'};
    Add(0x94, heap, {0x38});
    Add(0x96, heap, {0x39});
    Add(0xe8, heap, {0xe9});

    const SnapshotCode timer = {kHandle, 0, kTimer};
    Add(0xb1, {kParameter, 0, kTimer, 'k'},
        {0xa0, 0xa1, 0xa2, 0xa3, 0, 0xa4, 0xa5, 0xa6, 0xa7, 0xa8, 0xa9, 0xaa, 0xab, 0x48, 0xac, 0xad, 0xae});
    Add(0xb0, timer, {0x14});
    Add(0xb5, timer, {0x24});
    Add(0xdb, timer, {0xd2});

    Add(0xc4, {kParameter, 0, kEventGroup, 'b'}, {0xb6, 0xb0, 0xb7, 0xb1, 0xb2, 0xb3, 0xb4, 0, 0xb8, 0xb9, 0xb5});
    Add(0xcf, {kParameter, 0, kEventGroup, 'b', true}, {0xb5});
    Add(0xc2, {kHandle, 0, kEventGroup}, {0x15});
    Add(0xc3, {kHandle}, {0x45});
    Add(0xcb, {kHandle, 0, kEventGroup}, {0x25});
  }

  std::array<SnapshotCode, 256> codes_{};
};

constexpr CodeTable kSnapshotCodes;

}  // namespace

SnapshotCode DescribeCode(uint8_t code, uint8_t second_byte) {
  SnapshotCode described = kSnapshotCodes[code];
  // A create that failed has no handle, so a second byte is the time of an older layout.
  if (((code >= 0x40 && code <= 0x47) || code == 0xc3) && second_byte != 0)
    described.layout = SnapshotCode::Layout::kNumber;
  if (code == 0xb9 && second_byte == 0) return {SnapshotCode::Layout::kHandle, 0x44};
  return described;
}

}  // namespace assay::recorder
