#include "cli/loading.h"

#include <sys/resource.h>

#include "cli/terminal.h"

namespace assay::cli {

Session Load(const std::vector<std::string>& paths, LoadOptions options) {
  // Unwinding keeps every sampled binary open.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  ProgressBar bar;
  options.on_progress = [&bar, also = std::move(options.on_progress)](const LoadProgress& progress) {
    bar.Update(progress);
    if (also) also(progress);
  };
  return Session::Merge(paths, options);
}

}  // namespace assay::cli
