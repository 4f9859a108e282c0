#include "support.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "analysis/analyses.h"
#include "assay/error.h"
#include "base/output_file.h"
#include "import/importer.h"
#include "model/tables.h"

namespace assay::test {
namespace {

const Workers& WorkersFor(unsigned threads) {
  static std::map<unsigned, Workers> teams;
  return teams.try_emplace(threads, threads).first->second;
}

std::string CellText(const Trace& /*trace*/, const TextReader& reader, size_t row) {
  std::string scratch;
  return std::string(reader(row, scratch).value_or("NULL"));
}

template <class T>
std::string CellText(const Trace& trace, const BatchReader<T>& reader, size_t row) {
  T value{};
  bool present = false;
  reader(row, {&value, 1}, {&present, 1});
  if (!present) return "NULL";
  if constexpr (std::is_same_v<T, StringId>) {
    return std::string(trace.dictionary[value]);
  } else {
    return fmt::to_string(value);
  }
}

}  // namespace

TextFile::TextFile(std::string_view text) : descriptor_(memfd_create("trace", MFD_CLOEXEC)) {
  WriteAll(descriptor_, text, "memory");
}

TextFile::~TextFile() { close(descriptor_); }

std::string TextFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

Trace Load(std::string_view text, const Loading& loading) {
  const TextFile file(text);
  Input input(file.path());
  return Import({input,
                 WorkersFor(loading.threads),
                 {.details = loading.details, .chunk_bytes = loading.chunk_bytes},
                 loading.simd});
}

std::string Dump(std::string_view text, const Loading& loading) {
  Trace trace;
  try {
    trace = Load(text, loading);
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(message.find(' '));
  }
  trace.source.name.clear();
  std::string dump = Capture([&](const Sink& sink) { WriteJson(Verify(trace, {}), sink); });
  for (const TableSchema& table : DescribeTables(trace, WorkersFor(loading.threads))) {
    const size_t rows = table.prepare ? table.prepare() : table.rows;
    for (size_t row = 0; row < rows; ++row) {
      dump += "\n" + table.name;
      for (const ColumnSchema& column : table.columns) {
        (dump += '|') += std::visit([&](const auto& reader) { return CellText(trace, reader, row); }, column.reader);
      }
    }
  }
  return dump;
}

std::vector<std::string> SliceNames(const Trace& trace) {
  std::vector<std::string> names;
  for (size_t row = 0; row < trace.slices.size(); ++row) names.emplace_back(trace.dictionary[trace.SliceName(row)]);
  return names;
}

std::vector<std::string> FindingCodes(const Trace& trace) {
  std::vector<std::string> codes;
  for (const Finding& finding : trace.ledger.findings.all()) codes.emplace_back(Describe(finding.code).name);
  return codes;
}

}  // namespace assay::test
