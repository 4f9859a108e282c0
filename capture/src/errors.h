#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <system_error>

namespace assay::capture {

// Gives 0 or an errno value. No exception may reach the program, which may be written in C.
template <class Work>
int ErrorOf(Work work) {
  try {
    work();
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::exception&) {
    return ENOMEM;
  }
}

// For failures that no call is there to return. It takes no lock of the program's streams.
inline void Warn(const char* what, const char* subject, int error) {
  char text[128];  // NOLINT(modernize-avoid-c-arrays)
  dprintf(fileno(stderr), "assay capture: %s %s: %s\n", what, subject, strerror_r(error, text, sizeof text));
}

}  // namespace assay::capture
