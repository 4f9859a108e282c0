#pragma once

#include <absl/container/flat_hash_map.h>
#include <xxhash.h>

#include <functional>
#include <string_view>

#include "base/memory.h"

namespace assay::profiles {

// A profile repeats a few thousand texts millions of times, so each is parsed once. They also come in much the same
// order each time, so the text that followed last time is tried before anything is hashed.
template <class T>
class TextCache {
 public:
  template <class Parser>
  const T& Get(std::string_view text, const Parser& parse) {
    Entry*& guess = last_ != nullptr ? last_->next : first_;
    if (guess == nullptr || guess->text != text) guess = Find(text, parse);
    last_ = guess;
    return last_->value;
  }

 private:
  struct Entry {
    std::string_view text;
    Entry* next;
    T value;
  };

  struct Hash {
    size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
  };

  template <class Parser>
  Entry* Find(std::string_view text, const Parser& parse) {
    if (const auto known = entries_.find(text); known != entries_.end()) return known->second;
    Entry& entry = storage_.Allocate<Entry>(1)[0];
    entry = {storage_.Copy(text), nullptr, parse()};
    return entries_[entry.text] = &entry;
  }

  Arena storage_;
  absl::flat_hash_map<std::string_view, Entry*, Hash, std::equal_to<>> entries_;
  Entry* first_ = nullptr;
  Entry* last_ = nullptr;
};

}  // namespace assay::profiles
