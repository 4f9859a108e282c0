#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/gfxr/context.h"
#include "import/gfxr/objects.h"

namespace assay::gfxr {

// Each kind of dynamic state goes by the end of its command's name: "LineWidth" for vkCmdSetLineWidth.
using DynamicNames = std::set<std::string_view>;

// `function` is without its vendor.
bool SetsDynamicState(std::string_view function);
// From an array of VkDynamicState. Those that are not modelled are left out.
DynamicNames ReadDynamicNames(Value states);
// The members of a pipeline's creation that mean nothing when these are dynamic.
std::vector<std::string_view> MembersReplacedBy(const DynamicNames& names);

// What a command buffer's vkCmdSet commands have set.
class DynamicState {
 public:
  void Set(const Call& call, Objects& objects);
  // Only what a pipeline takes from here, or with null, all of it.
  Fields Select(const DynamicNames* names) const;

 private:
  std::map<std::string_view, std::map<std::string, std::string>> fields_;
};

}  // namespace assay::gfxr
