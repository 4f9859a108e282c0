#include "import/perf/unwinding.h"

#include <absl/container/node_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/units.h"
#include "import/symbols/call_frames.h"

namespace assay::perf {
namespace {

using symbols::FrameRule;

// How perf's numbers for registers become DWARF's.
struct Architecture {
  static constexpr int8_t kNotNeeded = -1;

  size_t word_size;
  size_t pc;                      // perf's number.
  std::span<const int8_t> dwarf;  // By perf's number. Empty if they are the same.
  size_t stack_pointer;           // This and the next two are DWARF's numbers.
  size_t frame_pointer;
  size_t return_address;
  uint64_t address_mask = UINT64_MAX;
};

constexpr auto kX64Registers =
    std::to_array<int8_t>({0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15});
constexpr auto kX86Registers = std::to_array<int8_t>({0, 3, 1, 2, 6, 7, 5, 4, 8});
constexpr Architecture kX64 = {8, 8, kX64Registers, 7, 6, 16};
constexpr Architecture kX86 = {4, 8, kX86Registers, 4, 5, 8};
// Pointer authentication signs return addresses in their top bits.
constexpr Architecture kArm64 = {8, 32, {}, 31, 29, 30, (uint64_t{1} << 48) - 1};

// A recording with no features still shows its architecture, in the registers that it asked for.
const Architecture* FindArchitecture(std::string_view name, uint64_t registers, bool is_32_bit) {
  constexpr uint64_t kAllOfX64 = 0xff0fff;
  constexpr uint64_t kAllOfArm64 = (uint64_t{1} << 33) - 1;
  if (name == "x86_64" || (name.starts_with('i') && name.ends_with("86")) || (name.empty() && registers == kAllOfX64))
    return is_32_bit ? &kX86 : &kX64;
  const bool is_arm64 =
      name == "aarch64" || name == "arm64" || (name.empty() && (registers & kAllOfArm64) == kAllOfArm64);
  return is_arm64 && !is_32_bit ? &kArm64 : nullptr;
}

enum Ending : uint8_t { kComplete, kCopyTooShort, kNoBinary, kNoRule, kNoArchitecture, kEndings };

constexpr std::array<std::string_view, kEndings> kWhyIncomplete = {
    "",
    "at the end of the copied stack (record with a larger size, as in --call-graph dwarf,32768)",
    "in a binary that is missing",
    "in code with no usable call frame information",
    "at once, as only x86 and 64-bit Arm code is unwound",
};

class Unwinder {
 public:
  Unwinder(const Recording& recording, const AddressSpaces& spaces, Binaries& binaries)
      : recording_(recording), spaces_(spaces), binaries_(binaries) {}

  // Appends to `chain`, which has the sample's callers in the kernel.
  Ending Unwind(const UserState& state, SpaceId space, std::vector<uint64_t>& chain) {
    // Most stacks are shallow, and reading them is most of the work.
    constexpr uint64_t kFirstRead = 2048;
    const size_t known = chain.size();
    const Ending ending = UnwindFirst(std::min(kFirstRead, state.bytes.size), state, space, chain);
    if (ending != kCopyTooShort || state.bytes.size <= kFirstRead) return ending;
    chain.resize(known);
    return UnwindFirst(state.bytes.size, state, space, chain);
  }

 private:
  static constexpr int kRuleCacheBits = 12;
  struct Step {
    const FrameRule* rule = nullptr;
    Ending ending = kComplete;  // If there is no rule.
    bool is_code = false;
  };
  struct CachedStep {
    uint64_t address = 0;
    SpaceId space;
    Step step = {nullptr, kNoRule};
  };

  Ending UnwindFirst(uint64_t bytes, const UserState& state, SpaceId space, std::vector<uint64_t>& chain) {
    state.bytes.file->ReadAt(state.bytes.offset, {buffer_.begin(), bytes});
    ByteReader reader({buffer_.begin(), bytes}, recording_.order);
    const uint64_t mask = recording_.events.all()[state.sample->event].user_registers;
    const bool is_32_bit = reader.U64() == PERF_SAMPLE_REGS_ABI_32;
    const Architecture* const machine = FindArchitecture(recording_.features.architecture, mask, is_32_bit);
    if (machine == nullptr) return kNoArchitecture;

    symbols::Registers registers;
    for (uint64_t left = mask; left != 0; left &= left - 1) {
      const auto number = static_cast<size_t>(std::countr_zero(left));
      const uint64_t value = reader.U64();
      if (number == machine->pc) registers.pc = value;
      if (machine->dwarf.empty() && number < symbols::kRegisters) registers.Set(number, value);
      if (number < machine->dwarf.size() && machine->dwarf[number] != Architecture::kNotNeeded)
        registers.Set(machine->dwarf[number], value);
    }
    reader.U64();  // The size of the copy.
    if (registers.pc == 0 || !registers.Has(machine->stack_pointer)) return kNoRule;
    symbols::StackCopy stack = {registers.values[machine->stack_pointer], reader.rest(), machine->word_size,
                                recording_.order};
    if (state.sample->mode != Mode::kUser) chain.insert(chain.end(), {PERF_CONTEXT_USER, registers.pc});
    return Walk(*machine, registers, stack, space, chain);
  }

  Ending Walk(const Architecture& machine, symbols::Registers& registers, symbols::StackCopy& stack, SpaceId space,
              std::vector<uint64_t>& chain) {
    Step step = StepAt(machine, space, registers.pc);
    if (!step.is_code) return kComplete;  // As during an exec. The frame shows as unknown.
    // Every frame but a leaf takes some of the stack, which bounds the walk if the rules go round in a circle.
    for (size_t left = stack.bytes.size() / machine.word_size + 2; step.rule != nullptr && left > 0; --left) {
      if (step.rule->is_outermost()) return kComplete;
      const std::pair callee(registers.pc, registers.values[machine.stack_pointer]);
      if (!step.rule->Apply(registers, machine.stack_pointer, stack))
        return stack.was_too_short ? kCopyTooShort : kNoRule;
      registers.pc &= machine.address_mask;
      if (registers.pc == 0) return kComplete;
      if (callee == std::pair(registers.pc, registers.values[machine.stack_pointer])) return kNoRule;

      const bool is_interrupted = step.rule->is_signal();
      step = StepAt(machine, space, registers.pc - (is_interrupted ? 0 : 1));
      if (!step.is_code) return kNoRule;
      if (is_interrupted) chain.push_back(PERF_CONTEXT_USER);
      chain.push_back(registers.pc);
    }
    return step.rule != nullptr ? kNoRule : step.ending;
  }

  Step StepAt(const Architecture& machine, SpaceId space, uint64_t address) {
    CachedStep& cached = cache_[HashBits(address + space.index, kRuleCacheBits)];
    if (cached.address != address || cached.space != space)
      cached = {address, space, FindStep(machine, space, address)};
    return cached.step;
  }

  Step FindStep(const Architecture& machine, SpaceId space, uint64_t address) {
    const Map map = spaces_.Find(space, address);
    if (!map.file) return {nullptr, kNoRule, false};
    const Binary& binary = binaries_[map.file];
    const MappedFile::Kind kind = binaries_.files()[map.file].kind;
    // Generated code has no tables. Compilers that name it for perf keep frame pointers for it, and so does the vDSO.
    const bool has_frame_pointers =
        kind == MappedFile::Kind::kVdso || (kind == MappedFile::Kind::kAnonymous && binary.list);
    if (!binary.elf && !has_frame_pointers) return {nullptr, kNoBinary, true};

    const auto [entry, added] = rules_.try_emplace({map.file, address + map.shift});
    if (added && !binary.elf) {
      entry->second = FrameRule::OfFramePointer(machine.frame_pointer, machine.return_address, machine.word_size);
    } else if (const std::optional<uint64_t> own = added ? binary.elf->AddressOf(address + map.shift) : std::nullopt) {
      entry->second = FrameRule::At(*binary.elf, *own);
    }
    return {entry->second ? &*entry->second : nullptr, kNoRule, true};
  }

  const Recording& recording_;
  const AddressSpaces& spaces_;
  Binaries& binaries_;
  Column<char> buffer_{size_t{UINT16_MAX}};
  std::vector<CachedStep> cache_{size_t{1} << kRuleCacheBits};
  absl::node_hash_map<std::pair<FileId, uint64_t>, std::optional<FrameRule>> rules_;
};

// simpleperf unwinds as it records, and may keep the copy as well.
bool HasUserCallers(const RawSample& sample, std::span<const uint64_t> chain) {
  if (sample.mode == Mode::kUser) return !chain.empty() && !IsMarker(chain.back());
  return chain.end() - std::find(chain.begin(), chain.end(), uint64_t{PERF_CONTEXT_USER}) > 2;
}

// Stacks that are unwound together.
struct UnwindBatch {
  struct Item {
    const UserState* state;
    SpaceId space;
    std::span<const uint64_t> known;  // The callers in the kernel.
    size_t end = 0;                   // Of its chain.
    Ending ending = kComplete;
  };

  std::vector<Item> items;
  std::vector<uint64_t> chains;
};

void ReportEndings(const std::array<uint64_t, kEndings>& endings, Findings& findings) {
  const uint64_t all = std::accumulate(endings.begin(), endings.end(), uint64_t{0});
  if (endings[kComplete] == all) return;
  std::vector<std::string> parts;
  for (size_t ending = kComplete + 1; ending < kEndings; ++ending) {
    if (endings.at(ending) > 0)
      parts.push_back(fmt::format("{} {}", FormatCount(endings.at(ending)), kWhyIncomplete.at(ending)));
  }
  findings.Add(Code::kIncompleteStacks, {},
               [&] { return fmt::format("of {}, these stop: {}", Counted(all, "stack"), fmt::join(parts, "; ")); });
}

}  // namespace

void UnwindSamples(Recording& recording, Tasks& tasks, Binaries& binaries, const Workers& workers, Findings& findings) {
  constexpr size_t kBatchSize = 512;
  if (recording.user_states.empty()) return;
  std::vector<std::unique_ptr<Unwinder>> unwinders(workers.size());
  std::vector<UnwindBatch> batches(2 * workers.size());
  std::array<uint64_t, kEndings> endings{};
  std::mutex chains_mutex;  // Claiming reads the table that committing adds to.
  std::span<const UserState> rest = recording.user_states;

  const auto claim = [&](size_t slot) {
    const std::scoped_lock lock(chains_mutex);
    std::vector<UnwindBatch::Item>& items = batches[slot].items;
    for (items.clear(); items.size() < kBatchSize && !rest.empty(); rest = rest.subspan(1)) {
      const RawSample& sample = *rest.front().sample;
      const std::span<const uint64_t> chain = recording.chains[sample.callers];
      if (HasUserCallers(sample, chain)) continue;
      const SpaceId space = tasks.SpaceOf(tasks.Get(sample.pid, sample.tid, sample.turn), sample.turn);
      items.push_back(
          {rest.data(), space, {chain.begin(), std::find(chain.begin(), chain.end(), uint64_t{PERF_CONTEXT_USER})}});
    }
    return !items.empty();
  };
  const auto work = [&](size_t slot, size_t worker) {
    if (!unwinders[worker]) unwinders[worker] = std::make_unique<Unwinder>(recording, tasks.spaces(), binaries);
    auto& [items, chains] = batches[slot];
    chains.clear();
    for (UnwindBatch::Item& item : items) {
      chains.insert(chains.end(), item.known.begin(), item.known.end());
      item.ending = unwinders[worker]->Unwind(*item.state, item.space, chains);
      item.end = chains.size();
    }
  };
  const auto commit = [&](size_t slot) {
    const std::scoped_lock lock(chains_mutex);
    const std::span<const uint64_t> chains = batches[slot].chains;
    size_t start = 0;
    for (const UnwindBatch::Item& item : batches[slot].items) {
      item.state->sample->callers = recording.chains.Intern(chains.subspan(start, item.end - start));
      start = item.end;
      ++endings.at(item.ending);
    }
  };
  workers.Pipeline(batches.size(), {claim, work, commit});
  recording.user_states = {};
  ReportEndings(endings, findings);
}

}  // namespace assay::perf
