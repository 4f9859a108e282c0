#include "model/arguments.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "model/tables.h"
#include "support.h"

namespace assay::test {
namespace {

std::string RandomArguments(Random& random, int depth) {
  if (depth > 0 && random.Below(3) < static_cast<size_t>(depth))
    return random.Pick({"1", "25", "-2.5", "null", "true", R"("t")", R"("\u0074")", "[7]", "{}"});
  std::vector<std::string> members(random.Below(4));
  for (std::string& member : members)
    member = fmt::format(R"("{}":{})", random.Pick({"a", "b", "a.b", "a[0]", "\\u0061", ""}),
                         RandomArguments(random, depth + 1));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::vector<std::string> ListValues(const KeyValues& values, size_t sets) {
  std::vector<std::string> listed = {fmt::to_string(values.types())};
  for (size_t set = 0; set < sets; ++set) {
    const Arg* const arg = values.Find(ArgSetId::At(set));
    listed.push_back(arg != nullptr ? DisplayValue(*arg).value_or("null") : "absent");
  }
  return listed;
}

// Keys repeat, and hold dots.
TEST(Arguments, OneKeyAloneIsAsAmongAll) {
  Random random(1);
  std::vector<std::string> events(600);
  for (size_t index = 0; index < events.size(); ++index)
    events[index] =
        fmt::format(R"({{"ph":"{}","ts":{},"args":{}}})", "BE"[index % 2], index, RandomArguments(random, 0));
  const std::string json = fmt::format("[{}]", fmt::join(events, ","));
  const Workers workers(2);
  const Trace whole = Load(json);
  const DecodedArguments& all = whole.arguments.Decode(workers);
  for (const char* const key : {"args.a", "args.a.b", "args.a[0]", "args.b.a.b", "args.", "args..a"}) {
    const std::vector<std::string> expected = ListValues({all, key}, whole.arguments.size());
    EXPECT_NE(expected, ListValues({all, "args.absent"}, whole.arguments.size())) << key;
    EXPECT_EQ(ListValues(Load(json).arguments.ValuesOf(key, workers), whole.arguments.size()), expected) << key;
  }
}

}  // namespace
}  // namespace assay::test
