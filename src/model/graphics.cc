#include "model/graphics.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace assay {

std::vector<StateField> FieldsOf(const Graphics& graphics, const Dictionary& dictionary, StateId state) {
  std::vector<StateField> fields;
  std::vector<std::pair<std::string, StateId>> waiting = {{"", state}};
  while (!waiting.empty()) {
    const auto [prefix, last] = std::move(waiting.back());
    waiting.pop_back();
    absl::flat_hash_set<StringId> seen;
    for (StateId id = last; id; id = graphics.states[id.index].previous) {
      const StateChange& change = graphics.states[id.index];
      if (!seen.insert(change.key).second) continue;
      const std::string key = prefix + std::string(dictionary[change.key]);
      if (change.child) waiting.emplace_back(key + ".", change.child);
      if (change.text) fields.push_back({key, change.text});
    }
  }
  std::ranges::sort(fields, [](const auto& a, const auto& b) { return strverscmp(a.key.c_str(), b.key.c_str()) < 0; });
  return fields;
}

StringId FindField(const Graphics& graphics, const Dictionary& dictionary, StateId state, std::string_view key) {
  for (; state; state = graphics.states[state.index].previous) {
    const StateChange& change = graphics.states[state.index];
    if (dictionary[change.key] == key) return change.text;
  }
  return {};
}

}  // namespace assay
