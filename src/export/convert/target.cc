#include "export/convert/target.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "assay/error.h"
#include "base/text.h"

namespace assay::convert {
namespace {

struct Spelling {
  std::string_view text;
  TargetFormat format;
};

using enum TargetFormat;

// A format's first word is its name.
constexpr auto kWords = std::to_array<Spelling>({{"perfetto", kPerfetto},
                                                 {"pftrace", kPerfetto},
                                                 {"json", kChromeJson},
                                                 {"chrome-json", kChromeJson},
                                                 {"pprof", kPprof},
                                                 {"speedscope", kSpeedscope},
                                                 {"folded", kFolded},
                                                 {"assay", kStored}});

// The first that fits holds.
constexpr auto kExtensions = std::to_array<Spelling>({{".pftrace", kPerfetto},
                                                      {".perfetto-trace", kPerfetto},
                                                      {".speedscope.json", kSpeedscope},
                                                      {".json", kChromeJson},
                                                      {".pprof", kPprof},
                                                      {".pb.gz", kPprof},
                                                      {".folded", kFolded},
                                                      {".assay", kStored}});

constexpr std::string_view kChoices =
    "perfetto (.pftrace, .perfetto-trace), json (.json), pprof (.pprof, .pb.gz), speedscope (.speedscope.json), "
    "folded (.folded), assay (.assay)";

std::string Lowered(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

}  // namespace

std::string_view Target::name() const { return std::ranges::find(kWords, format, &Spelling::format)->text; }

bool Target::is_binary() const { return is_gzipped || format == kPerfetto || format == kStored; }

bool Target::is_profile() const { return format == kPprof || format == kSpeedscope || format == kFolded; }

TargetFormat ParseTargetFormat(std::string_view word) {
  const auto* const found = std::ranges::find(kWords, Lowered(word), &Spelling::text);
  if (found == kWords.end()) throw Error(fmt::format("--to takes {}; not {}", kChoices, Excerpt(word)));
  return found->format;
}

Target ResolveTarget(std::string_view path, TargetFormat format) {
  const std::string name = Lowered(path.substr(0, path.find_last_not_of('/') + 1));
  for (const Spelling& extension : kExtensions) {
    const bool fits = name.ends_with(extension.text) || name.ends_with(fmt::format("{}.gz", extension.text));
    if (fits && format == kAuto) format = extension.format;
  }
  if (format == kAuto) {
    const std::string problem =
        path == "-" ? "give -o FILE or --to FORMAT" : fmt::format("the name {} tells no format", Printable(path));
    throw Error(fmt::format("{}; by --to or by extension, the formats are {}", problem, kChoices));
  }
  if (format == kStored && (path == "-" || name.ends_with(".gz")))
    throw Error("a stored trace is a folder, and is compressed already: give -o NAME.assay");
  return {format, format == kPprof || name.ends_with(".gz")};
}

}  // namespace assay::convert
