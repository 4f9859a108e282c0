#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace assay::capture {

// For files in /proc and /sys. Empty if it cannot be read.
inline std::string ReadSmallFile(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(read(file, text.data(), text.size()), 0));
  close(file);
  return text;
}

}  // namespace assay::capture
