#include "session/budget_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "assay/error.h"
#include "base/input.h"
#include "base/text.h"
#include "session/toml.h"

namespace assay {
namespace {

constexpr size_t kLargestBudgetFile = size_t{4} << 20;
// The parser recurses on each part of a dotted key.
constexpr size_t kLongestBudgetLine = 16'384;

using Words = std::vector<std::string_view>;

struct SubjectKeys {
  std::string_view key;
  Words settings;
  Words time_limits;
  Words number_limits;
};

// In the order of Budget::Subject.
const std::array<SubjectKeys, 4>& AllSubjects() {
  static const std::array<SubjectKeys, 4> kSubjects = {{
      {"name",
       {"label", "process", "thread", "from", "until"},
       {"p50", "p99", "mean", "max", "total", "self"},
       {"count", "min_count"}},
      {"frames",
       {"label", "process", "thread", "from", "until", "hitch"},
       {"p50", "p99", "mean", "max", "low_1_percent", "low_0_1_percent"},
       {"count", "min_count", "min_fps", "hitches"}},
      {"task",
       {"label", "process", "from", "until"},
       {"p50", "p99", "mean", "max", "inversion_max"},
       {"count", "min_count", "inversions"}},
      {"sql", {"label"}, {}, {"min", "max"}},
  }};
  return kSubjects;
}

bool IsAmong(const Words& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

struct Entry {
  std::string key;  // In lower case.
  const toml::node* value;
};

// In the order of the file.
std::vector<Entry> EntriesOf(const toml::table& table) {
  std::vector<Entry> entries;
  for (const auto& [key, value] : table) entries.push_back({absl::AsciiStrToLower(std::string(key.str())), &value});
  std::ranges::sort(entries,
                    [](const Entry& a, const Entry& b) { return a.value->source().begin < b.value->source().begin; });
  return entries;
}

class BudgetReader {
 public:
  explicit BudgetReader(const std::string& name) : name_(name) {}

  std::vector<Budget> Read(const toml::table& document) const {
    std::vector<Budget> budgets;
    for (const auto& [key, value] : EntriesOf(document)) {
      if (key != "budget")
        Refuse(*value, fmt::format("unknown key {}; each budget starts with [[budget]]", Excerpt(key)));
      if (const toml::array* const array = value->as_array()) {
        for (const toml::node& each : *array) budgets.push_back(ReadOne(each));
      } else {
        budgets.push_back(ReadOne(*value));
      }
    }
    std::ranges::stable_sort(budgets, {}, &Budget::line);
    return budgets;
  }

  [[noreturn]] void Refuse(size_t line, std::string_view reason) const {
    throw Error(fmt::format("{}, line {}: {}", name_, line, Printable(reason)));
  }

 private:
  [[noreturn]] void Refuse(const toml::node& node, std::string_view reason) const {
    Refuse(node.source().begin.line, reason);
  }

  Budget ReadOne(const toml::node& node) const {
    const toml::table* const table = node.as_table();
    if (table == nullptr) Refuse(node, "each budget starts with [[budget]]");
    const std::vector<Entry> entries = EntriesOf(*table);
    Budget budget = {.line = node.source().begin.line};
    const SubjectKeys& keys = ReadSubject(node, entries, budget);
    for (const Entry& entry : entries) {
      if (entry.key == keys.key) continue;
      if (IsAmong(keys.settings, entry.key)) {
        ReadSetting(entry, budget);
      } else if (IsAmong(keys.time_limits, entry.key) ||
                 (keys.key == "sql" && IsAmong(keys.number_limits, entry.key) && entry.value->is_string())) {
        budget.limits.push_back({entry.key, Time(entry), true});
      } else if (IsAmong(keys.number_limits, entry.key)) {
        budget.limits.push_back({entry.key, Number(entry, keys.key == "sql")});
      } else {
        Refuse(*entry.value, fmt::format("unknown key {}; a budget with {} takes {}, {}", Excerpt(entry.key), keys.key,
                                         ListLimits(keys), fmt::join(keys.settings, ", ")));
      }
    }
    if (budget.limits.empty()) Refuse(node, "the budget has no limit; give any of " + ListLimits(keys));
    return budget;
  }

  static std::string ListLimits(const SubjectKeys& keys) {
    Words limits = keys.time_limits;
    limits.insert(limits.end(), keys.number_limits.begin(), keys.number_limits.end());
    return fmt::to_string(fmt::join(limits, ", "));
  }

  const SubjectKeys& ReadSubject(const toml::node& node, const std::vector<Entry>& entries, Budget& budget) const {
    const auto& subjects = AllSubjects();
    const Entry* subject = nullptr;
    for (const Entry& entry : entries) {
      const auto* const found = std::ranges::find(subjects, entry.key, &SubjectKeys::key);
      if (found == subjects.end()) continue;
      if (subject != nullptr)
        Refuse(*entry.value, fmt::format("a budget has {} or {}, not both", subject->key, entry.key));
      subject = &entry;
      budget.subject = static_cast<Budget::Subject>(found - subjects.begin());
    }
    if (subject == nullptr) RefuseWithoutSubject(node, entries);
    if (budget.subject == Budget::Subject::kQuery) {
      budget.sql = Text(*subject->value, "sql");
      budget.label = absl::StrJoin(absl::StrSplit(budget.sql, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()), " ");
    } else if (budget.subject == Budget::Subject::kFrames && subject->value->value_exact<bool>() == true) {
      budget.label = "frames";
    } else {
      const std::vector<std::string> patterns = Patterns(*subject);
      (budget.subject == Budget::Subject::kTasks ? budget.filter.threads : budget.filter.names) = patterns;
      const std::string prefix = budget.subject == Budget::Subject::kSlices ? "" : subject->key + " ";
      budget.label = fmt::format("{}{}", prefix, fmt::join(patterns, ", "));
    }
    return subjects.at(static_cast<size_t>(budget.subject));
  }

  // It may be the subject that is misspelt.
  [[noreturn]] void RefuseWithoutSubject(const toml::node& node, const std::vector<Entry>& entries) const {
    constexpr std::string_view kHint = "a budget needs one of name, frames, task and sql";
    for (const auto& [key, value] : entries) {
      const auto takes = [&key = key](const SubjectKeys& keys) {
        return IsAmong(keys.settings, key) || IsAmong(keys.time_limits, key) || IsAmong(keys.number_limits, key);
      };
      if (std::ranges::none_of(AllSubjects(), takes))
        Refuse(*value, fmt::format("unknown key {}; {}", Excerpt(key), kHint));
    }
    Refuse(node, kHint);
  }

  void ReadSetting(const Entry& entry, Budget& budget) const {
    const auto moment = [&] {
      const std::optional<int64_t> timestamp = entry.value->value_exact<int64_t>();
      return timestamp ? Moment{*timestamp} : Moment{Time(entry), true};
    };
    if (entry.key == "label") budget.label = Text(*entry.value, entry.key);
    if (entry.key == "process") budget.filter.processes = Patterns(entry);
    if (entry.key == "thread") budget.filter.threads = Patterns(entry);
    if (entry.key == "from") budget.filter.from = moment();
    if (entry.key == "until") budget.filter.until = moment();
    if (entry.key == "hitch") budget.hitch_ns = Time(entry);
  }

  std::string Text(const toml::node& node, std::string_view key) const {
    if (const std::optional<int64_t> id = node.value_exact<int64_t>()) return std::to_string(*id);
    std::string text = node.value_or(std::string());
    if (text.empty()) Refuse(node, fmt::format("{} takes text in quotes", key));
    return text;
  }

  std::vector<std::string> Patterns(const Entry& entry) const {
    const toml::array* const array = entry.value->as_array();
    if (array == nullptr || array->empty()) return {Text(*entry.value, entry.key)};
    std::vector<std::string> patterns;
    for (const toml::node& each : *array) patterns.push_back(Text(each, entry.key));
    return patterns;
  }

  int64_t Time(const Entry& entry) const {
    if (entry.value->value_exact<int64_t>() == 0) return 0;
    Moment time;
    try {
      time = Moment::Parse(absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry.value->value_or(std::string()))));
    } catch (const Error&) {
      time.ns = -1;  // Its message is about offsets.
    }
    if (!time.from_trace_start || time.ns < 0)
      Refuse(*entry.value, fmt::format("{} takes a time in quotes, in ns, us, ms or s, such as \"16.6ms\"", entry.key));
    return time.ns;
  }

  Value Number(const Entry& entry, bool may_be_negative) const {
    const std::optional<int64_t> integer = entry.value->value_exact<int64_t>();
    const double real = integer ? static_cast<double>(*integer) : entry.value->value_exact<double>().value_or(NAN);
    if (!std::isfinite(real) || (real < 0 && !may_be_negative))
      Refuse(*entry.value,
             fmt::format("{} takes a number{}", entry.key, may_be_negative ? "" : " from 0, without quotes"));
    return integer ? Value(*integer) : Value(real);
  }

  const std::string& name_;
};

std::string TomlString(const std::string& text) {
  std::ostringstream quoted;
  const toml::value<std::string> value(text);
  quoted << toml::toml_formatter(value, toml::format_flags::none);
  return quoted.str();
}

std::string TomlTime(Int128 ns) {
  for (const auto& [unit, size] : {std::pair("s", 1e9), std::pair("ms", 1e6), std::pair("us", 1e3)}) {
    if (static_cast<double>(ns) >= size) return fmt::format("\"{}{}\"", static_cast<double>(ns) / size, unit);
  }
  return fmt::format("\"{}ns\"", ns);
}

}  // namespace

std::vector<Budget> ParseBudgets(std::string_view toml, const std::string& name) {
  const BudgetReader reader(name);
  for (size_t number = 1; const auto line : absl::StrSplit(absl::string_view(toml.data(), toml.size()), '\n')) {
    if (line.size() > kLongestBudgetLine)
      reader.Refuse(number, fmt::format("a line may have up to {} bytes", kLongestBudgetLine));
    ++number;
  }
  try {
    return reader.Read(toml::parse(toml));
  } catch (const toml::parse_error& error) {
    reader.Refuse(error.source().begin.line, error.description());
  }
}

std::string ReadBudgetText(const std::string& path) { return ReadText(path, kLargestBudgetFile, "budgets"); }

std::vector<Budget> ReadBudgets(const std::string& path) { return ParseBudgets(ReadBudgetText(path), path); }

std::string FormatBudgets(std::span<const Budget> budgets) {
  std::string text = budgets.empty() ? "" : "# Each limit is a quarter above what one trace measured.\n";
  for (const Budget& budget : budgets) {
    const auto& patterns = budget.subject == Budget::Subject::kTasks ? budget.filter.threads : budget.filter.names;
    text += fmt::format("\n[[budget]]\n{} = {}\n", AllSubjects().at(static_cast<size_t>(budget.subject)).key,
                        patterns.empty() ? "true" : TomlString(patterns.front()));
    for (const auto& [key, bound, is_time] : budget.limits) {
      const Int128 number = std::get<Int128>(bound);
      text += fmt::format("{} = {}\n", key, is_time ? TomlTime(number) : fmt::to_string(number));
    }
  }
  return text;
}

}  // namespace assay
