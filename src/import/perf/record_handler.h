#pragma once

#include <cstdint>

#include "import/perf/loss_account.h"
#include "import/perf/record_reader.h"
#include "import/perf/recording.h"
#include "import/perf/sample_collector.h"
#include "model/builders/trace_builder.h"

namespace assay::perf {

// Parses each record and files it in the recording.
class RecordHandler {
 public:
  RecordHandler(Recording& recording, TraceBuilder& builder);

  Outcome Handle(const Record& record);
  void FinishLosses() { std::move(losses_).Finish(recording_.events, recording_.features.dropped_by_recorder); }
  ArgDecoder TakeArgDecoder() { return samples_.TakeArgDecoder(); }

 private:
  Outcome HandleSample(const Record& record);
  // The kernel's other records. `body` has lost its trailer.
  Outcome HandleKernelRecord(const Record& record, ByteReader& body, const Stamp& stamp);
  Outcome HandleRecorderRecord(const Record& record, ByteReader& body);

  Outcome AddMap(const RecordHeader& header, ByteReader& body, const Stamp& stamp);
  void AddKernelFunction(ByteReader& body, const Stamp& stamp);
  void AddTask(const RecordHeader& header, ByteReader& body, const Stamp& stamp);
  void AddName(const RecordHeader& header, ByteReader& body, const Stamp& stamp);
  void AddSwitch(const RecordHeader& header, const Stamp& stamp);
  void AddSchedRecord(SchedRecord::Kind kind, const Stamp& stamp, StringId state = {});
  Outcome AddLoss(const Record& record, ByteReader& body, Stamp stamp);
  Outcome AddNotice(const Record& record, ByteReader& body, Stamp stamp);
  Outcome AddPayload(const Record& record, ByteReader& body);
  Outcome AddAuxInfo(ByteReader& body);
  Outcome AddEvent(ByteReader& body);
  Outcome UpdateEvent(ByteReader& body);
  void ReadCounterClock(ByteReader& body);
  void SetTurn(Stamp& stamp);

  Recording& recording_;
  Dictionary& dictionary_;
  SampleCollector samples_;
  LossAccount losses_;
  int64_t latest_turn_ = 0;
  StringId runnable_;
  StringId asleep_;
};

}  // namespace assay::perf
