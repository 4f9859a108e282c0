#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool IsValidUtf8(std::string_view text);

// Replaces the bytes that are not UTF-8 with U+FFFD.
std::string RepairUtf8(std::string_view text);

void AppendUtf8(std::string& text, char32_t code_point);

// Spells out the characters that a terminal or an XML parser would act on: controls and direction overrides.
std::string Printable(std::string_view text);

// The same, but line breaks and tabs are left alone.
std::string PrintableLines(std::string_view text);

// The terminal columns that printable text takes.
size_t DisplayWidth(std::string_view text);

// Cuts printable text to `width` columns, ending in an ellipsis if anything was cut.
std::string Shorten(std::string_view text, size_t width);

// The start of untrusted text, in quotes, for a message.
std::string Excerpt(std::string_view text);

// One word of a POSIX shell command.
std::string ShellWord(std::string_view text);

// Whether any pattern is `text` itself or a glob that matches it.
bool MatchesAny(std::span<const std::string> patterns, std::string_view text);

}  // namespace assay
