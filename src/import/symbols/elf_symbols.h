#pragma once

#include <elfutils/libdwfl.h>

#include <deque>
#include <string>

#include "import/symbols/symbol_table.h"

namespace assay::symbols {

// The functions of the best table that the module has, and its PLT stubs, whose names are kept in `stub_names`.
SymbolTable ReadElfSymbols(Dwfl_Module* module, std::deque<std::string>& stub_names);

}  // namespace assay::symbols
