#pragma once

#include "import/perf/binary.h"
#include "import/perf/mapped_files.h"

namespace assay::perf {

// A file is used only if it has the recorded build id. If none was recorded, it must be the very file that was mapped,
// unchanged since, or else be under the symfs, where the user vouches for it.
void FindElf(const MappedFile& file, const BinarySearch& search, Binary& binary);

void FindVdso(const MappedFile& file, const BinarySearch& search, Binary& binary);

// The perf-PID.map in which a JIT compiler names the code that it wrote.
void FindPerfMap(const MappedFile& file, const BinarySearch& search, Binary& binary);

}  // namespace assay::perf
