#include "random_trace.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

namespace assay::test {
namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

std::string Spell(Members members, size_t style) {
  if (style == 1) std::sort(members.begin(), members.end());
  const std::string_view space = style == 2 ? " " : style == 3 ? "\r\n                                     " : "";
  std::vector<std::string> parts;
  for (const auto& [key, value] : members) parts.push_back(fmt::format("{1}\"{0}\":{1}{2}", key, space, value));
  return fmt::format("{{{}{}}}", fmt::join(parts, ","), space);
}

std::string RandomName(Random& random) {
  return random.Pick(
      {R"("a")", R"("b")", R"("\u0061")", R"("")", R"("a name that is longer than any vector register is wide")",
       R"("},{\"ph\":\"X\",\"ts\":1,\"dur\":1},{")", R"("back\\slash\\")", R"("né \ud83d\ude00\n")", R"("]}")"});
}

// Microseconds, close together so that they tie.
std::string RandomTime(Random& random, size_t bound, std::string_view epoch) {
  const size_t whole = 1 + random.Below(bound);
  std::string digits = epoch.empty() ? fmt::to_string(whole) : fmt::format("{}{:03}", epoch, whole);
  switch (random.Below(10)) {
    case 0: return digits + random.Pick({".5", ".25", ".001", ".0005", ".0004999", ".99951", ".95699890136719"});
    case 1: return "\"" + digits + "\"";
    case 2: return digits + random.Pick({"0e-1", ".0E0", "000e-3"});
    default: return digits;
  }
}

std::string RandomValue(Random& random, size_t style, int depth) {
  switch (random.Below(depth > 4 ? 4 : 8)) {
    case 0: return RandomName(random);
    case 1: return random.Pick({"0", "-7", "18446744073709551615", "1.5", "2e-3", "1234567"});
    case 2: return random.Pick({"true", "false", "null", "[]", "{}"});
    case 3:
      return R"([{"ph":"X","name":"decoy","ts":1,"dur":1,"pid":1,"tid":1},{"ph":"B","name":"decoy","ts":2,"pid":1,"tid":1}])";
    case 4: return fmt::format("[{},{}]", RandomValue(random, style, depth + 1), RandomValue(random, style, depth + 1));
    default: return Spell({{random.Pick({"x", "ph", "ts"}), RandomValue(random, style, depth + 1)}}, style);
  }
}

std::string RandomEvent(Random& random, std::string_view epoch) {
  const size_t style = random.Below(4);
  const std::string phase =
      random.Pick({"X", "X", "X", "X", "B", "B", "E", "E", "i", "b", "e", "n", "s", "t", "f", "C", "M", "O"});
  const bool is_flow = phase == "s" || phase == "t" || phase == "f";
  Members members = {{"ph", "\"" + phase + "\""},
                     {"pid", random.Pick({"1", "\"1\"", "\"p\""})},
                     {"tid", random.Pick({"1", "1", "139642271694925"})},
                     {"ts", RandomTime(random, 60, epoch)}};
  const bool has_name = is_flow || !random.OneIn(8);
  if (has_name) members.emplace_back("name", is_flow ? std::string(R"("a")") : RandomName(random));
  if (!is_flow && random.OneIn(3)) members.emplace_back("cat", "\"c\"");
  if (phase == "X" && !random.OneIn(30))
    members.emplace_back("dur", random.OneIn(8) ? "0" : RandomTime(random, 20, ""));
  if (is_flow || phase == "b" || phase == "e" || phase == "n")
    members.emplace_back("id", random.Pick({"0", "\"0\"", "\"0x1\""}));
  if (phase == "f" && random.OneIn(2)) members.emplace_back("bp", "\"e\"");
  if (phase == "C") {
    members.emplace_back("args", Spell({{"v", random.Pick({"1", "\"2.5\"", "9007199254740993"})}}, style));
  } else if (random.OneIn(2)) {
    members.emplace_back(
        "args",
        Spell({{random.Pick({"j", "k"}), RandomValue(random, style, 0)}, {"l", RandomValue(random, style, 0)}}, style));
  }
  return Spell(members, style);
}

}  // namespace

std::string RandomTrace(Random& random, size_t events) {
  const std::string epoch = random.Pick({"", "1712195495520", "-5"});
  std::vector<std::string> spelled(events);
  for (std::string& event : spelled) event = RandomEvent(random, epoch);
  return fmt::format(
      R"({{"before":[{{"ph":"X","ts":1}},{{"ph":"X","ts":1}}],"traceEvents":[{}],"after":{{"ph":"X"}}}})",
      fmt::join(spelled, random.Pick({",", ",\n", " ,\r\n  "})));
}

std::string Damage(std::string text, Random& random) {
  for (size_t count = 1 + random.Below(4); count > 0; --count) {
    const std::string bytes =
        random.Pick({"", "", "\"", "{", "}", "[", "]", ",", ":", "\\", "x", "\xff", "\n", "]}", {"\0\0", 2}});
    text.replace(random.Below(text.size()), random.OneIn(6) ? random.Below(60) : random.Below(2), bytes);
  }
  return text;
}

}  // namespace assay::test
