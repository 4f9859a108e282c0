#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>

// Small programs that use the capture library. Each prints what a test needs to know, as numbers.
namespace scenarios {

using Words = std::span<char*>;
using Table = std::map<std::string_view, void (*)(Words)>;

Table OfEvents();
Table OfProcesses();
Table OfSamples();

void Print(int64_t number);
int Number(const char* word);

}  // namespace scenarios
