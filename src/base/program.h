#pragma once

#include <string>
#include <vector>

namespace assay {

struct ProgramResult {
  int error = 0;   // As errno, if it could not be started.
  int status = 0;  // As from waitpid.
  std::string output;
  std::string complaints;
};

// As exec takes its arguments and environment.
std::vector<char*> PointersTo(std::vector<std::string>& texts);

// Runs a program from the PATH to its end, with no shell and no input. `settings`, as NAME=value, add to the
// environment.
ProgramResult RunProgram(std::vector<std::string> words, std::vector<std::string> settings = {});

}  // namespace assay
