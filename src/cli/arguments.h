#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "assay/options.h"

namespace assay::cli {

enum class Command : uint8_t { kSummary, kVerify, kTop, kTree, kFlame, kQuery };
enum class OutputFormat : uint8_t { kText, kJson, kCsv };

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kBadUsage = 2, kUnmeasurable = 3 };

struct Arguments {
  Command command = Command::kSummary;
  std::string trace;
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
  bool no_inline = false;
  std::optional<std::string> sql;
  std::string sql_file;
};

// Gives an exit status instead when it has printed help or a complaint.
std::variant<Arguments, ExitStatus> ParseArguments(int argc, char** argv);

}  // namespace assay::cli
