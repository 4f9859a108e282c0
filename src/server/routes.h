#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/exchange.h"
#include "server/subject.h"

namespace assay::server {

// All that is under /api/. Until the trace is loaded, /api/trace tells of the progress and the others wait.
// Thread-safe.
class Routes {
 public:
  void SetProgress(const LoadProgress& progress);
  void SetSubject(std::unique_ptr<Subject> subject);
  void SetFailure(std::string message);
  // Only after SetSubject.
  const Subject& subject() const { return *subject_; }

  Reply Answer(const Request& request);

 private:
  std::mutex mutex_;
  std::condition_variable settled_;
  LoadProgress progress_;
  std::unique_ptr<Subject> subject_;
  std::optional<std::string> failure_;
};

}  // namespace assay::server
