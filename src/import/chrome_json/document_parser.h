#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "import/chrome_json/metadata.h"
#include "import/chrome_json/recovery.h"
#include "import/chrome_json/run_reader.h"
#include "import/chrome_json/sample_table.h"

namespace assay::chrome_json {

// Follows the file from its first byte to its last: the containers, the keys around the events, damage, and the end.
// Its text may be divided anywhere. It is the authority on where events start; runs that workers have read ahead are
// taken only when it agrees.
class DocumentParser {
 public:
  DocumentParser(RunReader& reader, Metadata& metadata, SampleTable& samples)
      : reader_(reader), metadata_(metadata), samples_(samples) {}

  // Takes the whole items at the start of `text` into the reader's batch, and returns their size. The rest must be
  // offered again with more behind it. The last text is always taken whole.
  size_t Parse(std::string_view text, bool is_last);

  // If a run with this separator may start here, goes to the state after it.
  bool AcceptRun(Separator separator);

  // Whether anything showed that this is a trace, rather than some other JSON.
  bool is_trace() const { return saw_trace_ || !saw_other_; }

 private:
  enum class Outcome : uint8_t { kGoOn, kNeedMore };

  Outcome Step();
  Outcome ParseOutside();
  Outcome ParseTopObject();
  Outcome ParseEvent(Separator separator);
  bool StartsAgain();
  Outcome ParseMember();
  Outcome ParseSample();
  Outcome ParseFrame();
  Outcome Recover();
  void Finish();

  void OpenDocument(Container container);
  void Open(Container container);
  void Close();
  void EndItem();
  Outcome Fail(const JsonScanner& scanner);
  bool ReleaseSwallowed(const char* item_end);
  Outcome DamageUpTo(const char* search_start, std::string_view detail);
  Outcome Damage(const char* error, std::string_view expected);
  void NoteLooseSyntax(std::string_view detail);
  bool HoldsRecords() const { return container_ == Container::kEvents || (container_ == Container::kNone && is_bare_); }

  // Counts the bytes from the current position up to `end`, and moves there.
  void Take(const char* end, uint64_t& account);
  std::string_view rest() const { return {at_, end_}; }
  Ledger& ledger() { return reader_.ledger(); }
  Place place() const { return {.offset = reader_.OffsetOf(at_)}; }

  RunReader& reader_;
  Metadata& metadata_;
  SampleTable& samples_;

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  bool is_last_ = false;

  Container container_ = Container::kNone;
  bool in_object_ = false;  // Whether the event array is inside a document object.
  bool is_bare_ = false;    // Events have been seen outside any array.
  bool has_items_ = false;
  bool after_comma_ = false;
  std::optional<Recovery> recovery_;
  size_t documents_ = 0;
  uint64_t bytes_read_again_ = 0;
  bool saw_trace_ = false;
  bool saw_other_ = false;
};

}  // namespace assay::chrome_json
