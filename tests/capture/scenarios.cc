// capture_scenarios NAME [WORDS]

#include "scenarios.h"

#include <cinttypes>
#include <cstdio>
#include <string>

namespace scenarios {

void Print(int64_t number) {
  std::printf("%" PRId64 "\n", number);
  std::fflush(stdout);
}

int Number(const char* word) { return std::stoi(word); }

}  // namespace scenarios

int main(int argc, char** argv) {
  for (const scenarios::Table& table : {scenarios::OfEvents(), scenarios::OfProcesses(), scenarios::OfSamples()}) {
    const auto scenario = table.find(argc > 1 ? argv[1] : "");
    if (scenario == table.end()) continue;
    scenario->second({argv + 2, argv + argc});
    return 0;
  }
  return 2;
}
