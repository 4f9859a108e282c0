#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/input.h"

namespace assay {

// Zip or tar.
bool IsArchive(Input& input);

// Visits each file in it, named as if the archive were a folder. Nothing is unpacked ahead, so a member can be read
// only during its visit. Returns the reason if the archive is damaged, and members may be missing.
std::optional<std::string> ForEachMember(Input& archive, const std::function<void(Input& member)>& visit);

}  // namespace assay
