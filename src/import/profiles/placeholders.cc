#include "import/profiles/placeholders.h"

#include <fmt/core.h>

#include <string>

#include "import/perf/mapped_files.h"

namespace assay::profiles {

FrameId UnnamedFrame(MappingId mapping, const Place& place, TraceBuilder& builder) {
  using enum perf::MappedFile::Kind;
  Trace& trace = builder.trace();
  Mapping* const row = mapping ? &trace.mappings[mapping.index] : nullptr;
  const std::string path(row != nullptr && row->name ? trace.dictionary[row->name] : "[unknown]");
  const perf::MappedFile file = {path.starts_with("[kernel.") ? kKernel
                                 : IsGeneratedCode(path)      ? kAnonymous
                                                              : kOnDisk,
                                 path};
  const size_t known_frames = trace.frames.size();
  const FrameId frame = builder.stacks().InternFrame(
      {.name = trace.dictionary.Intern(file.Placeholder()), .mapping = mapping, .is_unnamed = true});
  if (trace.frames.size() == known_frames) return frame;

  const std::string_view problem =
      row != nullptr ? "has code that the profile does not name" : "stands for addresses that no map covers";
  if (row != nullptr) row->problem = trace.dictionary.Intern(problem);
  trace.ledger.findings.Add(Code::kMissingBinary, place, [&] { return fmt::format("{} {}", path, problem); });
  return frame;
}

FrameId MissingFrames(TraceBuilder& builder) {
  return builder.stacks().InternFrame({.name = builder.trace().dictionary.Intern("(missing frames)")});
}

bool IsGeneratedCode(std::string_view path) {
  return path.starts_with("//anon") || path.starts_with("[anon") || path.starts_with("[JIT]") ||
         (path.starts_with("/tmp/perf-") && path.ends_with(".map"));
}

}  // namespace assay::profiles
