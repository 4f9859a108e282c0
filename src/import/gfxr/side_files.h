#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "import/gfxr/context.h"

namespace assay::gfxr {

// The bytes that the text leaves out, from files beside it: the modules that `gfxrecon-extract` writes, and what
// `gfxrecon-convert --include-binaries` does.
class SideFiles {
 public:
  // The path "-" has nothing beside it.
  SideFiles(Context& context, const std::string& trace_path);

  // What a pointer to `size` bytes pointed at, if the text lists them or names a file with them.
  std::optional<std::string> Bytes(Value pointer, uint64_t size);
  // The SPIR-V of a VkShaderModuleCreateInfo.
  std::optional<std::string> Spirv(Handle module, Value info);

  // Says where the code came from, and what is missing.
  void Finish();

 private:
  void FindModuleFolder(const std::filesystem::path& trace);
  std::optional<std::string> Read(const std::filesystem::path& path, uint64_t size);

  Context& context_;
  std::optional<std::filesystem::path> folder_;
  std::optional<std::filesystem::path> module_folder_;
  bool may_be_anothers_ = false;  // Another capture would find the same modules.
  bool has_extracted_code_ = false;
  bool has_code_ = false;
  bool lacks_code_ = false;
};

}  // namespace assay::gfxr
