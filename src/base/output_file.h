#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "assay/output.h"

namespace assay {

// Throws Error, naming `name`, unless all of `bytes` were written.
void WriteAll(int descriptor, std::string_view bytes, std::string_view name);

// Throws Error if writing `output` would replace `input`, or a file within it.
void RefuseToReplace(const std::string& input, const std::string& output);

// A file that is gone again unless it is placed. Errors call it `name`.
class PendingFile {
 public:
  PendingFile(const std::filesystem::path& folder, std::string name);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  int descriptor() const { return descriptor_; }
  // By which this process can open it meanwhile.
  const std::string& path() const { return path_; }

  void Write(std::string_view bytes) const { WriteAll(descriptor_, bytes, name_); }
  void Sync() const;
  // On the folder's file system.
  void Place(const std::filesystem::path& target);

 private:
  std::string name_;
  std::string temporary_name_;
  std::string path_;
  int descriptor_ = -1;
};

// A folder that appears with all of its files, in place of any that is there, or not at all.
class PendingFolder {
 public:
  explicit PendingFolder(std::string path);

  const PendingFile& Add(std::string name);
  void Place();

 private:
  std::string path_;
  std::filesystem::path target_;
  std::deque<std::pair<std::string, PendingFile>> files_;
};

}  // namespace assay
