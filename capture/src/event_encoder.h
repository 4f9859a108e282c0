#pragma once

#include <cstdint>
#include <string_view>

#include "packets.h"
#include "record.h"
#include "thread_log.h"

namespace assay::capture {

// Writes one thread's events as a packet sequence.
class EventEncoder {
 public:
  EventEncoder(ProcessStream& stream, ThreadLog& log);

  uint32_t sequence() const { return sequence_; }
  void Add(const Record& record, uint64_t ns);

 private:
  void DescribeThread(std::string_view name);
  // Zero if there are too many names to keep another.
  uint64_t InternName(std::string_view name);
  // `add_rest` is given the TrackEvent.
  template <class AddRest>
  void AddNamed(uint64_t ns, field::event::Type type, std::string_view name, AddRest add_rest);
  void AddZoneEdge(uint64_t ns, field::event::Type type, uint64_t name_iid);
  void AddZoneBegin(uint64_t ns, std::string_view name);
  void AddCounter(const Record& record, uint64_t ns);
  void AddMessage(const Record& record, uint64_t ns);
  void AddFlow(const Record& record, uint64_t ns, uint32_t id_field);
  void AddFrame(uint64_t ns);
  void AddDraw(const Record& record, uint64_t ns);
  void AddBinding(const Record& record, uint64_t ns);
  void AddShaderSource(const Record& record, uint64_t ns);

  ProcessStream& stream_;
  ThreadLog& log_;
  uint32_t sequence_;
  IdsByText name_iids_;
};

}  // namespace assay::capture
