#include "import/gfxr/side_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "assay/error.h"
#include "base/decimal.h"
#include "base/seekable_file.h"
#include "base/text.h"

namespace assay::gfxr {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestSideFile = uint64_t{64} << 20;
constexpr std::string_view kSpirvMagic = "\x03\x02\x23\x07";

// A folder that cannot be listed is empty.
template <class Predicate>
bool HasEntry(const fs::path& folder, const Predicate& matches) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (matches(entry->path())) return true;
  }
  return false;
}

bool IsModuleFile(const fs::path& path) {
  const std::string name = path.filename();
  return name.size() > 2 && name.starts_with("sh") && std::all_of(name.begin() + 2, name.end(), IsDigit);
}

fs::path WithoutCompression(const fs::path& path) {
  return path.extension() == ".gz" || path.extension() == ".zst" ? path.stem() : path.filename();
}

}  // namespace

SideFiles::SideFiles(Context& context, const std::string& trace_path) : context_(context) {
  std::error_code error;
  if (trace_path == "-" || !fs::is_regular_file(trace_path, error)) return;
  const fs::path trace = trace_path;
  folder_ = trace.has_parent_path() ? trace.parent_path() : ".";
  FindModuleFolder(WithoutCompression(trace));
}

// All modules come from one folder, so that one that is missing there is never taken from another capture.
void SideFiles::FindModuleFolder(const fs::path& trace) {
  const auto has_modules = [&](const fs::path& folder) {
    if (HasEntry(folder, IsModuleFile)) module_folder_ = folder;
    return module_folder_.has_value();
  };
  const std::string name = trace.stem();
  for (const char* ending : {".shaders", "_shaders", "-shaders", ""}) {
    if (has_modules(*folder_ / (name + ending))) return;
  }
  if (!has_modules(*folder_ / "shaders") && !has_modules(*folder_)) return;
  may_be_anothers_ = HasEntry(*folder_, [&](const fs::path& path) {
    const fs::path other = WithoutCompression(path);
    const fs::path type = other.extension();
    return other.stem() != name && (type == trace.extension() || type == ".jsonl" || type == ".gfxr");
  });
}

std::optional<std::string> SideFiles::Read(const fs::path& path, uint64_t size) {
  std::error_code error;
  const uint64_t actual = fs::file_size(path, error);
  if (error || size > kLargestSideFile) return std::nullopt;
  if (actual != size) {
    context_.Report(Code::kMismatchedBinary, fmt::format("{} has {} bytes, not {}", path.string(), actual, size));
    return std::nullopt;
  }
  context_.Spend(size / 4096);
  try {
    return SeekableFile::Open(path)->Read(0, size);
  } catch (const Error& unreadable) {
    context_.Report(Code::kMissingBinary, unreadable.what());
    return std::nullopt;
  }
}

std::optional<std::string> SideFiles::Bytes(Value pointer, uint64_t size) {
  if (pointer.is_array()) {
    std::string bytes;
    for (const Value byte : pointer.Elements()) bytes += static_cast<char>(byte.Unsigned());
    return bytes.size() == size ? std::optional(bytes) : std::nullopt;
  }
  std::string name = pointer.Text();
  if (!folder_ || !name.ends_with(".bin")) return std::nullopt;
  std::ranges::replace(name, '\\', '/');
  // A trace may name only files under its own folder.
  const fs::path path = name;
  const bool leaves_folder =
      path.is_absolute() || name.find('\0') != std::string::npos || std::count(path.begin(), path.end(), "..") > 0;
  return leaves_folder ? std::nullopt : Read(*folder_ / path, size);
}

std::optional<std::string> SideFiles::Spirv(Handle module, Value info) {
  const uint64_t size = info["codeSize"].Unsigned();
  std::optional<std::string> code = Bytes(info["pCode"], size);
  const bool is_extracted = !code && module != 0 && module_folder_;
  if (is_extracted) code = Read(*module_folder_ / fmt::format("sh{}", module), size);
  if (code && !code->starts_with(kSpirvMagic)) {
    context_.Report(Code::kMismatchedBinary, fmt::format("the file of shader module {} is not SPIR-V", module));
    code.reset();
  }
  has_extracted_code_ |= code && is_extracted;
  (code ? has_code_ : lacks_code_) = true;
  return code;
}

void SideFiles::Finish() {
  DrawBuilder& draws = context_.draws();
  if (!has_code_) {
    draws.AddGap(Level::kShader, "the code of shaders, which gfxrecon-extract can put beside the trace", true);
  } else if (lacks_code_) {
    draws.AddGap(Level::kShader, "the code of some shaders, whose extracted modules are missing or do not match");
  }
  if (!has_extracted_code_) return;
  context_.trace().metadata.push_back({"shader_modules", RepairUtf8(module_folder_->string())});
  if (may_be_anothers_) {
    draws.AddGap(Level::kShader, fmt::format("the code of shaders, if the modules in {} are those of another capture "
                                             "in the same folder (extract each capture's to NAME.shaders)",
                                             module_folder_->string()));
  }
}

}  // namespace assay::gfxr
