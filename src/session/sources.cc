#include "session/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "assay/error.h"
#include "base/archive.h"
#include "base/units.h"
#include "import/importer.h"
#include "model/combine/merge.h"
#include "store/store.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostInputs = 100'000;
constexpr int kMostNesting = 8;

// "rank2" before "rank10".
bool IsPathBefore(const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

// What file managers and version control leave among a user's files.
bool IsHidden(const fs::path& relative) {
  return std::ranges::any_of(relative, [](const fs::path& part) {
    return (part.native().starts_with('.') && part != "." && part != "..") || part == "__MACOSX";
  });
}

// perf record --threads and --kcore write a folder, whose file "data" leads to the rest.
bool IsPerfFolder(const fs::path& folder) {
  std::error_code ignored;
  return fs::is_regular_file(folder / "data", ignored);
}

std::string FirstLineOf(std::string_view message) { return std::string(message.substr(0, message.find('\n'))); }

// What a user names must be a trace. What is only found in a folder or archive may be anything.
class SourceLoader {
 public:
  SourceLoader(LoadOptions options, const Workers& workers) : options_(std::move(options)), workers_(workers) {}

  Trace Load(std::span<const std::string> paths) && {
    if (paths.size() > 1 || !options_.offsets.empty()) PrepareToMerge();
    for (const std::string& path : paths) AddNamed(path, paths);
    Trace trace = traces_.size() == 1 && options_.offsets.empty()
                      ? std::move(traces_.front())
                      : Merge(std::move(traces_), options_.offsets, workers_);
    if (paths.size() > 1) {
      trace.source.name = fmt::format("{} and {} more", paths.front(), FormatCount(paths.size() - 1));
    } else if (trace.source.name.empty()) {
      trace.source.name = paths.front();
    }
    for (const Finding& finding : findings_.all()) trace.ledger.findings.Append(finding);
    return trace;
  }

 private:
  // How traces are joined depends on whether they have slices, which the narrowest purposes do not make.
  void PrepareToMerge() {
    checks_all_ |= options_.purpose == Purpose::kVerify;
    if (options_.purpose != Purpose::kAny) options_.purpose = Purpose::kTotals;
  }

  void Report(Code code, const std::string& detail) { findings_.Append({code, 1, {{.detail = detail}}}); }

  void AddNamed(const std::string& path, std::span<const std::string> all) {
    const size_t known = traces_.size();
    try {
      AddPath(path, 0);
    } catch (const PartOfAnother& part) {
      std::error_code ignored;
      if (std::ranges::none_of(all,
                               [&](const std::string& other) { return fs::equivalent(other, part.whole(), ignored); }))
        throw;
      return;
    }
    if (traces_.size() == known) {
      std::string message = fmt::format("{} holds no trace", path);
      for (const Finding& finding : findings_.all()) {
        for (const Occurrence& occurrence : finding.first) message += "\n  " + occurrence.detail;
      }
      throw Error(message);
    }
    if (all.size() > 1 && traces_.back().source.format == kEmptyFormat)
      Report(Code::kUnreadableInput, path + " is empty");
  }

  template <class Adder>
  void AddFound(const Adder& add) {
    if (++found_ > kMostInputs)
      throw LimitExceeded(fmt::format("there are over {} files to read, the limit", FormatCount(kMostInputs)));
    try {
      add();
    } catch (const LimitExceeded&) {
      throw;
    } catch (const PartOfAnother&) {
      // The file beside it reads it too.
    } catch (const UnknownFormat& error) {
      Report(Code::kSkippedInput, FirstLineOf(error.what()));
    } catch (const Error& error) {
      Report(Code::kUnreadableInput, FirstLineOf(error.what()));
    }
  }

  void AddPath(const std::string& path, int depth) {
    std::error_code ignored;
    const bool is_folder = path != "-" && fs::is_directory(path, ignored);
    if (is_folder && store::IsStored(path)) {
      traces_.push_back(store::Read(path, options_, checks_all_ || options_.purpose == Purpose::kVerify, workers_));
    } else if (is_folder && !IsPerfFolder(path)) {
      AddFolder(path, depth);
    } else {
      Input input(is_folder ? (fs::path(path) / "data").string() : path);
      AddInput(input, depth);
    }
  }

  void Enter(const std::string& name, int depth) {
    if (depth == kMostNesting)
      throw Error(fmt::format("{} is within {} folders and archives, the limit", name, kMostNesting));
    PrepareToMerge();
  }

  void AddFolder(const std::string& folder, int depth) {
    Enter(folder, depth);
    std::error_code error;
    seen_.insert(fs::canonical(folder, error));
    std::vector<std::string> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (!IsHidden(entry.path().filename())) paths.push_back(entry.path());
    }
    if (error) throw Error(fmt::format("cannot read {}: {}", folder, error.message()));
    std::ranges::sort(paths, IsPathBefore);
    for (const std::string& path : paths) {
      AddFound([&] {
        // Opening a pipe would wait for its writer.
        if (fs::is_other(path, error)) throw UnknownFormat(path + " is not a regular file");
        if (const fs::path real = fs::canonical(path, error); !error && !seen_.insert(real).second)
          throw UnknownFormat(fmt::format("{} is {}, which was read already", path, real.string()));
        AddPath(path, depth + 1);
      });
    }
  }

  void AddInput(Input& input, int depth) {
    if (IsArchive(input)) return AddArchive(input, depth);
    try {
      if (depth > 0 && input.Head(1).empty()) throw UnknownFormat(input.name() + " is empty");
      traces_.push_back(Import({input, workers_, options_}));
    } catch (const UnknownFormat&) {
      const std::optional<StreamFault> fault = input.fault();
      if (depth == 0 || !fault) throw;
      throw Error(fmt::format("{}: {}", input.name(), fault->message));
    }
  }

  void AddArchive(Input& archive, int depth) {
    Enter(archive.name(), depth);
    const auto first = std::ssize(traces_);
    const std::optional<std::string> damage = ForEachMember(archive, [&](Input& member) {
      AddFound([&] {
        if (!IsHidden(member.name().substr(archive.name().size() + 1))) AddInput(member, depth + 1);
      });
    });
    if (damage) Report(Code::kUnreadableInput, fmt::format("{} may have further members: {}", archive.name(), *damage));
    // As its folder would give them.
    std::ranges::stable_sort(traces_.begin() + first, traces_.end(), IsPathBefore,
                             [](const Trace& trace) -> auto& { return trace.source.name; });
  }

  LoadOptions options_;
  const Workers& workers_;
  std::vector<Trace> traces_;
  Findings findings_;
  std::set<fs::path> seen_;
  size_t found_ = 0;
  bool checks_all_ = false;
};

}  // namespace

Trace LoadSources(std::span<const std::string> paths, const LoadOptions& options, const Workers& workers) {
  if (paths.empty()) throw Error("no trace was given");
  if (std::ranges::count(paths, "-") > 1) throw Error("standard input can be read only once");
  return SourceLoader(options, workers).Load(paths);
}

}  // namespace assay
