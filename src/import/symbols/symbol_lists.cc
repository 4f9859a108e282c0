#include "import/symbols/symbol_lists.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/run_sort.h"
#include "base/units.h"
#include "base/words.h"

namespace assay::symbols {
namespace {

// Takes the first word off a trimmed line.
std::optional<uint64_t> TakeHex(std::string_view& line) {
  uint64_t value = 0;
  const bool has_prefix = line.starts_with("0x") || line.starts_with("0X");
  const auto [end, error] = std::from_chars(line.begin() + (has_prefix ? 2 : 0), line.end(), value, 16);
  const bool is_whole = error == std::errc() && end != line.end() && IsBlank(*end);
  line = TrimStart({end, line.end()});
  return is_whole ? std::optional(value) : std::nullopt;
}

// `parse` is given each line that is not blank, and its number, and says whether it could be read.
template <class Parser>
BadLines ParseLines(std::string_view text, const Parser& parse) {
  BadLines bad;
  const char separator = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  for (uint64_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find(separator), text.size());
    // A runtime may have made room in its map with zeros.
    const std::string_view line = Trim(text.substr(0, text.substr(0, end).find_last_not_of('\0') + 1));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (!line.empty() && !parse(line, number) && bad.count++ == 0) bad.first = number;
  }
  return bad;
}

}  // namespace

std::string BadLines::Describe(std::string_view form) const {
  return fmt::format("{} unlike '{}', from line {}", Counted(count, "line"), form, first);
}

Symbol Kallsyms::Part::Find(uint64_t address) const {
  constexpr uint64_t kLastSymbolSize = 4096;
  const auto next = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
  if (next == entries_.begin()) return {0, entries_.empty() ? UINT64_MAX : next->address, {}};
  const uint64_t start = next[-1].address;
  if (next == entries_.end() && address - start >= kLastSymbolSize) return {start + kLastSymbolSize, UINT64_MAX, {}};
  // Of the aliases at one address, perf shows the last.
  auto alias = next - 1;
  while (alias->name_size == 0 && alias != entries_.begin() && alias[-1].address == start) --alias;
  return {start, next == entries_.end() ? start + kLastSymbolSize : next->address,
          std::string_view(names_).substr(alias->name_offset, alias->name_size)};
}

uint64_t Kallsyms::Part::FirstCode() const {
  const auto first = std::ranges::find_if(entries_, [](const Entry& entry) { return entry.name_size > 0; });
  return first == entries_.end() ? UINT64_MAX : first->address;
}

Kallsyms::Kallsyms(std::string_view text) {
  constexpr size_t kShortLine = 32;
  core_.entries_.reserve(text.size() / kShortLine);
  core_.names_.reserve(text.size());
  bad_lines_ = ParseLines(text, [&](std::string_view line, uint64_t /*number*/) {
    const std::optional<uint64_t> address = TakeHex(line);
    const std::string_view type = TakeWord(line);
    const std::string_view name = TakeWord(line);
    line = TrimStart(line);
    if (!address || type.size() != 1 || name.empty() || !(line.empty() || line.starts_with('['))) return false;
    // Half of the lines may be for the padding before each function, which never runs.
    if (*address == 0 || name.starts_with('$') || name.starts_with("__pfx_")) return true;
    if (name == "_text" || name == "_stext") anchors_[std::string(name)] = *address;

    const char kind = absl::ascii_tolower(type[0]);
    const bool is_code = (kind == 't' || kind == 'w') && name != "_etext" && name != "_einittext";
    Part& part = line.starts_with('[') ? modules_[std::string(line.substr(1, line.find(']') - 1))] : core_;
    part.entries_.push_back(
        {*address, static_cast<uint32_t>(part.names_.size()), static_cast<uint32_t>(is_code ? name.size() : 0)});
    if (is_code) part.names_ += name;
    return true;
  });
  const auto sort = [](Part& part) {
    RunSort<Part::Entry>(part.entries_,
                         [](const Part::Entry& a, const Part::Entry& b) { return a.address < b.address; });
  };
  sort(core_);
  for (auto& [name, module] : modules_) sort(module);
}

std::optional<uint64_t> Kallsyms::Anchor(std::string_view name) const {
  const auto found = anchors_.find(name);
  return found == anchors_.end() ? std::nullopt : std::optional(found->second);
}

const Kallsyms::Part* Kallsyms::FindModule(std::string_view name) const {
  const auto found = modules_.find(name);
  return found == modules_.end() ? nullptr : &found->second;
}

PerfMap::PerfMap(std::string_view text) {
  std::vector<Symbol> list;
  bad_lines = ParseLines(text, [&](std::string_view line, uint64_t number) {
    const std::optional<uint64_t> start = TakeHex(line);
    const std::optional<uint64_t> size = TakeHex(line);
    if (!start || !size || line.empty()) return false;
    list.push_back({*start, *start + *size, line, number});
    return true;
  });
  RunSort<Symbol>(list, [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
  const auto conflict = [](const Symbol& a, const Symbol& b) { return b.start < a.end && a.name != b.name; };
  reuses_addresses = std::ranges::adjacent_find(list, conflict) != list.end();
  symbols = SymbolTable(std::move(list));
}

}  // namespace assay::symbols
