#include "import/apitrace/gl_settings.h"

#include <fmt/core.h>

#include <bit>
#include <vector>

namespace assay::apitrace::gl {
namespace {

// More than GL has. It bounds the time that saving them takes.
constexpr size_t kMostSettings = 1024;

absl::string_view MapKey(std::string_view key) { return {key.data(), key.size()}; }

}  // namespace

bool IsInitial(std::string_view text, std::string_view initial) {
  for (size_t bar = 0; (bar = initial.find('|')) != std::string_view::npos; initial.remove_prefix(bar + 1)) {
    if (text == initial.substr(0, bar)) return true;
  }
  return text == initial;
}

void SetUnlessInitial(StateTable& table, std::string_view key, std::string_view text, std::string_view initial) {
  IsInitial(text, initial) ? table.Erase(key) : table.Set(key, text);
}

void Settings::Erase(std::string_view key) {
  if (values_.erase(MapKey(key)) > 0) table_.Erase(key);
}

void Settings::Put(std::string_view key, std::string_view text, uint32_t groups) {
  if (values_.size() >= kMostSettings && !values_.contains(MapKey(key))) {
    has_overflowed_ = true;
    return;
  }
  Setting& setting = values_[MapKey(key)];
  if (setting.text == text) return;
  setting.text = text;
  setting.groups = groups;
  if ((groups & kUnseen) == 0) table_.Set(key, text);
}

void Settings::Set(std::string_view key, std::string_view text, std::string_view initial, uint32_t groups) {
  if (const auto found = indices_set_.empty() ? indices_set_.end() : indices_set_.find(MapKey(key));
      found != indices_set_.end()) {
    // They stay marked, since glPopAttrib may bring them back.
    for (uint32_t rest = found->second; rest != 0; rest &= rest - 1)
      Erase(fmt::format("{}[{}]", key, std::countr_zero(rest)));
  }
  IsInitial(text, initial) ? Erase(key) : Put(key, text, groups);
}

void Settings::SetAt(uint64_t index, std::string_view key, std::string_view text, std::string_view initial,
                     uint32_t groups) {
  if (index >= kMostIndices) return;
  indices_set_[MapKey(key)] |= 1U << index;
  const std::string own_key = fmt::format("{}[{}]", key, index);
  IsInitial(text, Get(key).empty() ? initial : Get(key)) ? Erase(own_key) : Put(own_key, text, groups);
}

std::string_view Settings::Get(std::string_view key) const {
  const auto found = values_.find(MapKey(key));
  return found == values_.end() ? std::string_view() : found->second.text;
}

void Settings::Restore(const Values& saved, uint32_t groups) {
  groups &= ~kUnseen;
  std::vector<std::string> set_since;
  for (const auto& [key, setting] : values_) {
    if ((setting.groups & groups) != 0 && !saved.contains(key)) set_since.push_back(key);
  }
  // The map's order changes from run to run, and must not reach the model.
  std::ranges::sort(set_since);
  for (const std::string& key : set_since) Erase(key);
  std::vector<const Values::value_type*> restored;
  for (const auto& entry : saved) {
    if ((entry.second.groups & groups) != 0 && Get(entry.first) != entry.second.text) restored.push_back(&entry);
  }
  std::ranges::sort(restored, [](const auto* a, const auto* b) { return a->first < b->first; });
  for (const auto* entry : restored) Put(entry->first, entry->second.text, entry->second.groups);
}

}  // namespace assay::apitrace::gl
