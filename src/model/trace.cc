#include "model/trace.h"

#include <fmt/core.h>

namespace assay {
namespace {

// Kineto pads "stream 7 " and also writes ids that are names, so neither part is repeated or left blank.
std::string NameAndId(std::string_view name, std::string_view id, std::string_view noun) {
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  if (id.empty()) return name.empty() ? fmt::format("unnamed {}", noun) : std::string(name);
  if (name.empty()) return ParseInteger(id) ? fmt::format("{} {}", noun, id) : std::string(id);
  const bool has_id = fmt::format(" {} ", name).find(fmt::format(" {} ", id)) != std::string::npos;
  return has_id ? std::string(name) : fmt::format("{} [{}]", name, id);
}

}  // namespace

std::string Trace::Describe(ProcessId process) const {
  const Process& entry = processes[process.index];
  const std::string described = NameAndId(dictionary[entry.name], dictionary[entry.pid], "process");
  return dictionary[entry.labels].empty() ? described : fmt::format("{}: {}", dictionary[entry.labels], described);
}

std::string Trace::Describe(ThreadId thread) const {
  const Thread& entry = threads[thread.index];
  return NameAndId(dictionary[entry.name], dictionary[entry.tid], "thread");
}

}  // namespace assay
