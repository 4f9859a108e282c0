#include "import/perf/naming.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "import/symbols/inlines.h"

namespace assay::perf {
namespace {

using symbols::Inlines;

struct NamedLocation {
  StringId function;
  uint32_t innermost = Inlines::kNone;
  RowRange frames;  // Outermost first.
};

struct NamedFile {
  FileId id;
  std::vector<LocationId> locations;  // In order of place.
  Inlines inlines;
  MappingId mapping;
  uint64_t own_samples = 0;      // Those that ran in code of this file that has no name.
  uint64_t touched_samples = 0;  // Those, and the ones with such a caller.
  uint64_t samples = 0;          // All that ran in it.
};

class Namer {
 public:
  Namer(const AddressStacks& stacks, Binaries& binaries, TraceBuilder& builder)
      : stacks_(stacks), binaries_(binaries), builder_(builder), named_(stacks.locations().size()) {
    std::vector<uint32_t> row_by_file(binaries.files().size(), UINT32_MAX);
    for (size_t index = 0; index < named_.size(); ++index) {
      const FileId file = stacks.locations()[index].file;
      if (row_by_file[file.index] == UINT32_MAX) {
        row_by_file[file.index] = static_cast<uint32_t>(files_.size());
        files_.push_back({file});
      }
      file_rows_.push_back(row_by_file[file.index]);
      files_[file_rows_.back()].locations.push_back(LocationId::At(index));
    }
  }

  void Run(bool inlined_frames, const Workers& workers) && {
    workers.ForEach(files_.size(), [&](size_t row, size_t /*worker*/) { NameFile(files_[row], inlined_frames); });
    for (NamedFile& file : files_) AddFrames(file);
    workers.ForEach(2, [&](size_t task, size_t /*worker*/) { task == 0 ? AddCallsites() : CountCosts(); });
    ReportProblems();
  }

 private:
  const Location& At(LocationId id) const { return stacks_.locations()[id.index]; }
  StringId Intern(std::string_view text) { return builder_.trace().dictionary.Intern(RepairUtf8(text)); }

  void NameFile(NamedFile& file, bool inlined_frames) {
    std::sort(file.locations.begin(), file.locations.end(),
              [&](LocationId a, LocationId b) { return std::pair(At(a).place, a) < std::pair(At(b).place, b); });
    const Binary& binary = binaries_[file.id];
    symbols::Symbol symbol = {0, 0, {}};
    StringId name;
    for (const LocationId id : file.locations) {
      if (At(id).place >= symbol.end) {
        symbol = binary.Find(At(id).place);
        name = symbol.name.empty() ? StringId{} : Intern(symbols::Demangle(symbol.name));
      }
      named_[id.index].function = name ? name : SignalReturnAfter(binary, At(id).place);
    }
    if (inlined_frames && binary.elf) FindInlines(*binary.elf, file);
    binaries_.Close(file.id);
  }

  // A signal handler returns to the start of a function that never called it, so the byte before is no function's.
  StringId SignalReturnAfter(const Binary& binary, uint64_t place) {
    const std::string_view next = binary.Find(place + 1).name;
    return next.starts_with("__restore") || next.ends_with("sigreturn") ? Intern(next) : StringId{};
  }

  void FindInlines(symbols::ElfFile& elf, NamedFile& file) {
    std::vector<std::pair<uint64_t, LocationId>> wanted;
    for (const LocationId id : file.locations) {
      if (named_[id.index].function && !At(id).is_whole_function)
        wanted.emplace_back(elf.AddressOf(At(id).place).value_or(0), id);
    }
    if (wanted.empty()) return;
    std::sort(wanted.begin(), wanted.end());
    std::vector<uint64_t> addresses;
    addresses.reserve(wanted.size());
    for (const auto& [address, id] : wanted) addresses.push_back(address);
    file.inlines = symbols::FindInlines(elf, addresses);
    for (size_t index = 0; index < wanted.size(); ++index)
      named_[wanted[index].second.index].innermost = file.inlines.innermost[index];
  }

  CallsiteId Call(CallsiteId callsite, LocationId location) {
    const RowRange frames = named_[location.index].frames;
    for (size_t row = frames.first; row < frames.last; ++row)
      callsite = builder_.stacks().InternCallsite(callsite, frames_[row]);
    return callsite;
  }

  void AddCallsites() {
    std::vector<CallsiteId> by_callers(stacks_.callers_count());
    for (size_t index = 0; index < by_callers.size(); ++index) {
      const std::span<const LocationId> callers = stacks_.Callers(CallersId::At(index));
      for (size_t depth = callers.size(); depth-- > 0;) by_callers[index] = Call(by_callers[index], callers[depth]);
    }
    auto sample = builder_.trace().samples.begin();
    for (const auto& [callers, leaf] : stacks_.stacks()) {
      const CallsiteId caller = callers ? by_callers[callers.index] : CallsiteId{};
      sample++->callsite = leaf ? Call(caller, leaf) : caller;
    }
  }

  // A sample counts once for a file, however many of its frames there have no name.
  void CountCosts() {
    std::vector<uint32_t> samples(stacks_.callers_count());
    for (const auto& [callers, leaf] : stacks_.stacks()) {
      if (callers) ++samples[callers.index];
      if (!leaf) continue;
      const uint32_t row = file_rows_[leaf.index];
      ++files_[row].samples;
      if (named_[leaf.index].function) continue;
      ++files_[row].own_samples;
      const auto is_alike = [&](LocationId each) {
        return file_rows_[each.index] == row && !named_[each.index].function;
      };
      if (std::ranges::none_of(stacks_.Callers(callers), is_alike)) ++files_[row].touched_samples;
    }
    std::vector<CallersId> counted_for(files_.size());
    for (size_t index = 0; index < samples.size(); ++index) {
      for (const LocationId caller : stacks_.Callers(CallersId::At(index))) {
        const uint32_t row = file_rows_[caller.index];
        if (!named_[caller.index].function && std::exchange(counted_for[row], CallersId::At(index)).index != index)
          files_[row].touched_samples += samples[index];
      }
    }
  }

  std::optional<Binary::Problem> ProblemOf(const NamedFile& file) {
    if (const Binary& binary = binaries_[file.id]; binary.problem) return binary.problem;
    if (file.id == MappedFiles::kUnknown && file.own_samples > 0)
      return Binary::Problem{Code::kMissingBinary, "stands for addresses that no map covers"};
    if (file.touched_samples == 0 || binaries_.files()[file.id].kind == MappedFile::Kind::kNameless)
      return std::nullopt;
    return Binary::Problem{Code::kMissingBinary, "has no symbols for some of its code"};
  }

  void AddFrames(NamedFile& file) {
    const MappedFile& mapped = binaries_.files()[file.id];
    StackBuilder& stacks = builder_.stacks();
    const MappingId mapping =
        file.id == MappedFiles::kUnknown ? MappingId{} : stacks.InternMapping(Intern(mapped.path));
    if (mapping) {
      Mapping& row = builder_.trace().mappings[mapping.index];
      if (const std::string& id = binaries_[file.id].build_id; !id.empty()) row.build_id = Intern(id);
      file.mapping = mapping;
    }
    std::vector<FrameId> inlined;
    inlined.reserve(file.inlines.calls.size());
    for (const Inlines::Call& call : file.inlines.calls) {
      inlined.push_back(stacks.InternFrame(
          {.name = Intern(call.name.empty() ? "[inlined]" : call.name), .mapping = mapping, .is_inlined = true}));
    }
    const StringId placeholder = Intern(mapped.Placeholder());
    for (const LocationId id : file.locations) {
      NamedLocation& named = named_[id.index];
      const size_t first = frames_.size();
      for (uint32_t call = named.innermost; call != Inlines::kNone; call = file.inlines.calls[call].caller)
        frames_.push_back(inlined[call]);
      frames_.push_back(stacks.InternFrame(
          {.name = named.function ? named.function : placeholder, .mapping = mapping, .is_unnamed = !named.function}));
      std::reverse(frames_.begin() + static_cast<ptrdiff_t>(first), frames_.end());
      named.frames = {first, frames_.size()};
    }
  }

  static std::string DescribeCost(const NamedFile& file, Code code) {
    if (code == Code::kUnverifiedBinary) return "the names of " + Counted(file.samples, "sample") + " rest on it";
    const uint64_t callers = file.touched_samples - file.own_samples;
    if (file.own_samples == 0) return "a caller has no name in " + Counted(callers, "sample");
    return fmt::format("the function has no name in {}{}", Counted(file.own_samples, "sample"),
                       callers > 0 ? fmt::format(", and a caller in {} more", FormatCount(callers)) : "");
  }

  // The costliest first, as only the first few are shown.
  void ReportProblems() {
    std::stable_sort(files_.begin(), files_.end(), [](const NamedFile& a, const NamedFile& b) {
      return std::tuple(a.own_samples, a.touched_samples, a.samples) >
             std::tuple(b.own_samples, b.touched_samples, b.samples);
    });
    for (const NamedFile& file : files_) {
      const std::optional<Binary::Problem> problem = ProblemOf(file);
      if (!problem) continue;
      if (file.mapping) builder_.trace().mappings[file.mapping.index].problem = Intern(problem->text);
      builder_.trace().ledger.findings.Add(problem->code, {}, [&] {
        return RepairUtf8(fmt::format("{} {}; {}", binaries_.files()[file.id].path, problem->text,
                                      DescribeCost(file, problem->code)));
      });
    }
  }

  const AddressStacks& stacks_;
  Binaries& binaries_;
  TraceBuilder& builder_;
  std::vector<NamedLocation> named_;
  std::vector<uint32_t> file_rows_;  // By location.
  std::vector<NamedFile> files_;
  std::vector<FrameId> frames_;
};

}  // namespace

void NameStacks(const AddressStacks& stacks, Binaries& binaries, bool inlined_frames, const Workers& workers,
                TraceBuilder& builder) {
  Namer(stacks, binaries, builder).Run(inlined_frames, workers);
}

}  // namespace assay::perf
