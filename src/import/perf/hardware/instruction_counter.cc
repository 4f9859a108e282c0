#include "import/perf/hardware/instruction_counter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace assay::perf {

void InstructionCounter::Enter(const Window& window) {
  if (window == window_) return;
  Flush();
  window_ = window;
  const Tasks& tasks = machine_.tasks;
  const ThreadId thread = tasks.Find(kNoTask, window.tid, window.last_turn);
  first_space_ = tasks.SpaceOf(thread, window.first_turn);
  last_space_ = tasks.SpaceOf(thread, window.last_turn);
}

// Maps may have changed at any point of the window. An address that meant two things in it is not followed.
const InstructionCounter::Mapped& InstructionCounter::FindCode(uint64_t address) {
  if (address >= code_.map.start && address < code_.map.end) return code_;
  const Map first = machine_.tasks.spaces().Find(first_space_, address);
  const Map last = machine_.tasks.spaces().Find(last_space_, address);
  code_ = last.file ? Mapped{last, window_.last_turn} : Mapped{first, window_.first_turn};
  code_.map.start = std::max(first.start, last.start);
  code_.map.end = std::min(first.end, last.end);
  if (first.file && last.file && (first.file != last.file || first.shift != last.shift)) code_.map.file = {};
  return code_;
}

size_t InstructionCounter::ReadCode(uint64_t address, std::span<uint8_t> out) {
  const Map& map = FindCode(address).map;
  const symbols::ElfFile* const elf = map.file ? machine_.binaries[map.file].elf.get() : nullptr;
  if (elf == nullptr) return 0;
  return elf->CodeAt(address + map.shift)
      .copy(reinterpret_cast<char*>(out.data()), std::min<uint64_t>(out.size(), map.end - address));
}

void InstructionCounter::FindFunction(uint64_t address) {
  const auto& [map, turn] = FindCode(address);
  const uint64_t place = address + map.shift;
  const symbols::Symbol symbol = map.file ? machine_.binaries[map.file].Find(place) : symbols::Symbol{place, place + 1};
  const uint64_t start = address - std::min(place - symbol.start, address - map.start);
  const uint64_t after = std::max<uint64_t>(std::min(symbol.end - place, map.end - address), 1);
  const auto [entry, added] = sum_by_start_.try_emplace(start, sums_.size());
  if (added) sums_.push_back({address, turn});
  function_ = {start, address - start + after, entry->second};
}

void InstructionCounter::CountRun(uint64_t start, uint64_t instructions, uint64_t size_of_each) {
  while (instructions > 0) {
    Count(start, 0);
    const uint64_t room = function_.size - (start - function_.start);
    const uint64_t here = std::min(instructions, (room - 1) / size_of_each + 1);
    Count(start, here);
    start += here * size_of_each;
    instructions -= here;
  }
}

void InstructionCounter::NoteMissingCode(uint64_t address) {
  const FileId file = FindCode(address).map.file;
  if (!file) {
    const bool is_kernel = static_cast<int64_t>(address) < 0;
    ++stops_[is_kernel ? "kernel code is patched as it runs, so no file has it" : "no map is known for the code"];
    return;
  }
  const std::optional<Binary::Problem>& problem = machine_.binaries[file].problem;
  const bool is_absent = problem && problem->code != Code::kUnverifiedBinary;
  ++stops_[RepairUtf8(fmt::format("{} {}", machine_.binaries.files()[file].path,
                                  is_absent ? problem->text : "is needed, and not just its symbols"))];
}

void InstructionCounter::NoteError(const AuxPiece& piece, std::string_view error) {
  ++stops_["the trace is damaged, or is not of this code"];
  ring_.Complain(Code::kBadAuxData, piece, error);
}

void InstructionCounter::Flush() {
  for (const Sum& sum : sums_) {
    if (sum.instructions == 0) continue;
    instructions_ += sum.instructions;
    ring_.samples.Push({.ts = window_.ts,
                        .turn = sum.turn,
                        .weight = static_cast<int64_t>(sum.instructions),
                        .ip = sum.address,
                        .tid = window_.tid,
                        .cpu = window_.cpu,
                        .event = machine_.event,
                        .mode = Mode::kUser,
                        .is_whole_function = true});
  }
  sums_.clear();
  sum_by_start_.clear();
  function_ = {};
  code_ = {};
}

void InstructionCounter::Finish() && {
  Flush();
  AuxStream& stream = ring_.stream;
  if (instructions_ > 0 || (stops_.empty() && !stream.packets.empty())) stream.instructions = instructions_;
  if (stops_.empty()) return;
  uint64_t stops = 0;
  for (const auto& [reason, count] : stops_) stops += count;
  const std::string& commonest = std::max_element(stops_.begin(), stops_.end(), [](const auto& a, const auto& b) {
                                   return a.second < b.second;
                                 })->first;
  stream.limit =
      instructions_ == 0
          ? "packets only, as instructions need the traced binaries (see --symfs): " + commonest
          : fmt::format("instructions are missing at {}; most often, {}", Counted(stops, "place"), commonest);
}

}  // namespace assay::perf
