#include "import/perfetto/stacks.h"

#include <fmt/core.h>

#include "base/text.h"
#include "import/perfetto/payloads.h"
#include "import/symbols/symbol_table.h"
#include "import/text/lines.h"

namespace assay::perfetto {

void Stacks::AddModuleSymbols(std::string_view symbols, const Place& place) {
  const auto intern = [&](std::string_view text) {
    return text.empty() ? StringId{} : InternLoosely(text, place, trace_);
  };
  const StringId path = intern(FindField(symbols, module_symbols::kPath).bytes);
  const StringId build_id = intern(BuildIdText(FindField(symbols, module_symbols::kBuildId).bytes));
  ForEachField(symbols, [&](const Field& address) {
    if (address.number != module_symbols::kAddressSymbols) return;
    std::vector<RawFrame> lines;
    ForEachField(address.bytes, [&](const Field& field) {
      if (field.number != address_symbols::kLines) return;
      lines.push_back({.name = intern(FindField(field.bytes, line::kFunctionName).bytes),
                       .line = FindField(field.bytes, line::kLineNumber).u32()});
    });
    if (!lines.empty())
      symbols_[{path, build_id, FindField(address.bytes, address_symbols::kAddress).value}] = std::move(lines);
  });
}

// From the outermost.
std::vector<FrameId> Stacks::FramesOf(const RawFrame& raw) {
  Dictionary& dictionary = trace_.dictionary;
  const MappingId mapping = builder_.stacks().InternMapping(raw.path);
  if (mapping) trace_.mappings[mapping.index].build_id = raw.build_id;
  const auto known = symbols_.find({raw.path, raw.build_id, raw.address});
  const std::span<const RawFrame> lines =
      known != symbols_.end() ? std::span<const RawFrame>(known->second) : std::span(&raw, 1);

  std::vector<FrameId> frames;
  for (size_t index = lines.size(); index-- > 0;) {
    Frame frame = {.mapping = mapping, .is_inlined = !frames.empty(), .is_unnamed = !lines[index].name};
    if (lines[index].line != 0) frame.line = lines[index].line;
    const std::string_view path = dictionary[raw.path];
    frame.name = dictionary.Intern(lines[index].name ? symbols::Demangle(dictionary[lines[index].name])
                                   : path.empty()    ? "[unknown]"
                                                     : fmt::format("[{}]", path.substr(path.rfind('/') + 1)));
    if (frame.is_unnamed && mapping && is_reported_.try_emplace(mapping).second)
      trace_.ledger.findings.Add(Code::kMissingBinary, {},
                                 [&] { return "the trace has no names for code in " + Excerpt(path); });
    frames.push_back(builder_.stacks().InternFrame(frame));
  }
  return frames;
}

std::vector<CallsiteId> Stacks::Intern(const Sequence::Yield& yield) {
  std::vector<std::vector<FrameId>> frames;
  frames.reserve(yield.frames.size());
  for (const RawFrame& raw : yield.frames) frames.push_back(FramesOf(raw));
  std::vector<CallsiteId> stacks;
  size_t next = 0;
  for (const size_t end : yield.stack_ends) {
    CallsiteId& stack = stacks.emplace_back();
    for (; next < end; ++next) {
      for (const FrameId frame : frames[yield.stack_frames[next]])
        stack = builder_.stacks().InternCallsite(stack, frame);
    }
  }
  return stacks;
}

}  // namespace assay::perfetto
