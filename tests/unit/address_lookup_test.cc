#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "import/perf/address_spaces.h"
#include "import/symbols/symbol_table.h"
#include "support.h"

namespace assay {
namespace {

constexpr size_t kAddresses = 64;

TEST(AddressSpaces, EveryStateEverMadeAgreesWithAnArray) {
  using Owners = std::array<std::pair<perf::FileId, uint64_t>, kAddresses>;
  test::Random random(1);
  perf::AddressSpaces spaces;
  std::vector<std::pair<perf::SpaceId, Owners>> states(1);
  for (int step = 0; step < 2000; ++step) {
    auto [space, owners] = random.OneIn(8) ? states[random.Below(states.size())] : states.back();
    perf::Map map = {.start = random.Below(kAddresses)};
    map.end = std::min(kAddresses, map.start + random.Below(12));
    if (!random.OneIn(4)) map = {map.start, map.end, random.Below(2), perf::FileId::At(random.Below(3))};
    std::fill(owners.begin() + map.start, owners.begin() + map.end, std::pair(map.file, map.shift));
    states.emplace_back(spaces.With(space, map), owners);
  }
  for (const auto& [space, owners] : states) {
    for (size_t address = 0; address < kAddresses; ++address) {
      const perf::Map map = spaces.Find(space, address);
      ASSERT_TRUE(map.start <= address && address < map.end);
      for (const uint64_t inside : {map.start, address, std::min(map.end, kAddresses) - 1})
        ASSERT_TRUE(owners.at(inside) == std::pair(map.file, map.shift));
    }
  }
}

TEST(SymbolTable, TheHighestRankCoveringAnAddressNamesIt) {
  static constexpr std::string_view kNames = "abcdefghijklmnopqrst";
  for (uint64_t seed = 0; seed < 300; ++seed) {
    test::Random random(seed);
    std::vector<symbols::Symbol> list;
    for (size_t index = random.Below(kNames.size()); index-- > 0;) {
      const uint64_t start = random.Below(kAddresses);
      list.push_back(
          {start, start + random.Below(20), kNames.substr(index, 1), random.Below(9) * kNames.size() + index});
    }
    const symbols::SymbolTable table(list);
    for (uint64_t address = 0; address < 2 * kAddresses; ++address) {
      symbols::Symbol best = {0, 0, "", 0};
      for (const symbols::Symbol& each : list) {
        if (each.start <= address && address < each.end && each.rank >= best.rank) best = each;
      }
      ASSERT_EQ(table.Find(address).name, best.name) << seed;
    }
  }
}

TEST(Demangle, DropsParametersAndLeavesOtherNamesAlone) {
  EXPECT_EQ(symbols::Demangle("_ZNKSt6vectorIiSaIiEE4sizeEv"), "std::vector<int, std::allocator<int> >::size");
  EXPECT_EQ(symbols::Demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
  for (const char* const name : {"main", "i", "_start", "_Zebra", "f.cold"}) EXPECT_EQ(symbols::Demangle(name), name);
}

TEST(Demangle, LeavesANameThatDoublesAtEveryStep) {
  std::string name = "_Z1fI1PIiiE";
  for (const char level : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    name += fmt::format("S0_IS{0}_S{0}_E", level);
  EXPECT_EQ(symbols::Demangle(name + "Evv"), name + "Evv");
  EXPECT_EQ(symbols::Demangle("_Z1fI1PIiiES0_IS1_S1_EEvv"), "f<P<int, int>, P<P<int, int>, P<int, int> > >");
}

}  // namespace
}  // namespace assay
