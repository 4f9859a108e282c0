#pragma once

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/seekable_file.h"
#include "import/perf/framing.h"
#include "model/ledger.h"

struct ZSTD_DCtx_s;

namespace assay::perf {

struct Record {
  RecordHeader header;
  std::string_view body;
  uint64_t place;     // Its offset in the file, or that of the record that it came out of.
  FileRange stored;   // The body, for reading again. It has no file if it was compressed.
  FileRange payload;  // Whoever imports an AUXTRACE record accounts for these bytes.
};

struct Outcome {
  enum class Fate : uint8_t { kImported, kSkipped, kRejected };

  static Outcome Skip() { return {Fate::kSkipped}; }
  static Outcome Reject(std::string_view why, Code code = Code::kBadRecord) { return {Fate::kRejected, 0, why, code}; }

  Fate fate = Fate::kImported;
  uint32_t unused_bytes = 0;  // Fields of a sample that are not modelled.
  std::string_view why;
  Code code = Code::kBadRecord;
};

// Cuts a data section into records, and undoes compression and splitting. After damage it finds the next record.
// It keeps the ledger for every byte that it is given.
class RecordReader {
 public:
  using Handler = std::function<Outcome(const Record&)>;
  using Progress = std::function<void(uint64_t offset)>;

  RecordReader(std::endian order, Ledger& ledger, Handler handler);
  ~RecordReader();

  // `name` is empty for the main file, and otherwise goes into findings.
  void Read(FileRange section, std::string_view name, const Progress& progress);

  // Completes the ledger. Gives the number of records of each type.
  std::map<std::string, uint64_t> Finish() &&;

 private:
  class Window;
  struct Tally {
    uint64_t records = 0;
    Ledger::Skipped skipped;
  };
  struct Damage {
    uint64_t place = 0;
    uint64_t bytes = 0;
    bool is_text = true;
    bool is_cut = false;  // It starts like a record that the data ends in.
  };

  // Each returns the number of bytes that it has dealt with.
  uint64_t Step(Window& window, uint64_t offset);
  uint64_t SkipDamage(Window& window, uint64_t offset, bool is_cut);
  uint64_t TakeWithPayload(Window& window, Record record);
  size_t Take(const Record& record, std::string_view bytes);

  bool IsRecord(const RecordHeader& header, std::string_view bytes) const;
  Tally& TallyFor(RecordType type);
  void Inflate(const Record& record);
  void TakeInflated(uint64_t place);
  void Join(const Record& record);
  void Report(const Damage& damage, bool at_end);
  void Complain(Code code, uint64_t place, const std::function<std::string()>& describe);

  std::endian order_;
  Ledger& ledger_;
  Handler handler_;
  std::string_view name_;
  Tally samples_;
  absl::flat_hash_map<RecordType, Tally> others_;
  uint64_t unused_bytes_ = 0;

  // All compressed records of a file are one stream, and a record may be cut across two of them.
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> inflater_;
  std::string inflated_;
  uint64_t compressed_bytes_ = 0;
  uint64_t inflated_bytes_ = 0;
  bool is_inflater_broken_ = false;
  std::string joined_;
};

}  // namespace assay::perf
