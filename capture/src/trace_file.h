#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace assay::capture {

// The file of a running capture. It is locked, so that no other capture overwrites it.
//
// It always ends in a *trailer*, which says that the rest is missing. Each write replaces that with a later one, and
// only Finish removes it. So a kill or a full disk leaves a mark without anything having to be written afterwards. A
// pipe cannot be rewritten, and gets no trailers.
//
// Failures throw std::system_error.
class TraceFile {
 public:
  // Fails with EBUSY if a capture is writing it.
  static std::unique_ptr<TraceFile> Replace(const std::string& path);
  // Never an existing file: for "a/game.pftrace" it is "a/game.PID.pftrace", or else "a/game.PID-2.pftrace" and so on.
  static std::unique_ptr<TraceFile> CreateBeside(const std::string& path);

  TraceFile(std::string path, int flags);
  ~TraceFile() { Close(); }
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;

  const std::string& path() const { return path_; }

  // If it fails, the file is as it was. Leaves `packets` empty.
  void Append(std::string& packets, std::string trailer);
  void Finish();
  // Also for a forked child, whose copy of the descriptor would keep the lock.
  void Close();

 private:
  bool is_regular() const { return S_ISREG(identity_.st_mode); }
  bool IsStillOurs() const;
  // Gives 0 or the error.
  int WriteAtEnd(std::string_view bytes) const;

  std::string path_;
  int descriptor_;
  struct stat identity_ = {};
  off_t end_ = 0;  // Of the packets, where the trailer starts.
  std::string trailer_;
};

}  // namespace assay::capture
