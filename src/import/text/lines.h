#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "import/importer.h"
#include "model/ledger.h"

// Formats that are read a line at a time. A line ends at LF, CR or CRLF. Blank lines, the byte order mark and the space
// at a line's end never reach a format, so that how a file was saved cannot change its result.
namespace assay {

struct TextLine {
  std::string_view text;  // Not empty. Its indentation is kept.
  uint64_t offset;
  uint64_t number;  // From 1.

  Place place() const { return {.offset = offset, .line = number}; }
};

// The visitor enters the bytes of `text` in the ledger. All others are counted as decoded.
using LineVisitor = std::function<void(const TextLine& line)>;

class LineSplitter {
 public:
  // `name` is for the error about a line that is too long.
  LineSplitter(std::string name, Ledger& ledger, LineVisitor visit)
      : name_(std::move(name)), ledger_(ledger), visit_(std::move(visit)) {}

  // The text may be divided anywhere.
  void Add(std::string_view text);
  void Finish();

 private:
  void Emit(std::string_view line);

  std::string name_;
  Ledger& ledger_;
  LineVisitor visit_;
  std::string partial_;
  uint64_t offset_ = 0;
  uint64_t number_ = 1;
  bool after_return_ = false;
};

// Reads all of the input, and sets the ledger's total of bytes.
void ForEachLine(const ImportJob& job, Ledger& ledger, const LineVisitor& visit);

// The lines of an input's head, for detection. One that the head may have cut is left out, unless it is the only one.
std::vector<std::string> HeadLines(std::string_view head);

// Text of a trace as UTF-8, whatever bytes it had.
StringId InternLoosely(std::string_view text, const Place& place, Trace& trace);

}  // namespace assay
