#include "assay/report.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <deque>
#include <utility>

#include "assay/error.h"
#include "base/memory.h"

namespace assay {

class Table::Cells {
 public:
  size_t size() const { return kinds_.size(); }

  void Add(const Value& value) {
    std::visit([this](auto typed) { AddTyped(typed); }, value);
  }

  Value At(size_t cell) const {
    const uint64_t payload = payloads_[cell];
    switch (kinds_[cell]) {
      case Kind::kNull: return {};
      case Kind::kBool: return payload != 0;
      case Kind::kInteger: return Int128{static_cast<int64_t>(payload)};
      case Kind::kWideInteger: return wide_integers_[payload];
      case Kind::kReal: return std::bit_cast<double>(payload);
      case Kind::kText: return texts_[payload];
    }
    return {};
  }

 private:
  enum class Kind : uint8_t { kNull, kBool, kInteger, kWideInteger, kReal, kText };

  void Push(Kind kind, uint64_t payload) {
    kinds_.push_back(kind);
    payloads_.push_back(payload);
  }

  void AddTyped(std::monostate /*unknown*/) { Push(Kind::kNull, 0); }
  void AddTyped(bool value) { Push(Kind::kBool, value ? 1 : 0); }
  void AddTyped(double value) { Push(Kind::kReal, std::bit_cast<uint64_t>(value)); }

  void AddTyped(Int128 value) {
    if (value == static_cast<int64_t>(value)) return Push(Kind::kInteger, static_cast<uint64_t>(value));
    Push(Kind::kWideInteger, wide_integers_.size());
    wide_integers_.push_back(value);
  }

  void AddTyped(std::string_view text) {
    auto known = text_index_.find(text);
    if (known == text_index_.end()) {
      texts_.push_back(arena_.Copy(text));
      known = text_index_.emplace(texts_.back(), texts_.size() - 1).first;
    }
    Push(Kind::kText, known->second);
  }

  std::deque<Kind> kinds_;
  std::deque<uint64_t> payloads_;
  std::vector<Int128> wide_integers_;
  std::vector<std::string_view> texts_;
  absl::flat_hash_map<std::string_view, size_t> text_index_;
  Arena arena_;
};

Table::Table(std::string key, std::vector<Field> fields)
    : key(std::move(key)), fields_(std::move(fields)), cells_(std::make_unique<Cells>()) {}
Table::Table(Table&&) noexcept = default;
Table& Table::operator=(Table&&) noexcept = default;
Table::~Table() = default;

void Table::AddRow(std::span<const Value> row) {
  assert(row.size() == fields_.size());
  for (const Value& value : row) cells_->Add(value);
}

void Table::AddCell(std::string key, const Value& value) {
  assert(cells_->size() == fields_.size());
  fields_.push_back({.key = std::move(key)});
  cells_->Add(value);
}

size_t Table::size() const { return fields_.empty() ? 0 : cells_->size() / fields_.size(); }

std::optional<size_t> Table::Find(std::string_view key) const {
  const auto field = std::find_if(fields_.begin(), fields_.end(), [&](const Field& each) { return each.key == key; });
  return field == fields_.end() ? std::nullopt : std::optional<size_t>(field - fields_.begin());
}

Value Table::At(size_t row, size_t column) const {
  if (row >= size() || column >= fields_.size()) throw Error(fmt::format("'{}' has no cell {}, {}", key, row, column));
  return cells_->At(row * fields_.size() + column);
}

Value Table::At(size_t row, std::string_view key) const {
  const std::optional<size_t> column = Find(key);
  if (!column) throw Error(fmt::format("'{}' has no field '{}'", this->key, key));
  return At(row, *column);
}

const Table& Report::table(std::string_view key) const {
  if (key == facts.key) return facts;
  const auto found = std::find_if(tables.begin(), tables.end(), [&](const Table& each) { return each.key == key; });
  if (found == tables.end()) throw Error(fmt::format("the report has no table '{}'", key));
  return *found;
}

std::string_view VerdictName(Verdict verdict) {
  constexpr auto kNames = std::to_array<std::string_view>({"pass", "fail", "unmeasurable", "same", "divergent"});
  return kNames.at(static_cast<size_t>(verdict));
}

}  // namespace assay
