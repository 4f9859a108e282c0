// libFuzzer targets. ASSAY_FUZZ names one: a format, "merged", "manifest", "parquet" or "budgets". Refusing an input
// with an Error is fine.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <protozero/exception.hpp>

#include "assay/session.h"
#include "assay/view.h"
#include "base/output_file.h"
#include "store/parquet_column.h"

namespace assay {
namespace {

constexpr int kKeep = 0;
constexpr int kOfAnotherFormat = -1;

constexpr std::string_view kBetweenInputs = "\n<and>\n";

std::string AsFile(std::string_view bytes, size_t which = 0) {
  static const std::array kFiles = {memfd_create("first", MFD_CLOEXEC), memfd_create("second", MFD_CLOEXEC)};
  const int file = kFiles.at(which);
  if (ftruncate(file, 0) != 0 || lseek(file, 0, SEEK_SET) != 0) std::abort();
  WriteAll(file, bytes, "memory");
  return fmt::format("/proc/self/fd/{}", file);
}

void Discard(std::string_view /*text*/) {}

template <class Question>
void Ask(const Question& question) {
  try {
    const Report report = question();
    WriteJson(report, Discard);
    WriteText(report, {.width = 80}, Discard);
  } catch (const Error&) {
  }
}

void CheckLedger(const Report& verified) {
  const auto count = [&](const std::string& key) { return std::get<Int128>(verified.fact("ledger." + key)); };
  if (count("bytes.total") == count("bytes.decoded") + count("bytes.skipped") + count("bytes.damaged") &&
      count("records.read") == count("records.imported") + count("records.skipped") + count("records.rejected"))
    return;
  WriteText(verified, {}, [](std::string_view text) { fmt::print(stderr, "{}", text); });
  fmt::print(stderr, "ERROR: the ledger does not balance\n");
  std::abort();
}

Report LookAt(const Session& session) {
  const View view(session);
  const Holdings holds = session.Holds();
  Viewport viewport = {holds.start_ns.value_or(0), holds.end_ns.value_or(0), 100};
  const Outline outline = view.Tracks("", 50);
  for (const Outline::Track& track : outline.tracks) viewport.lanes.push_back({track.id, track.lanes - 1});
  view.Survey(10);
  const Drawing drawing = view.Draw(viewport);
  for (size_t lane = 0; lane < drawing.lanes.size(); ++lane) {
    if (!drawing.lanes[lane].marks.empty()) view.Inspect({outline.tracks[lane].kind, drawing.lanes[lane].marks[0].row});
  }
  const Match match = view.Search({"a"});
  return match.item ? view.Inspect(*match.item).report : Report{};
}

// Each input gets one share of the questions, as all of them would take ten times as long as the parser.
void Analyse(const Session& session, size_t turn) {
  const Filter filter = turn / 6 % 2 == 0 ? Filter{} : Filter{.from = Moment{1000, true}, .tracks = Tracks::kAll};
  switch (turn % 6) {
    case 0:
      Ask([&] { return session.Summary(filter); });
      Ask([&] { return session.Top({filter}); });
      return Ask([&] { return session.Samples({filter, SampleGroups::kZones}); });
    case 1:
      Ask([&] { return session.Tree({.filter = filter, .bottom_up = true}); });
      return Ask([&] { return session.Fold({filter}).Stacks(); });
    case 2:
      Ask([&] { return session.Sched({filter}); });
      Ask([&] { return session.Aux({filter}); });
      return Ask([&] { return session.Log({filter}); });
    case 3: Ask([&] { return session.CriticalPath({filter}); }); return Ask([&] { return session.Gpu({filter}); });
    case 4:
      Ask([&] { return LookAt(session); });
      Ask([&] { return session.Frames({filter}); });
      Ask([&] { return session.Replay(); });
      return Ask([&] { return session.DrawAt(0); });
    default:
      const TargetFormat to = turn / 12 % 2 == 0 ? TargetFormat::kPerfetto : TargetFormat::kChromeJson;
      return Ask([&] { return session.Convert("-", {filter, to}); });
  }
}

int FuzzFormat(std::string_view format, std::string_view bytes) {
  const size_t chunk_bytes = bytes.size() % 5 == 0 ? 61 : 1 << 16;
  const Session session = Session::Open(
      AsFile(bytes), {.threads = 1, .details = bytes.size() % 7 != 0, .chunk_bytes = chunk_bytes, .symfs = "."});
  const Report verified = session.Verify();
  CheckLedger(verified);
  if (verified.fact("format") != Value(format)) return kOfAnotherFormat;
  Analyse(session, bytes.size());
  return kKeep;
}

// Two traces of any formats.
int FuzzMerge(std::string_view bytes) {
  const size_t split = bytes.find(kBetweenInputs);
  if (split == std::string_view::npos) return kOfAnotherFormat;
  const std::vector paths = {AsFile(bytes.substr(0, split)), AsFile(bytes.substr(split + kBetweenInputs.size()), 1)};
  const Session session = Session::Merge(paths, {.threads = 1, .details = bytes.size() % 7 != 0, .symfs = "."});
  CheckLedger(session.Verify());
  Analyse(session, bytes.size());
  return kKeep;
}

// The runner has put the tables of a stored trace in this folder.
void FuzzManifest(std::string_view bytes) {
  std::ofstream("../stored.assay/manifest.json") << bytes;
  const Session session = Session::Open("../stored.assay", {.threads = 1, .details = true});
  Ask([&] { return session.Verify(); });
  Analyse(session, bytes.size());
}

void FuzzParquet(std::string_view bytes) {
  const std::shared_ptr<const SeekableFile> file = SeekableFile::Open(AsFile(bytes));
  store::ParquetColumn column;
  for (const store::RowGroup& group : store::ReadRowGroups(*file)) {
    for (const auto& [name, chunk] : group.columns) {
      column.Read(chunk, group.rows.size());
      for (size_t row = 0; chunk.type == store::ParquetType::kBytes && row < group.rows.size(); ++row)
        Discard(std::string(column.Text(row).value_or("")));
    }
  }
}

int Fuzz(std::string_view target, std::string_view bytes) {
  try {
    if (target == "budgets") {
      ParseBudgets(bytes);
    } else if (target == "parquet") {
      FuzzParquet(bytes);
    } else if (target == "manifest") {
      FuzzManifest(bytes);
    } else {
      return target == "merged" ? FuzzMerge(bytes) : FuzzFormat(target, bytes);
    }
  } catch (const Error&) {
  } catch (const protozero::exception&) {
    if (target != "parquet") throw;
  }
  return kKeep;
}

}  // namespace
}  // namespace assay

// libtraceevent leaks a few bytes on a format that it cannot parse.
extern "C" const char* __lsan_default_suppressions() { return "leak:libtraceevent"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const kTarget = std::getenv("ASSAY_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  return assay::Fuzz(kTarget != nullptr ? kTarget : "chrome-json", {reinterpret_cast<const char*>(data), size});
}
