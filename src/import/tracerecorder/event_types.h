#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/kernel.h"

namespace assay::recorder {

// What a stream's event id means on one kernel. A snapshot's codes are translated to FreeRTOS's ids.
struct EventType {
  static constexpr uint8_t kNoWord = UINT8_MAX;

  bool is_known() const { return !verb.empty(); }

  std::string_view verb;
  Action action = Action::kOther;
  ObjectKind kind = ObjectKind::kUnknown;  // Of its object.
  // A letter for each word: "o" is the object, "-" says nothing, and the rest are those of ParameterOf. The capital
  // one is the event's value.
  std::string_view words;
  Outcome outcome = Outcome::kDone;

  bool is_from_interrupt = false;
  uint8_t object_at = kNoWord;
  uint8_t address_at = kNoWord;
  uint8_t value_at = kNoWord;
  char value_letter = 0;
  bool is_value_signed = false;
};

struct Parameter {
  std::string_view name;  // Empty for a word that is no argument.
  bool is_signed = false;
};
Parameter ParameterOf(char letter);

struct Platform {
  static constexpr size_t kIds = 4096;

  // The last id is free on every kernel, and stands for those that the trace declares as an extension's.
  static constexpr uint16_t kExtensionEvent = kIds - 1;

  std::string_view name;
  bool larger_is_urgent;
  std::string_view stack_unit;
  uint16_t create_extension;
  std::vector<EventType> types;  // For every id.
};

const Platform& FreeRtos();
const Platform& Zephyr();

}  // namespace assay::recorder
