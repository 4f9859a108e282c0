#include "session/pixels.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <system_error>

#include "analysis/caveats.h"
#include "analysis/frames/draw_cells.h"
#include "assay/error.h"
#include "base/output_file.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "export/image.h"

namespace assay {
namespace {

// Reading an image back is slow, so past this many draws only each frame's last is looked at first.
constexpr size_t kMostDrawsOneByOne = 5000;

class ReplayFailed : public Error {
 public:
  using Error::Error;
};

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "assay-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw Error(fmt::format("cannot make {}: {}", path_, std::generic_category().message(errno)));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class Replayer {
 public:
  explicit Replayer(const Trace& trace) : trace_(trace) {
    if (std::error_code ignored; trace.source.format != "apitrace" || !trace.source.inputs.empty() ||
                                 !std::filesystem::is_regular_file(trace.source.name, ignored))
      throw Error(fmt::format("--pixels needs apitrace's own files, and {} is none", trace.source.name));
  }

  // Of the image after each of these draws.
  std::vector<std::string> Hashes(std::span<const size_t> ordinals) const {
    std::vector<std::string> hashes = absl::StrSplit(Run(ordinals, {"-s", "-", "--snapshot-format=MD5"}), '\n');
    std::erase_if(hashes, [](const std::string& line) {
      return line.size() != 32 || line.find_first_not_of("0123456789ABCDEFabcdef") != std::string::npos;
    });
    // A hash does not say whose it is, and a snapshot that fails leaves only a warning.
    if (hashes.size() != ordinals.size()) {
      throw ReplayFailed(fmt::format("apitrace gave {} for {} of {}", Counted(hashes.size(), "image"),
                                     Counted(ordinals.size(), "draw"), trace_.source.name));
    }
    return hashes;
  }

  Image ImageAfter(size_t ordinal) const {
    const ScratchFolder folder;
    Run({&ordinal, 1}, {"-s", folder.path() + "/"});
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) return ReadPng(entry.path());
    throw ReplayFailed(fmt::format("apitrace gave no image for draw {} of {}", ordinal, trace_.source.name));
  }

 private:
  std::string Run(std::span<const size_t> ordinals, std::initializer_list<std::string> options) const {
    const ScratchFolder folder;
    const std::string calls = folder.path() + "/calls";
    WriteFile(calls, [&](const Sink& sink) {
      std::string text;
      for (const size_t ordinal : ordinals) text += fmt::format("{}\n", trace_.graphics.draws[ordinal].call);
      sink(text);
    });
    // 'apitrace replay' needs X for a GLX capture. Its EGL replayer draws any without.
    const char* const display = secure_getenv("DISPLAY");
    const bool has_display = display != nullptr && *display != '\0';
    std::vector<std::string> words = {"eglretrace"};
    if (has_display) words = {"apitrace", "replay"};
    words.insert(words.end(), options);
    words.insert(words.end(), {"--headless", "-S", "@" + calls, std::filesystem::absolute(trace_.source.name)});
    ProgramResult result = has_display ? RunProgram(words) : RunProgram(words, {"WAFFLE_PLATFORM=surfaceless_egl"});
    if (result.error == ENOENT) throw Error("apitrace is not installed. On Debian, run: sudo apt install apitrace");
    if (result.error != 0) throw Error("cannot run apitrace: " + std::generic_category().message(result.error));
    if (result.status == 0) return std::move(result.output);
    const std::vector<std::string> lines = absl::StrSplit(result.complaints, '\n', absl::SkipEmpty());
    throw ReplayFailed(fmt::format("apitrace cannot replay {}{}", trace_.source.name,
                                   lines.empty() ? "" : ": " + Shorten(Printable(lines.back()), 200)));
  }

  const Trace& trace_;
};

struct PixelResult {
  size_t images = 0;
  size_t unstable = 0;  // Those before any difference that differ from their own second replay.
  std::optional<size_t> first_other;
  std::optional<std::string> doubt;
  std::optional<uint64_t> pixels;
  std::array<std::string, 3> files;
};

class PixelComparison {
 public:
  PixelComparison(const Trace& a, const Trace& b)
      : draws_(a.graphics.draws), a_(a), b_(b), common_(std::min(draws_.size(), b.graphics.draws.size())) {}

  PixelResult Run(const std::string& folder) && {
    try {
      Search();
      if (result_.first_other) WriteImages(*result_.first_other, folder);
    } catch (const ReplayFailed& failure) {
      result_ = {.doubt = failure.what()};
    }
    if (result_.unstable > 0)
      result_.doubt =
          fmt::format("{} of {} images differ from their own second replay", result_.unstable, result_.images);
    if (common_ == 0) result_.doubt = "there are no draws to compare";
    return std::move(result_);
  }

 private:
  void Search() {
    std::vector<size_t> ordinals;
    for (size_t ordinal = 0; ordinal < common_; ++ordinal) {
      if (common_ <= kMostDrawsOneByOne || ordinal + 1 == common_ || draws_[ordinal + 1].frame != draws_[ordinal].frame)
        ordinals.push_back(ordinal);
    }
    Compare(ordinals);
    if (!result_.first_other || common_ <= kMostDrawsOneByOne) return;
    const auto last = std::ranges::find(ordinals, *result_.first_other);
    const size_t first = last == ordinals.begin() ? 0 : last[-1] + 1;
    ordinals.resize(*last + 1 - first);
    std::iota(ordinals.begin(), ordinals.end(), first);
    Compare(ordinals);
  }

  void Compare(std::span<const size_t> ordinals) {
    if (ordinals.empty()) return;
    const std::array hashes = {a_.Hashes(ordinals), a_.Hashes(ordinals), b_.Hashes(ordinals), b_.Hashes(ordinals)};
    result_.images += ordinals.size();
    for (size_t index = 0; index < ordinals.size(); ++index) {
      if (hashes[0][index] != hashes[1][index] || hashes[2][index] != hashes[3][index]) {
        ++result_.unstable;
      } else if (hashes[0][index] != hashes[2][index]) {
        result_.first_other = ordinals[index];
        return;
      }
    }
  }

  void WriteImages(size_t ordinal, const std::filesystem::path& folder) {
    const Image a = a_.ImageAfter(ordinal);
    const Image b = b_.ImageAfter(ordinal);
    const ImageDifference difference = Subtract(a, b);
    result_.pixels = difference.pixels;
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    for (size_t index = 0; const auto& [name, image] :
                           {std::pair("a", &a), std::pair("b", &b), std::pair("difference", &difference.picture)}) {
      const std::string& path = result_.files.at(index++) =
          (folder / fmt::format("draw-{}-{}.png", ordinal, name)).lexically_normal();
      WriteFile(path, [image = image](const Sink& sink) { WritePng(*image, sink); });
    }
  }

  std::span<const Draw> draws_;
  Replayer a_;
  Replayer b_;
  size_t common_;
  PixelResult result_;
};

}  // namespace

void ComparePixels(const Trace& a, const Trace& b, const std::string& image_folder, Report& report) {
  const PixelResult result = PixelComparison(a, b).Run(image_folder);
  const Verdict verdict = result.first_other ? Verdict::kDivergent
                          : result.doubt     ? Verdict::kUnmeasurable
                                             : Verdict::kSame;
  report.facts.AddCell("pixels.verdict", VerdictName(verdict));
  report.facts.AddCell("pixels.first_divergent_draw", OrNull(result.first_other));
  report.facts.AddCell("pixels.images", result.images);
  report.facts.AddCell("pixels.unstable_images", result.unstable);
  report.facts.AddCell("pixels.differing_pixels", OrNull(result.pixels));
  for (size_t index = 0; const char* const key : {"pixels.image_a", "pixels.image_b", "pixels.image_difference"}) {
    const std::string& file = result.files.at(index++);
    report.facts.AddCell(key, file.empty() ? Value() : Value(file));
  }

  Line line = {"Pixels", "SAME", fmt::format("in {}", Counted(result.images, "image")), Tone::kGood};
  if (result.doubt) {
    line = {"Pixels", "UNMEASURABLE", *result.doubt, Tone::kWarning};
    report.caveats.push_back({Caveat::Kind::kScope, *result.doubt});
  }
  if (result.first_other) {
    line = {"Pixels", "DIVERGENT",
            fmt::format("at draw {} ({}), in {}: {}", *result.first_other,
                        PlaceOf(a, a.graphics.draws[*result.first_other]), Counted(result.pixels.value_or(0), "pixel"),
                        fmt::join(result.files, " ")),
            Tone::kBad};
  }
  const bool overrules =
      report.verdict != Verdict::kDivergent && verdict != Verdict::kSame && report.verdict != verdict;
  if (!overrules) return void(report.overview.insert(report.overview.begin() + 1, line));
  report.verdict = verdict;
  line.label = "Verdict";
  report.overview.front().label = "Draws";
  report.overview.insert(report.overview.begin(), line);
  Table facts("facts");
  for (const Field& fact : report.facts.fields())
    facts.AddCell(fact.key, fact.key == "first_divergent_draw" ? OrNull(result.first_other) : report.fact(fact.key));
  report.facts = std::move(facts);
}

}  // namespace assay
