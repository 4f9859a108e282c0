#include "import/symbols/symbol_lists.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/run_sort.h"
#include "base/units.h"

namespace assay::symbols {
namespace {

std::string_view Trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

// Takes the first word off a trimmed line.
std::string_view TakeWord(std::string_view& line) {
  const auto* const end = std::find_if(line.begin(), line.end(), [](char c) { return c == ' ' || c == '\t'; });
  const std::string_view word(line.begin(), end);
  line = Trim(line.substr(word.size()));
  return word;
}

std::optional<uint64_t> TakeHex(std::string_view& line) {
  std::string_view word = TakeWord(line);
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, 16);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

// `parse` is given each line that is not blank, and its number, and says whether it could be read.
template <class Parser>
BadLines ParseLines(std::string_view text, const Parser& parse) {
  BadLines bad;
  for (uint64_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = Trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (!line.empty() && !parse(line, number) && bad.count++ == 0) bad.first = number;
  }
  return bad;
}

// Symbols of data have no name here, and only end the code before them.
SymbolTable RunEachToTheNext(std::vector<Symbol> symbols) {
  constexpr uint64_t kLastSymbolSize = 4096;
  RunSort<Symbol>(symbols, [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
  for (size_t index = symbols.size(); index-- > 0;) {
    const Symbol* const next = index + 1 < symbols.size() ? &symbols[index + 1] : nullptr;
    Symbol& symbol = symbols[index];
    symbol.end = next == nullptr              ? symbol.start + kLastSymbolSize
                 : next->start > symbol.start ? next->start
                                              : next->end;
  }
  std::erase_if(symbols, [](const Symbol& symbol) { return symbol.name.empty(); });
  return SymbolTable(std::move(symbols));
}

}  // namespace

std::string BadLines::Describe(std::string_view form) const {
  return fmt::format("{} unlike '{}', from line {}", Counted(count, "line"), form, first);
}

Kallsyms::Kallsyms(std::string_view text) {
  constexpr size_t kTypicalLine = 36;
  std::vector<Symbol> core;
  core.reserve(text.size() / kTypicalLine);
  std::map<std::string_view, std::vector<Symbol>> modules;
  bad_lines_ = ParseLines(text, [&](std::string_view line, uint64_t number) {
    const std::optional<uint64_t> address = TakeHex(line);
    const std::string_view type = TakeWord(line);
    const std::string_view name = TakeWord(line);
    if (!address || type.size() != 1 || name.empty()) return false;
    if (*address == 0 || name.starts_with('$')) return true;
    if (name == "_text" || name == "_stext") anchors_[name] = *address;

    const char kind = absl::ascii_tolower(type[0]);
    const bool is_code = (kind == 't' || kind == 'w') && name != "_etext" && name != "_einittext";
    // Of the aliases at one address, perf shows the last.
    const Symbol symbol = {*address, 0, is_code ? name : "", number};
    (line.size() > 2 && line.starts_with('[') ? modules[line.substr(1, line.find(']') - 1)] : core).push_back(symbol);
    return true;
  });
  core_ = RunEachToTheNext(std::move(core));
  for (auto& [name, symbols] : modules) {
    uint64_t first = UINT64_MAX;
    for (const Symbol& symbol : symbols) first = symbol.name.empty() ? first : std::min(first, symbol.start);
    modules_.emplace(name, Module{first, RunEachToTheNext(std::move(symbols))});
  }
}

std::optional<uint64_t> Kallsyms::Anchor(std::string_view name) const {
  const auto found = anchors_.find(name);
  return found == anchors_.end() ? std::nullopt : std::optional(found->second);
}

const Kallsyms::Module* Kallsyms::FindModule(std::string_view name) const {
  const auto found = modules_.find(name);
  return found == modules_.end() ? nullptr : &found->second;
}

SymbolTable ParsePerfMap(std::string_view text, BadLines& bad_lines) {
  std::vector<Symbol> symbols;
  bad_lines = ParseLines(text, [&](std::string_view line, uint64_t number) {
    const std::optional<uint64_t> start = TakeHex(line);
    const std::optional<uint64_t> size = TakeHex(line);
    if (!start || !size || line.empty()) return false;
    symbols.push_back({*start, *start + *size, line, number});
    return true;
  });
  return SymbolTable(std::move(symbols));
}

}  // namespace assay::symbols
