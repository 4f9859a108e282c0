#include "server/exchange.h"

#include <fmt/core.h>

#include "assay/error.h"
#include "base/decimal.h"
#include "base/text.h"
#include "export/json_text.h"

namespace assay::server {

std::string Request::Text(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

std::vector<std::string> Request::Texts(const std::string& name) const {
  std::vector<std::string> texts;
  for (auto [at, end] = parameters.equal_range(name); at != end; ++at) texts.push_back(at->second);
  return texts;
}

int64_t Request::Integer(const std::string& name, std::optional<int64_t> fallback, int64_t least, int64_t most) const {
  if (Has(name)) return ParseWithin(Text(name), name, least, most);
  if (!fallback) throw Error(fmt::format("the parameter {} is missing", name));
  return *fallback;
}

Reply Refusal(int status, std::string_view message) {
  return {fmt::format("{{\"error\":{}}}\n", Quote(message)), status};
}

int64_t ParseWithin(std::string_view text, std::string_view name, int64_t least, int64_t most) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (!number || *number < least || *number > most)
    throw Error(fmt::format("{} takes a whole number from {} to {}, not {}", name, least, most, Excerpt(text)));
  return *number;
}

}  // namespace assay::server
