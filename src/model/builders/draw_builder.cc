#include "model/builders/draw_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "assay/error.h"
#include "base/text.h"

namespace assay {
namespace {

// Past this, deeper groups are left out of a path, so that groups that are never closed cannot take quadratic memory.
constexpr size_t kLongestMarkerPath = 1024;

absl::string_view AsKey(std::string_view key) { return {key.data(), key.size()}; }

}  // namespace

StringId DrawBuilder::Intern(std::string_view text) {
  return IsValidUtf8(text) ? trace_.dictionary.Intern(text) : trace_.dictionary.Intern(RepairUtf8(text));
}

ContextId DrawBuilder::AddContext(std::string_view api) {
  trace_.graphics.contexts.push_back({process_, Intern(api)});
  return ContextId::At(trace_.graphics.contexts.size() - 1);
}

void DrawBuilder::Add(Draw draw) {
  if (trace_.graphics.draws.size() == kMostRows) throw Error(fmt::format("the limit is {} draws", kMostRows));
  draw.frame = frame_.number;
  draw.follows_loss |= follows_loss_;
  ++frame_.draws;
  trace_.graphics.draws.push_back(draw);
}

void DrawBuilder::EndFrame(ThreadId thread, int64_t ts, int64_t last_call, int64_t calls) {
  frame_.end = ts;
  frame_.process = process_;
  frame_.thread = thread;
  frame_.last_call = last_call;
  if (calls != kUnknownTime) frame_.calls = calls - std::exchange(earlier_calls_, calls);
  trace_.graphics.frames.push_back(frame_);
  frame_ = {.start = ts, .number = frame_.number + 1};
}

void DrawBuilder::AddGap(Level level, std::string_view what, bool is_total) {
  const StringId text = Intern(what);
  std::vector<StateGap>& gaps = trace_.graphics.gaps;
  if (std::ranges::none_of(gaps, [&](const StateGap& gap) { return gap.level == level && gap.what == text; }))
    gaps.push_back({level, is_total, text});
}

StateTable::Entry& StateTable::EntryFor(std::string_view key) {
  const auto [found, is_new] = index_.try_emplace(AsKey(key), entries_.size());
  if (is_new) entries_.push_back({.key = std::string(key), .key_digest = Digest::Of(key)});
  return entries_[found->second];
}

void StateTable::Touch(Entry& entry) {
  if (!std::exchange(entry.is_dirty, true)) dirty_.push_back(static_cast<uint32_t>(&entry - entries_.data()));
}

void StateTable::Set(std::string_view key, std::string_view text) {
  Entry& entry = EntryFor(key);
  if (entry.has_text && entry.text == text) return;
  entry.text = text;
  entry.has_text = true;
  entry.child = {};
  Touch(entry);
}

void StateTable::Set(std::string_view key, StateId child) {
  if (!child && !index_.contains(AsKey(key))) return;
  Entry& entry = EntryFor(key);
  if (!entry.has_text && entry.child == child) return;
  entry.has_text = false;
  entry.child = child;
  Touch(entry);
}

void StateTable::Erase(std::string_view key) { Set(key, StateId{}); }

void StateTable::Clear() {
  for (Entry& entry : entries_) {
    if (!entry.has_text && !entry.child) continue;
    entry.has_text = false;
    entry.child = {};
    Touch(entry);
  }
}

std::optional<std::string_view> StateTable::Text(std::string_view key) const {
  const auto found = index_.find(AsKey(key));
  if (found == index_.end() || !entries_[found->second].has_text) return std::nullopt;
  return entries_[found->second].text;
}

void StateTable::Append(Entry& entry, Digest before, DrawBuilder& builder) {
  Graphics& graphics = builder.trace_.graphics;
  if (graphics.states.size() == kMostRows) throw Error(fmt::format("the limit is {} changes of state", kMostRows));
  if (!entry.key_id) entry.key_id = builder.Intern(entry.key);
  Digest digest = graphics.DigestOf(committed_.id);
  (digest -= before) += entry.digest;
  graphics.states.push_back(
      {committed_.id, entry.key_id, entry.has_text ? builder.Intern(entry.text) : StringId{}, entry.child, digest});
  committed_ = {StateId::At(graphics.states.size() - 1), committed_.changes + 1};
}

StateId StateTable::Commit(DrawBuilder& builder) {
  if (dirty_.empty()) return committed_.id;
  static thread_local std::vector<std::pair<Entry*, Digest>> changed;
  changed.clear();
  for (const uint32_t index : dirty_) {
    Entry& entry = entries_[index];
    entry.is_dirty = false;
    const Digest before = std::exchange(entry.digest, {});
    if (entry.has_text) entry.digest = Digest::Of({entry.key_digest, Digest::Of(entry.text)});
    if (entry.child)
      entry.digest = Digest::Of({Digest::Of(entry.key, 1), builder.trace_.graphics.DigestOf(entry.child)});
    if (entry.digest == before) continue;
    (digest_ -= before) += entry.digest;
    changed.emplace_back(&entry, before);
  }
  dirty_.clear();
  if (digest_ == Digest{}) return (committed_ = {}).id;
  const auto [known, is_new] = builder.known_states_.try_emplace(digest_);
  if (!is_new) return (committed_ = known->second).id;

  // Starting afresh now and then keeps the time to read a state in proportion to its size.
  constexpr size_t kChangesPerField = 8;
  if (committed_.changes + changed.size() <= kChangesPerField * entries_.size()) {
    for (const auto& [entry, before] : changed) Append(*entry, before, builder);
  } else {
    committed_ = {};
    for (Entry& entry : entries_) {
      if (entry.digest != Digest{}) Append(entry, {}, builder);
    }
  }
  return (known->second = committed_).id;
}

void MarkerPath::Push(std::string_view name) {
  lengths_.push_back(path_.size());
  if (path_.size() >= kLongestMarkerPath) return;
  if (lengths_.size() > 1) path_ += '/';
  path_ += name;
  interned_ = {};
}

void MarkerPath::Pop() {
  if (lengths_.empty()) return;
  if (lengths_.back() != path_.size()) interned_ = {};
  path_.resize(lengths_.back());
  lengths_.pop_back();
}

StringId MarkerPath::Get(DrawBuilder& builder) {
  if (!interned_ && !lengths_.empty()) interned_ = builder.Intern(path_);
  return lengths_.empty() ? StringId{} : interned_;
}

}  // namespace assay
