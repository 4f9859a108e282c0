#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/error.h"
#include "assay/options.h"
#include "base/decimal.h"
#include "base/text.h"

// The kinds of option that several commands have. Each writes to its target as the command line is parsed.
namespace assay::cli {

// A word from a list, in any case.
template <class Target, class Enum = decltype(std::optional(std::declval<Target>()))::value_type>
CLI::Option* AddChoice(CLI::App& app, const std::string& flag, Target& target, const std::vector<std::string>& words,
                       const std::string& help) {
  const auto choose = [&target, words, flag](const std::string& word) {
    const auto found = std::find(words.begin(), words.end(), CLI::detail::to_lower(word));
    if (found == words.end())
      throw Error(fmt::format("{} takes {}, not {}", flag, fmt::join(words, ", "), Excerpt(word)));
    target = static_cast<Enum>(found - words.begin());
  };
  return app.add_option_function<std::string>(flag, choose, help)->type_name(fmt::to_string(fmt::join(words, "|")));
}

template <class Target>
CLI::Option* AddCount(CLI::App& app, const std::string& flags, Target& target, const std::string& help) {
  const auto parse = [&target, flags](const std::string& text) {
    const std::optional<int64_t> count = ParseInteger(text);
    if (!count || !std::in_range<uint32_t>(*count)) {
      throw Error(fmt::format("{} takes a whole number, not {}", flags.substr(flags.find("--")), Excerpt(text)));
    }
    target = static_cast<uint32_t>(*count);
  };
  return app.add_option_function<std::string>(flags, parse, help)->type_name("N");
}

CLI::Option* AddLength(CLI::App& app, const std::string& flag, std::optional<int64_t>& target, const std::string& help);
CLI::Option* AddRepeatable(CLI::App& app, const std::string& flag, std::vector<std::string>& target,
                           const std::string& help);

void AddFilters(CLI::App& app, Filter& filter, const std::string& name_help);
// For the commands that have no choice between slices and samples.
void AddPlainFilters(CLI::App& app, Filter& filter, const std::string& name_help);

}  // namespace assay::cli
