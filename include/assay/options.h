#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct LoadProgress {
  uint64_t bytes_read = 0;             ///< Of the file as stored, so before decompression.
  std::optional<uint64_t> file_bytes;  ///< Unknown for a pipe.
};

/// What a session will be asked. A narrower purpose can load much faster, and other questions then throw Error.
enum class Purpose : uint8_t {
  kAny,
  kTotals,  ///< All but CriticalPath, Gpu and Query.
  kVerify,
  kSched,
};

struct TimeOffset {
  std::string input;  ///< A pattern for its path, file name or label. Empty for every input but the first.
  int64_t ns = 0;     ///< Added to its times.
};

struct LoadOptions {
  /// 0 means one for each core. Results never depend on it.
  unsigned threads = 0;
  /// Keeps what only SQL shows: arguments, thread clocks and the byte offset of each slice.
  bool details = false;
  /// How much input one thread parses at a time. Results never depend on it.
  size_t chunk_bytes = size_t{256} << 10;
  /// Called often while reading, from one thread at a time.
  std::function<void(const LoadProgress&)> on_progress;
  /// The folder under which a recording's binaries are found, by their full paths. Empty for this machine's own.
  std::string symfs;
  /// A copy of /proc/kallsyms from the recorded machine.
  std::string kallsyms;
  /// Reads debug information to give inlined functions frames of their own.
  bool inlined_frames = true;
  /// Ticks a second of an RTOS trace's timer, in place of what the trace says.
  std::optional<uint64_t> frequency_hz;
  Purpose purpose = Purpose::kAny;
  /// For merging. These inputs are moved by hand, and not by the clocks that they declare.
  std::vector<TimeOffset> offsets;
};

/// A moment in a trace: a timestamp as the trace has it, or an offset from the trace's start.
struct Moment {
  int64_t ns = 0;
  bool from_trace_start = false;

  /// "1.5s", "200ms", "40us" and "7ns" are offsets; a bare integer is a timestamp in nanoseconds.
  static Moment Parse(std::string_view text);
};

enum class Tracks : uint8_t {
  kAuto,     ///< Threads, or async tracks if no thread has a slice.
  kThreads,  ///< Work on threads, without the totals that a producer adds on made-up threads.
  kAsync,
  kAll,
};

/// Which part of a trace an analysis covers. A pattern is an exact text or a glob; any of a list may match.
struct Filter {
  std::optional<Moment> from;
  std::optional<Moment> until;
  std::vector<std::string> processes;  ///< Patterns for a process's id or name.
  std::vector<std::string> threads;    ///< Patterns for a thread's id or name.
  std::vector<std::string> names;      ///< Patterns for the name of a slice or frame.
  Tracks tracks = Tracks::kAuto;
  bool samples = false;              ///< Use samples even if there are slices.
  std::optional<std::string> event;  ///< Which kind of sample. Implies `samples`.
};

enum class Weight : uint8_t { kPeriod, kCount };

struct VerifyOptions {
  bool strict = false;             ///< Warnings fail too.
  std::vector<std::string> allow;  ///< Codes of the findings to excuse.
};

enum class TopOrder : uint8_t { kSelf, kTotal, kCount, kP50, kP99, kMax, kName };

struct TopOptions {
  Filter filter;
  TopOrder order = TopOrder::kSelf;
  Weight weight = Weight::kPeriod;
  size_t limit = 0;  ///< The most rows to give; 0 for all.
  bool inlined_frames = false;
};

struct TreeOptions {
  Filter filter;
  Weight weight = Weight::kPeriod;
  bool bottom_up = false;
  bool by_thread = false;  ///< Gives each thread a root of its own.
  size_t limit = 0;        ///< Keeps only this many nodes, the heaviest; 0 for all.
  bool inlined_frames = true;
};

struct FlameOptions {
  Filter filter;
  Weight weight = Weight::kPeriod;
  bool by_thread = false;
  bool inlined_frames = true;
};

enum class SampleGroups : uint8_t { kFunctions, kZones };

struct SamplesOptions {
  Filter filter;
  SampleGroups by = SampleGroups::kFunctions;
  size_t limit = 0;  ///< The most rows to give; 0 for all.
  bool inlined_frames = false;
  std::optional<int64_t> declared_interval_ns;  ///< For a trace that does not state its own.
};

struct AuxOptions {
  Filter filter;     ///< Narrows the tables of functions and addresses, but not of streams.
  size_t limit = 0;  ///< The most functions and addresses to give; 0 for all.
};

struct SchedOptions {
  Filter filter;           ///< Its names are those of kernel objects.
  bool by_thread = false;  ///< Keeps threads of one name apart.
  size_t limit = 0;        ///< The most rows in each table; 0 for all.
};

enum class Dependencies : uint8_t {
  kAuto,     ///< The first of these that the trace has.
  kCauses,   ///< As the events state them. The heaviest chain of each epoch.
  kWakeups,  ///< Between threads, as the scheduler saw them.
  kFlows,    ///< With the order on each thread, and a GPU's launches and waits.
};

struct CriticalPathOptions {
  Filter filter;  ///< Its names pick epochs or slices, each for a path of its own. Its threads are where paths end.
  Dependencies via = Dependencies::kAuto;
  size_t limit = 0;  ///< The most epochs, names, and parts of a path to list, the longest of each; 0 for all.
};

struct GpuOptions {
  Filter filter;                   ///< Its threads are streams, and its names narrow the table of kernels.
  std::vector<std::string> steps;  ///< Patterns for the slices that mark a step, in place of the producer's own.
  size_t limit = 0;                ///< The most rows in each table; 0 for all.
};

enum class TargetFormat : uint8_t { kAuto, kPerfetto, kChromeJson, kPprof, kSpeedscope, kFolded, kStored };

struct ConvertOptions {
  Filter filter;
  TargetFormat to = TargetFormat::kAuto;  ///< By default, what the extension of the output says.
  Weight weight = Weight::kPeriod;
};

struct LogOptions {
  Filter filter;
  std::vector<std::string> kinds;     ///< Such as "message" or "switch". Empty for all.
  std::vector<std::string> channels;  ///< Patterns. If there are any, only messages are given.
  size_t limit = 0;                   ///< The most rows to give, from the first; 0 for all.
};

}  // namespace assay
