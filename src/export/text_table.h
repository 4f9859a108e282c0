#pragma once

#include "assay/output.h"
#include "export/buffered_sink.h"

namespace assay {

inline bool IsName(Style style) { return style == Style::kName || style == Style::kOutline; }

inline bool IsTextField(const Field& field) {
  return IsName(field.style) || field.style == Style::kText || field.type == FieldType::kText;
}

// As people read it, and printable.
std::string CellText(const Value& value, Style style, Timebase timebase);

// Whether it has anything for people: a field with a title, and rows unless it is a query's result.
bool IsShownAsText(const Table& table);

// Aligned columns. Names come last, where their length disturbs nothing, and are shortened to the width.
void WriteTextTable(const Table& table, Timebase timebase, const TextOptions& options, BufferedSink& out);

}  // namespace assay
