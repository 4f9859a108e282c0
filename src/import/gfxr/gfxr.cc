#include "import/gfxr/gfxr.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "import/gfxr/tracker.h"
#include "import/text/lines.h"
#include "model/builders/trace_builder.h"

namespace assay {
namespace gfxr {
namespace {

// One line: an object with an index, and one other member whose key gives its kind.
struct Record {
  std::string kind;
  Value body;
  Value index;

  bool is_call() const { return kind == "vkFunc" || kind == "function"; }
};

struct LineFault {
  bool is_cut = false;
  std::string detail;
};

bool IsKnownKind(std::string_view kind) {
  constexpr auto kKinds =
      std::to_array<std::string_view>({"vkFunc", "function", "header", "frame", "annotation", "meta", "state"});
  return std::ranges::count(kKinds, kind) > 0;
}

std::optional<LineFault> ParseRecord(std::string_view line, Record& record) {
  JsonScanner scanner(line);
  if (!scanner.SkipSpace() || *scanner.position() != '{')
    return LineFault{.detail = fmt::format("the line {} is not a JSON object", Excerpt(line))};
  const bool is_whole = scanner.ReadItems([&] {
    JsonValue key;
    JsonValue value;
    if (!scanner.ReadKey(key) || !scanner.ReadValue(value)) return false;
    if (key.raw() == "index") {
      record.index = Value(value);
    } else if (!IsKnownKind(record.kind)) {
      record.kind = key.Text();
      record.body = Value(value);
    }
    return true;
  });
  if (is_whole && !scanner.SkipSpace()) return std::nullopt;
  if (!is_whole && scanner.is_cut()) return LineFault{true, fmt::format("it ends {} bytes into a record", line.size())};
  return LineFault{.detail =
                       fmt::format("expected {} at column {}", is_whole ? "the end of the line" : scanner.expected(),
                                   scanner.position() - line.data() + 1)};
}

// The start of the text, without its byte order mark and white space.
std::string OpeningOf(std::string_view head) {
  std::string opening(head.substr(head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0, 1024));
  std::erase_if(opening, IsJsonSpace);
  return opening;
}

// The magic is followed by a small version number.
bool IsBinaryCapture(std::string_view head) { return head.starts_with("GFXR") && head.size() > 7 && head[7] == '\0'; }

bool IsIndentedDocument(std::string_view head) { return OpeningOf(head).starts_with(R"([{"header":{"source-path":)"); }

class GfxrImporter {
 public:
  explicit GfxrImporter(const ImportJob& job) : job_(job), builder_(job.workers, job.options.details) {}

  Trace Import() && {
    trace_.source.producer = "GFXReconstruct";
    ForEachLine(job_, ledger_, [&](const TextLine& line) { AddLine(line); });
    if (cut_line_) context_.ReportLoss(Code::kTruncated, *cut_line_);
    if (!has_vulkan_calls_ && unknown_kind_) RefuseLayout(*unknown_kind_);
    tracker_.Finish();
    if (has_rounded_floats_) context_.draws().AddGap(Level::kState, "the digits of floats past the sixth decimal");
    return std::move(builder_).Finish();
  }

 private:
  void AddLine(const TextLine& line) {
    // Only now is it known that the line before was not the file's last.
    if (cut_line_) context_.ReportLoss(Code::kMalformed, *std::exchange(cut_line_, std::nullopt));
    context_.MoveTo(line.place(), line.offset + line.text.size());
    ++ledger_.records.read;
    Record record;
    if (const std::optional<LineFault> fault = ParseRecord(line.text, record)) {
      Reject(line);
      if (!fault->is_cut) return context_.ReportLoss(Code::kMalformed, fault->detail);
      cut_line_ = fault->detail;
    } else if (record.is_call()) {
      AddCall(record, line);
    } else if (record.kind == "header") {
      AddHeader(record.body);
      Accept(line);
    } else if (record.kind == "frame") {
      if (record.body["marker_type"].Text() == "EndMarker") tracker_.AddFrameMarker();
      Accept(line);
    } else {
      Skip(record, line);
    }
  }

  void AddHeader(Value header) {
    if (std::exchange(has_header_, true)) return context_.Report(Code::kMultipleDocuments, "it has its own header");
    const std::string version = header["json-version"].Text();
    if (!version.empty() && !version.starts_with("0.")) {
      throw Error(fmt::format("{} has GFXReconstruct's layout of json-version {}, which Assay does not know",
                              job_.input.name(), Excerpt(version)));
    }
    for (const char* key : {"source-path", "json-version", "gfxrecon-version", "vulkan-version"}) {
      if (header[key].is_string()) trace_.metadata.push_back({key, RepairUtf8(header[key].Text())});
    }
  }

  void AddCall(const Record& record, const TextLine& line) {
    std::string name;
    Identifier thread;
    Call call;
    record.body.ForEachMember([&](std::string_view key, Value value) {
      if (key == "name" && value.is_string()) name = value.Text();
      if (key == "thread") thread = Identifier::OfNumber(value.Canonical()).value_or(Identifier{});
      if (key == "return") call.result = value;
      if (key == "args") call.args = value;
    });
    const bool is_vulkan = name.starts_with("vk");
    if (name.empty() || (is_vulkan && !call.args.is_object())) {
      Reject(line);
      return context_.ReportLoss(Code::kBadRecord, "a call has no name or no arguments");
    }
    call.name = name;
    call.thread = builder_.ThreadFor({}, thread);
    if (const auto index = record.index.AsUnsigned(); index && *index <= INT64_MAX)
      call.index = static_cast<int64_t>(*index);
    has_vulkan_calls_ |= is_vulkan;
    has_rounded_floats_ |= record.kind == "vkFunc";
    tracker_.Add(call);
    Accept(line);
  }

  void Skip(const Record& record, const TextLine& line) {
    const Ledger::Skipped amount = {.records = 1, .bytes = line.text.size()};
    if (IsKnownKind(record.kind)) return ledger_.Skip(record.kind + " records", amount);
    ledger_.Skip("unknown records", amount);
    context_.Report(Code::kUnknownEvent, fmt::format("a record of the kind {}", Excerpt(record.kind)));
    context_.draws().AddGap(Level::kCall, "records of unknown kinds");
    if (!unknown_kind_) unknown_kind_ = record.kind;
  }

  [[noreturn]] void RefuseLayout(std::string_view kind) const {
    if (kind == "method")
      throw Error(fmt::format("{} is a capture of Direct3D 12; of GFXReconstruct's, Assay reads only Vulkan",
                              job_.input.name()));
    throw Error(
        fmt::format("{} has a layout of GFXReconstruct's that Assay does not know: its records are {}, where "
                    "calls are \"vkFunc\" or \"function\"",
                    job_.input.name(), Excerpt(kind)));
  }

  void Accept(const TextLine& line) {
    ++ledger_.records.imported;
    ledger_.bytes.decoded += line.text.size();
  }

  void Reject(const TextLine& line) {
    ++ledger_.records.rejected;
    ledger_.bytes.damaged += line.text.size();
  }

  const ImportJob& job_;
  TraceBuilder builder_;
  Trace& trace_ = builder_.trace();
  Ledger& ledger_ = trace_.ledger;
  Context context_{trace_, builder_.ProcessFor({}), job_.input.name()};
  Tracker tracker_{context_, job_.input.path()};
  std::optional<std::string> cut_line_;  // What to say of the last line, if it ends too soon.
  std::optional<std::string> unknown_kind_;
  bool has_header_ = false;
  bool has_vulkan_calls_ = false;
  bool has_rounded_floats_ = false;
};

bool IsOwnRecord(const std::string& line) {
  Record record;
  if (ParseRecord(line, record)) return false;
  if (record.kind == "header") return record.body["gfxrecon-version"].is_string();
  return record.is_call() && record.body["name"].Text().starts_with("vk") && record.body["args"].is_object();
}

}  // namespace
}  // namespace gfxr

bool LooksLikeGfxReconstruct(std::string_view head) {
  if (gfxr::IsBinaryCapture(head) || gfxr::IsIndentedDocument(head)) return true;
  if (gfxr::OpeningOf(head).starts_with(R"({"header":{"source-path":)")) return true;
  if (head.find("\"vk") == std::string_view::npos && head.find("gfxrecon") == std::string_view::npos) return false;
  // The first lines may be damaged, or be the converter's log.
  return std::ranges::any_of(HeadLines(head), gfxr::IsOwnRecord);
}

std::optional<Trace> ImportGfxReconstruct(const ImportJob& job) {
  const std::string_view head = job.input.Head(kHeadBytes);
  if (gfxr::IsBinaryCapture(head)) {
    throw Error(
        fmt::format("{} is a binary capture by GFXReconstruct; Assay reads the text that gfxrecon-convert makes "
                    "of it (from version 1.0, with --format jsonl)",
                    job.input.name()));
  }
  if (gfxr::IsIndentedDocument(head)) {
    throw Error(
        fmt::format("{} is GFXReconstruct's indented JSON; Assay reads the lines that 'gfxrecon-convert "
                    "--format jsonl' writes",
                    job.input.name()));
  }
  return gfxr::GfxrImporter(job).Import();
}

}  // namespace assay
