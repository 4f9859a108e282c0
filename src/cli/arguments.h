#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "assay/diff.h"
#include "assay/frames.h"
#include "assay/options.h"

namespace assay::cli {

enum class Command : uint8_t {
  kSummary,
  kVerify,
  kTop,
  kTree,
  kFlame,
  kSamples,
  kAux,
  kSched,
  kCriticalPath,
  kGpu,
  kLog,
  kFrames,
  kDraws,
  kReplay,
  kDiff,
  kCheck,
  kQuery,
  kConvert,
  kRecord,
  kView,
  kReport
};
enum class OutputFormat : uint8_t { kText, kJson, kCsv, kMarkdown, kJunit };

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kBadUsage = 2, kUnmeasurable = 3 };

struct RecordOptions {
  static constexpr uint32_t kFrequency = 999;

  std::vector<std::string> command;
  std::vector<std::string> events;
  std::optional<uint32_t> frequency;
  std::string call_graph = "dwarf";  // Distributions build without frame pointers.
};

struct Arguments {
  Command command = Command::kSummary;
  std::vector<std::string> traces;
  OutputFormat format = OutputFormat::kText;
  std::string output;  // Empty for standard output.
  LoadOptions load;

  Filter filter;
  Weight weight = Weight::kPeriod;
  std::optional<size_t> limit;
  VerifyOptions verify;
  TopOrder order = TopOrder::kSelf;
  bool bottom_up = false;
  bool by_thread = false;
  bool folded = false;
  std::optional<bool> inlined_frames;  // Each command has its own default.
  SampleGroups groups = SampleGroups::kFunctions;
  std::optional<int64_t> interval_ns;
  std::vector<std::string> kinds;
  std::vector<std::string> channels;
  Dependencies via = Dependencies::kAuto;
  std::vector<std::string> steps;
  std::optional<int64_t> hitch_ns;
  std::optional<uint32_t> draw;
  std::optional<uint32_t> frame;
  ReplayOptions replay;
  std::vector<std::string> base;  // The runs of a diff, which `traces` then lists as well.
  std::vector<std::string> head;
  DiffOptions diff;
  bool fail_on_slower = false;
  std::string budgets;
  bool proposes_budgets = false;
  std::string converted = "-";  // Where `convert` writes. Its report is the output.
  TargetFormat to = TargetFormat::kAuto;
  RecordOptions record;
  std::optional<std::string> sql;
  std::string sql_file;
  uint32_t port = 0;  // Any that is free.
  bool opens_browser = true;
  uint32_t sql_megabytes = 2048;
};

// Gives an exit status instead when it has printed help or a complaint.
std::variant<Arguments, ExitStatus> ParseArguments(int argc, char** argv);

}  // namespace assay::cli
