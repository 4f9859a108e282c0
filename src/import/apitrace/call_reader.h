#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "import/apitrace/container.h"
#include "import/apitrace/decoder.h"
#include "model/ledger.h"

namespace assay::apitrace {

// Whether these are the first bytes of a stream of calls, of any version.
bool StartsWithHeader(std::string_view head);

// Joins the events in which calls are entered and left. It accounts for all of the stream but the calls that it gives.
class CallReader {
 public:
  // Reads the header. Throws Error if the version is too new.
  CallReader(Container& container, const Input& input);

  const Properties& properties() const { return properties_; }
  Ledger& ledger() { return ledger_; }

  // Gives calls in the order in which they returned, and then those that never did. Reuses the memory of `call`.
  bool Next(Call& call);

 private:
  // Runs `read`, and ends the stream if that meets its end or damage.
  template <class Reader>
  void Guarded(const Reader& read);
  // True if `call` is now one that has returned.
  bool ReadEvent(Call& call);
  void Enter(Call& call);
  bool Leave(Call& call);
  void SetAside(Call& call);
  void GiveUpOldest(Call& call);
  void EndStream(bool is_within_event);

  Container& container_;
  const Input& input_;
  StreamReader reader_;
  Decoder decoder_{reader_};
  Properties properties_;
  Ledger ledger_;
  uint64_t event_start_ = 0;
  uint64_t entered_ = 0;
  bool is_entering_ = false;
  bool has_ended_ = false;

  // Nearly every call is left before the next is entered. It is decoded in the place that Next is given, and never
  // gets into the map.
  bool is_given_call_open_ = false;
  std::map<uint64_t, Call> open_;
  size_t open_memory_ = 0;
};

}  // namespace assay::apitrace
