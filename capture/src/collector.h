#pragma once

#include <list>
#include <memory>
#include <optional>

#include "clock.h"
#include "event_encoder.h"
#include "packets.h"
#include "sample_encoder.h"
#include "settings.h"
#include "symbols.h"
#include "thread_log.h"

namespace assay::capture {

// Empties the rings of all threads into packets.
class Collector {
 public:
  explicit Collector(const Settings& settings) : sample_hertz_(settings.sample_hertz), converter_(settings.clock) {}

  void Adopt(std::shared_ptr<ThreadLog> log);
  // Takes all that has been published, and lets go of threads that have ended. True if a ring was filling fast.
  bool Collect();
  void StopSampling();
  std::string& packets() { return stream_.output(); }

 private:
  // What of a ring is to be taken in this round.
  struct Batch {
    static Batch Of(Ring& ring);

    uint64_t end = 0;
    std::optional<Ring::Drops> drops;
  };

  struct Thread {
    std::shared_ptr<ThreadLog> log;
    EventEncoder event_encoder;
    std::optional<SampleEncoder> sample_encoder;
    uint64_t last_event_ns = 0;
    uint64_t last_sample_ns = 0;
    bool has_ended = false;
    Batch events;
    Batch samples;
  };

  template <class Encoder>
  void Drain(Ring& ring, Batch batch, pid_t tid, Encoder& encoder, uint64_t& last_ns);

  uint32_t sample_hertz_;
  TickConverter converter_;
  ProcessStream stream_;
  Symbols symbols_;
  std::list<Thread> threads_;
};

}  // namespace assay::capture
