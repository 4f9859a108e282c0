#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/workers.h"
#include "model/ids.h"

struct ArrowArrayStream;

namespace assay {

// One column of one batch.
struct ArrowCells {
  int64_t nulls = 0;
  std::vector<const void*> buffers;
  std::vector<std::shared_ptr<const void>> storage;
};

struct ArrowColumn {
  std::string name;
  const char* format;
  std::function<ArrowCells(RowRange)> read;
};

struct ArrowSource {
  std::shared_ptr<const void> owner;  // Of all that the columns and the workers refer to.
  size_t rows = 0;
  std::vector<ArrowColumn> columns;
  const Workers* workers = nullptr;  // If there are any, they read a batch's columns side by side.
};

void StartArrowStream(ArrowSource source, ArrowArrayStream* stream);

}  // namespace assay
