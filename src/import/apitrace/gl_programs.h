#pragma once

#include <absl/container/inlined_vector.h>

#include "import/apitrace/gl_tracker.h"

namespace assay::apitrace::gl {

// The programs that a draw or a dispatch runs.
struct Shading {
  absl::InlinedVector<Executable*, 2> executables;
  Executable* vertex = nullptr;  // Null where the fixed pipeline does the work.
  Executable* fragment = nullptr;
  StateId shaders;
  StateId uniforms;
  StringId label;
};

Shading ShadingOf(const Step& step, bool is_dispatch);

// Enters what the sources declare, and gives its uniforms their first values.
void DeclareUniforms(Executable& executable);
// Null if the name is not that of a linked program.
Executable* ExecutableOf(const Step& step, Value program);
// Null if the target is no kind of assembly program.
Executable* AssemblyAt(const Step& step, Value target);

StateId MatrixState(const Step& step);
const Matrix& ModelView(Context& context);
std::string TextOf(std::span<const float> numbers);

}  // namespace assay::apitrace::gl
