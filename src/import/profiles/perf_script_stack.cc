#include "import/profiles/perf_script_stack.h"

#include <string>

#include "import/profiles/placeholders.h"
#include "import/symbols/symbol_table.h"

namespace assay::profiles {
namespace {

// perf prints them under -v, and its older versions always do.
std::string_view WithoutParameters(std::string_view name) {
  const std::string_view call = name.ends_with(") const") ? name.substr(0, name.rfind(' ')) : name;
  if (!call.ends_with(')')) return name;
  size_t depth = 0;
  for (size_t at = call.size() - 1; at > 0; --at) {
    if (call[at] == ')') ++depth;
    if (call[at] != '(' || --depth > 0) continue;
    const std::string_view function = call.substr(0, at);
    return function.ends_with("operator") || function.ends_with(' ') || function.ends_with(':') ? name : function;
  }
  return name;
}

// "memcpy@@GLIBC_2.14" is "memcpy", but "memcpy@plt" is code of its own.
std::string FunctionName(std::string_view symbol) {
  const size_t at = std::min(symbol.find('@', 1), symbol.size());
  const bool is_version = symbol.substr(at).starts_with("@@") || symbol.substr(at).starts_with("@GLIBC");
  const std::string plain = symbols::Demangle(WithoutParameters(symbol.substr(0, at)));
  return is_version ? plain : plain + std::string(symbol.substr(at));
}

}  // namespace

bool ScriptStack::Add(const AddressedText& frame, const TextLine& line) {
  // A walk of frame pointers may end in a return address of 0, which is no caller.
  if (frame.address == 0 && !frames_.empty() && frame.text.starts_with("[unknown]")) return true;
  const Symbol& symbol = symbols_.Get(frame.text, [&] { return ReadSymbol(frame.text, line); });
  Entry& entry = frames_.emplace_back();
  entry.address = frame.address;
  entry.symbol = symbol;
  return symbol.has_file;
}

void ScriptStack::AddGap() {
  const FrameId gap = MissingFrames(builder_);
  if (frames_.empty() || frames_.back().symbol.frame != gap) frames_.push_back({.symbol = {gap}});
}

void ScriptStack::SetSource(const SourceLine& source) {
  Entry& entry = frames_.back();
  entry.line = source.number <= UINT32_MAX ? static_cast<uint32_t>(source.number.value_or(0)) : 0;
  entry.symbol.is_inlined = entry.symbol.is_inlined || source.is_inlined;
}

ScriptStack::Symbol ScriptStack::ReadSymbol(std::string_view text, const TextLine& line) {
  Trace& trace = builder_.trace();
  const ScriptSymbol parsed = ParseScriptSymbol(text);
  Symbol symbol = {.has_file = !parsed.file.empty(), .is_inlined = parsed.file == "inlined"};
  MappingId mapping;
  if (symbol.has_file && !symbol.is_inlined && parsed.file != "[unknown]")
    mapping = builder_.stacks().InternMapping(InternLoosely(parsed.file, line.place(), trace));
  if (parsed.name.empty()) {
    symbol.frame = UnnamedFrame(mapping, line.place(), builder_);
  } else {
    const std::string name = IsGeneratedCode(parsed.file) ? std::string(parsed.name) : FunctionName(parsed.name);
    symbol.frame =
        builder_.stacks().InternFrame({.name = InternLoosely(name, line.place(), trace), .mapping = mapping});
  }
  return symbol;
}

// perf also calls a function inlined if its symbol has another name, as an alias or a clone does. One that really is
// has the address of the frame that it is a part of, whose file it shares.
FrameId ScriptStack::InternAfter(const Entry& entry, const Entry* caller, CallsiteId callers) {
  const Trace& trace = builder_.trace();
  Frame frame = trace.frames[entry.symbol.frame.index];
  if (entry.line != 0) frame.line = entry.line;
  frame.is_inlined = entry.symbol.is_inlined && caller != nullptr && caller->address == entry.address &&
                     caller->symbol.frame != entry.symbol.frame;
  if (frame.is_inlined) frame.mapping = trace.frames[trace.callsites[callers.index].frame.index].mapping;
  return builder_.stacks().InternFrame(frame);
}

CallsiteId ScriptStack::Finish() {
  CallsiteId callsite;
  const Entry* caller = nullptr;
  for (auto entry = frames_.rbegin(); entry != frames_.rend(); caller = &*entry++) {
    const bool is_plain = !entry->symbol.is_inlined && entry->line == 0;
    callsite = builder_.stacks().InternCallsite(callsite,
                                                is_plain ? entry->symbol.frame : InternAfter(*entry, caller, callsite));
  }
  frames_.clear();
  return callsite;
}

}  // namespace assay::profiles
