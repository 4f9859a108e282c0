// The values of uniforms, by name.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_programs.h"

namespace assay::apitrace::gl {
namespace {

constexpr uint32_t kIsMatrix = 1;
constexpr uint32_t kNamesProgram = 2;

size_t TargetOfType(std::string_view type) {
  type.remove_prefix(std::min(type.find("sampler") + std::string_view("sampler").size(), type.size()));
  if (type.ends_with("Shadow")) type.remove_suffix(std::string_view("Shadow").size());
  return std::ranges::find(kTextureTargets, type, &TextureTarget::shape) - kTextureTargets.begin();
}

// Such a uniform is shown from the link on. Any other is shown only while it is not at a known default.
bool StartsAsZeros(const Declaration& declaration) {
  return !declaration.is_array && !declaration.has_initializer && !declaration.binding &&
         ComponentsOf(declaration.type) > 0;
}

void Declare(Executable& executable, const Declaration& declaration) {
  Executable::Variable variable{&declaration};
  if (const auto known = executable.variables.find(declaration.name); known != executable.variables.end()) {
    const Declaration& first = *known->second.declaration;
    const bool agrees = first.binding == declaration.binding && first.type == declaration.type &&
                        first.elements == declaration.elements;
    if (!agrees && declaration.port) executable.reaches_all.set(static_cast<size_t>(*declaration.port));
    return;
  }
  if (declaration.port) {
    std::vector<uint32_t> units(std::min<size_t>(declaration.elements.value_or(1), kMostUnits));
    for (uint32_t element = 0; declaration.binding && element < units.size(); ++element)
      units[element] = *declaration.binding + (declaration.port == Port::kCounterBuffer ? 0 : element);
    variable.port_use = executable.port_uses.size();
    executable.port_uses.push_back({*declaration.port, TargetOfType(declaration.type), std::move(units)});
  }
  executable.variables[declaration.name] = variable;
  if (declaration.location) executable.locations[*declaration.location] = {declaration.name, 0, variable};
  if (!StartsAsZeros(declaration)) return;
  std::string zeros;
  AppendTuple(zeros, ComponentsOf(declaration.type), [&](size_t /*item*/) { zeros += '0'; });
  executable.uniforms.Set(declaration.name, zeros);
}

Executable::Variable VariableOf(const Executable& executable, const std::string& name) {
  const auto found = executable.variables.find(name);
  return found == executable.variables.end() ? Executable::Variable{} : found->second;
}

// That of "lights" for "lights[2].color".
const Declaration* OutermostOf(const Executable& executable, std::string_view name) {
  return VariableOf(executable, std::string(name.substr(0, name.find_first_of(".[")))).declaration;
}

// For a uniform that the source does not show, and that may therefore be a sampler.
void ReachAllUnits(Executable& executable) {
  executable.reaches_all.set(static_cast<size_t>(Port::kTexture)).set(static_cast<size_t>(Port::kImage));
}

void NameLocation(Executable& executable, int64_t location, std::string_view name) {
  uint64_t element = 0;
  if (const size_t open = name.rfind('['); name.ends_with(']') && open != std::string_view::npos) {
    std::from_chars(name.begin() + open + 1, name.end(), element);
    name = name.substr(0, open);
  }
  if (OutermostOf(executable, name) == nullptr) ReachAllUnits(executable);
  executable.locations[location] = {std::string(name), element, VariableOf(executable, std::string(name))};
}

// An array's elements follow its first location. A number that nothing explains stands for itself.
const Executable::Location& LocationAt(Executable& executable, int64_t location) {
  const auto after = executable.locations.upper_bound(location);
  Executable::Location found;
  if (after != executable.locations.begin()) {
    const auto& [start, before] = *std::prev(after);
    if (start == location) return before;
    const Declaration* declaration = before.variable.declaration;
    const uint64_t element = before.element + (location - start);
    if (declaration != nullptr && declaration->is_array && ComponentsOf(declaration->type) > 0 &&
        element < declaration->elements.value_or(~0U))
      found = {before.name, element, before.variable};
  }
  if (found.name.empty()) {
    found.name = fmt::format("location {}", location);
    ReachAllUnits(executable);
  }
  return executable.locations[location] = std::move(found);
}

void SetUnit(Executable& executable, const Executable::Variable& variable, uint64_t element, Value unit) {
  if (!variable.port_use) return;
  std::vector<uint32_t>& units = executable.port_uses[*variable.port_use].units;
  if (element < units.size()) units[element] = static_cast<uint32_t>(unit.Unsigned());
}

void SetElement(Executable& executable, const Executable::Location& location, uint64_t element, std::string_view text) {
  const Declaration* declaration = location.variable.declaration;
  if (declaration != nullptr && element == 0 && StartsAsZeros(*declaration))
    return executable.uniforms.Set(location.name, text);
  const bool is_indexed = element > 0 || (declaration != nullptr && declaration->is_array);
  const std::string key = is_indexed ? fmt::format("{}[{}]", location.name, element) : location.name;
  const Declaration* outermost = declaration != nullptr ? declaration : OutermostOf(executable, key);
  const bool starts_as_zero = outermost != nullptr && !outermost->has_initializer && !outermost->binding;
  if (starts_as_zero && text.find_first_not_of("(0, )") == std::string_view::npos)
    return executable.uniforms.Erase(key);
  executable.uniforms.Set(key, text);
}

Executable* UniformTarget(const Step& step) {
  if ((step.variant() & kNamesProgram) != 0) return ExecutableOf(step, step[0]);
  const Context& context = step.context;
  const Program* program =
      context.program || !context.pipeline ? context.program.get() : context.pipeline->active.get();
  return program != nullptr ? program->linked.get() : nullptr;
}

void SetUniform(const Step& step) {
  const size_t first = (step.variant() & kNamesProgram) != 0 ? 2 : 1;
  const int64_t number = step[first - 1].Signed();
  Executable* executable = UniformTarget(step);
  if (executable == nullptr || number < 0 || step.call.size() <= first) return;
  const Executable::Location& location = LocationAt(*executable, number);
  const std::string& name = step.function.core_name;
  if (!name.ends_with('v')) {
    std::string& text = step.Scratch();
    AppendTuple(text, step.call.size() - first, [&](size_t item) { step[first + item].AppendTo(text); });
    SetUnit(*executable, location.variable, location.element, step[first]);
    return SetElement(*executable, location, location.element, text);
  }
  const bool is_matrix = (step.variant() & kIsMatrix) != 0;
  const size_t digit = name.find_first_of("1234");
  const size_t columns = name[digit] - '0';
  const size_t rows = !is_matrix ? 1 : name[digit + 1] == 'x' ? name[digit + 2] - '0' : columns;
  const bool is_transposed = is_matrix && step[first + 1].Unsigned() != 0;
  const Value values = step.call.Last();
  const size_t size = columns * rows;
  for (size_t element = 0; element < values.size() / size; ++element) {
    std::string& text = step.Scratch();
    AppendTuple(text, size, [&](size_t item) {
      values[element * size + (is_transposed ? item % rows * columns + item / rows : item)].AppendTo(text);
    });
    SetUnit(*executable, location.variable, location.element + element, values[element]);
    SetElement(*executable, location, location.element + element, text);
  }
}

void NoteLocation(const Step& step) {
  constexpr uint64_t kUniformInterface = 0x92e1;
  Executable* executable = ExecutableOf(step, step[0]);
  const Value location = step.call.Result();
  if (executable == nullptr || !location || location.Signed() < 0) return;
  if (step.call.size() == 2 || step[1].Unsigned() == kUniformInterface)
    NameLocation(*executable, location.Signed(), step.call.Last().Bytes());
}

void NoteBlockIndex(const Step& step) {
  constexpr uint64_t kUniformBlocks = 0x92e2;
  constexpr uint64_t kStorageBlocks = 0x92e6;
  Executable* executable = ExecutableOf(step, step[0]);
  const uint64_t interface = step.call.size() == 2 ? kUniformBlocks : step[1].Unsigned();
  if (executable == nullptr || !step.call.Result() || (interface != kUniformBlocks && interface != kStorageBlocks))
    return;
  const Port port = interface == kUniformBlocks ? Port::kUniformBuffer : Port::kStorageBuffer;
  executable->block_names[{port, step.call.Result().Unsigned()}] = step.call.Last().Bytes();
}

void NoteBlockName(const Step& step) {
  if (Executable* executable = ExecutableOf(step, step[0]))
    executable->block_names[{Port::kUniformBuffer, step[1].Unsigned()}] = step.call.Last().Bytes();
}

// The variant is the port.
void BindBlock(const Step& step) {
  Executable* executable = ExecutableOf(step, step[0]);
  if (executable == nullptr) return;
  const auto port = static_cast<Port>(step.variant());
  const auto known = executable->block_names.find({port, step[1].Unsigned()});
  const std::string name = known != executable->block_names.end() ? known->second : step[1].Text();
  const Executable::Variable variable = VariableOf(*executable, name);
  SetUnit(*executable, variable, 0, step[2]);
  if (!variable.port_use) executable->reaches_all.set(step.variant());
  SetUnlessInitial(executable->uniforms,
                   fmt::format("{} block {}", port == Port::kUniformBuffer ? "uniform" : "storage", name),
                   step[2].Text(), variable.port_use ? std::to_string(variable.declaration->binding.value_or(0)) : "");
}

void SetAssemblyParameters(const Step& step) {
  Executable* executable = AssemblyAt(step, step[0]);
  if (executable == nullptr) return;
  const bool is_local = step.Is("Local");
  const std::string_view stem = is_local ? "local" : step[0].Unsigned() == kVertexProgram ? "vertex" : "fragment";
  const Value values = step.call.Last();
  for (size_t element = 0; element < std::max<size_t>(values.size() / 4, 1); ++element) {
    std::string& text = step.Scratch();
    AppendTuple(text, 4,
                [&](size_t item) { (values.size() > 0 ? values[4 * element + item] : step[2 + item]).AppendTo(text); });
    SetUnlessInitial(is_local ? executable->uniforms : step.context.assembly_environment,
                     fmt::format("{}[{}]", stem, step[1].Unsigned() + element), text, "(0, 0, 0, 0)");
  }
}

}  // namespace

void DeclareUniforms(Executable& executable) {
  for (const auto& source : executable.sources) {
    executable.reaches_all |= source->interface.reaches_all;
    executable.reads_matrices |= source->interface.reads_matrices;
    for (const Declaration& declaration : source->interface.declarations) Declare(executable, declaration);
  }
  // Past this, it takes a draw less time to look at every unit.
  size_t units = 0;
  for (const Executable::PortUse& use : executable.port_uses) units += use.units.size();
  if (units > kMostUnits) executable.reaches_all.set();
}

Rules UniformRules() {
  using enum Listing;
  return {
      {"Uniform{1,2,3,4}{f,d,i,ui,i64,ui64}{,v}", SetUniform, kNamesObjects},
      {"UniformMatrix{2,3,4,2x3,2x4,3x2,3x4,4x2,4x3}{f,d}v", SetUniform, kNamesObjects, kIsMatrix},
      {"ProgramUniform{1,2,3,4}{f,d,i,ui,i64,ui64}{,v}", SetUniform, kNamesObjects, kNamesProgram},
      {"ProgramUniformMatrix{2,3,4,2x3,2x4,3x2,3x4,4x2,4x3}{f,d}v", SetUniform, kNamesObjects,
       kNamesProgram | kIsMatrix},
      {"GetUniformLocation GetProgramResourceLocation", NoteLocation},
      {"GetUniformBlockIndex GetProgramResourceIndex", NoteBlockIndex},
      {"GetActiveUniformBlockName", NoteBlockName},
      {"UniformBlockBinding", BindBlock, kRuns, static_cast<uint32_t>(Port::kUniformBuffer)},
      {"ShaderStorageBlockBinding", BindBlock, kRuns, static_cast<uint32_t>(Port::kStorageBuffer)},
      {"Program{Env,Local}Parameter4{f,d}{,v} Program{Env,Local}Parameters4fv", SetAssemblyParameters, kStored},
  };
}

}  // namespace assay::apitrace::gl
