#pragma once

#include <CLI/CLI.hpp>

#include "cli/arguments.h"

namespace assay::cli {

// Gives the program its commands, with their options and help. Parsing then fills in `arguments`.
void DefineCommands(CLI::App& program, Arguments& arguments);

}  // namespace assay::cli
