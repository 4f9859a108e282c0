#include "import/text/lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/error.h"
#include "base/text.h"

namespace assay {
namespace {

constexpr size_t kLongestLine = size_t{256} << 20;

}  // namespace

void LineSplitter::Add(std::string_view text) {
  // Each search goes on from where it stopped, as a file may have none of one kind.
  size_t feed = text.find('\n');
  size_t carriage = text.find('\r');
  size_t start = 0;
  for (size_t end = std::min(feed, carriage); end != std::string_view::npos; end = std::min(feed, carriage)) {
    const bool is_feed = end == feed;
    const bool completes_crlf = is_feed && after_return_ && end == start && partial_.empty();
    const std::string_view line = text.substr(start, end - start);
    Emit(partial_.empty() ? line : partial_ += line);
    partial_.clear();
    ++ledger_.bytes.decoded;
    ++offset_;
    number_ += completes_crlf ? 0 : 1;
    after_return_ = !is_feed;
    start = end + 1;
    (is_feed ? feed : carriage) = text.find(text[end], start);
  }
  partial_ += text.substr(start);
  if (partial_.size() > kLongestLine)
    throw Error(fmt::format("{}: line {} is over {} MiB, the limit", name_, number_, kLongestLine >> 20));
}

void LineSplitter::Finish() {
  Emit(partial_);
  partial_.clear();
}

void LineSplitter::Emit(std::string_view line) {
  // Files that were joined have a mark for each.
  const size_t mark = line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::string_view text = line.substr(mark);
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  ledger_.bytes.decoded += line.size() - text.size();
  if (!text.empty()) visit_({text, offset_ + mark, number_});
  offset_ += line.size();
}

void ForEachLine(const ImportJob& job, Ledger& ledger, const LineVisitor& visit) {
  LineSplitter splitter(job.input.name(), ledger, visit);
  ForEachChunk(job, [&](const Chunk& chunk) { splitter.Add(chunk.text.view()); });
  splitter.Finish();
  ledger.bytes.total = job.input.position();
}

std::vector<std::string> HeadLines(std::string_view head) {
  std::vector<std::string> lines;
  Ledger ignored;
  LineSplitter splitter("", ignored, [&](const TextLine& line) { lines.emplace_back(line.text); });
  splitter.Add(head);
  if (lines.empty() || head.size() < kHeadBytes) splitter.Finish();
  return lines;
}

StringId InternLoosely(std::string_view text, const Place& place, Trace& trace) {
  if (IsValidUtf8(text)) return trace.dictionary.Intern(text);
  trace.ledger.findings.Add(Code::kInvalidText, place, [&] { return Excerpt(text); });
  return trace.dictionary.Intern(RepairUtf8(text));
}

}  // namespace assay
