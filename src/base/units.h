#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Quantities as people read them. Programs get exact values from JSON and CSV.
namespace assay {

std::string FormatCount(__int128_t count);  // "1,234,567"
std::string FormatDuration(__int128_t ns);  // "12.3 ms"
std::string FormatBytes(uint64_t bytes);    // "4.56 MB"
std::string FormatChange(double fraction);  // "+15.0%"

// FormatDuration, or one that writes "1,234 ticks".
using Formatter = std::string (*)(__int128_t);
Formatter TimeFormatter(bool is_in_ticks);

// "1 slice", "2 slices". The plural is the singular and an "s" unless given.
std::string Counted(uint64_t count, std::string_view singular, std::string_view plural = {});

}  // namespace assay
