// Shaders, programs, pipelines and assembly programs.

#include "import/apitrace/gl_programs.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/apitrace/gl_enums.h"

namespace assay::apitrace::gl {
namespace {

struct Stage {
  uint64_t shader_type;
  uint64_t pipeline_bit;
};
// In the order of kStageNames.
constexpr auto kStages = std::to_array<Stage>({{0x8b31, 0x1},
                                               {0x8e88, 0x8},
                                               {0x8e87, 0x10},
                                               {0x8dd9, 0x4},
                                               {0x8b30, 0x2},
                                               {0x91b9, 0x20},
                                               {0x955a, 0x80},
                                               {0x9559, 0x40}});
static_assert(kStages.size() == kStageNames.size());

constexpr size_t kMostAttached = 256;
constexpr size_t kMostLinkOptions = 256;

using StageSources = std::array<StringId, kStageNames.size()>;

size_t StageOf(Value type) {
  return (std::ranges::find(kStages, type.Unsigned(), &Stage::shader_type) - kStages.begin()) % kStages.size();
}

StateId ShaderState(const Step& step, const StageSources& sources) {
  return step.tracker.caches.shaders.Get(step.builder(), DigestOfItems<StringId>(sources), [&](StateTable& fields) {
    for (size_t stage = 0; stage < sources.size(); ++stage) {
      if (sources.at(stage)) fields.Set(kStageNames.at(stage), step.builder().trace().dictionary[sources.at(stage)]);
    }
  });
}

std::shared_ptr<const Source> JoinSource(const Step& step, Value pieces, Value lengths) {
  std::string text;
  for (size_t piece = 0; piece < pieces.size(); ++piece) {
    const int64_t length = lengths[piece] ? lengths[piece].Signed() : -1;
    text += pieces[piece].Bytes().substr(0, length < 0 ? std::string_view::npos : length);
  }
  return std::make_shared<Source>(Source{step.builder().Intern(text), ScanGlsl(text)});
}

std::shared_ptr<const Source> OpaqueSource(const Step& step, std::string_view text) {
  return std::make_shared<Source>(Source{step.builder().Intern(text), ShaderInterface::Opaque()});
}

void Link(const Step& step, Program& program, std::vector<Shader> shaders) {
  const Dictionary& dictionary = step.builder().trace().dictionary;
  std::erase_if(shaders, [](const Shader& shader) { return !shader.compiled; });
  uint64_t cost = 0;
  for (const Shader& shader : shaders)
    cost += shader.compiled->interface.declarations.size() + dictionary[shader.compiled->text].size() / 4096;
  if (!step.tracker.budget.Spend(cost, step.tracker.caller))
    return step.builder().AddGap(Level::kShader, "links, as they repeat more source than the limit");
  // The order in which the shaders of one stage were attached means nothing.
  std::ranges::sort(shaders, {},
                    [&](const Shader& each) { return std::pair(each.stage, dictionary[each.compiled->text]); });
  auto executable = std::make_shared<Executable>();
  std::array<std::string, kStageNames.size()> joined;
  for (const Shader& shader : shaders) {
    executable->sources.push_back(shader.compiled);
    StringId& first = executable->stages.at(shader.stage);
    std::string& text = joined.at(shader.stage);
    if (first)
      text.append(text.empty() ? dictionary[first] : "").append("\n").append(dictionary[shader.compiled->text]);
    if (!first) first = shader.compiled->text;
  }
  for (size_t stage = 0; stage < joined.size(); ++stage) {
    if (!joined.at(stage).empty()) executable->stages.at(stage) = step.builder().Intern(joined.at(stage));
  }
  executable->shaders = ShaderState(step, executable->stages);
  executable->attribute_names = program.attribute_names;
  for (const auto& [key, text] : program.link_options) executable->uniforms.Set(key, text);
  DeclareUniforms(*executable);
  program.before_link = std::exchange(program.linked, std::move(executable));
}

void CreateShader(const Step& step) {
  if (const auto shader = step.shared().shaders.Renew(step.call.Result())) shader->stage = StageOf(step[0]);
}

void CreateProgram(const Step& step) { step.shared().programs.Renew(step.call.Result()); }

void CreateShaderProgram(const Step& step) {
  if (const auto program = step.shared().programs.Renew(step.call.Result()))
    Link(step, *program, {{.stage = StageOf(step[0]), .compiled = JoinSource(step, step[2], {})}});
}

void ShaderSource(const Step& step) {
  if (const auto shader = step.shared().shaders.Get(step[0])) shader->source = JoinSource(step, step[2], step[3]);
}

void CompileShader(const Step& step) {
  if (const auto shader = step.shared().shaders.Get(step[0])) shader->compiled = shader->source;
}

void ShaderBinary(const Step& step) {
  const auto source = OpaqueSource(step, "binary, " + step[3].AsBlob().Text());
  for (const Value name : step[1]) {
    if (const auto shader = step.shared().shaders.Get(name)) shader->source = shader->compiled = source;
  }
}

void SpecializeShader(const Step& step) {
  const auto shader = step.shared().shaders.Get(step[0]);
  if (!shader || !shader->source) return;
  shader->compiled = OpaqueSource(
      step, fmt::format("{}, entry {}, constants {} = {}", step.builder().trace().dictionary[shader->source->text],
                        step[1].Text(), step[3].Text(), step[4].Text()));
}

void AttachShader(const Step& step) {
  const auto program = step.shared().programs.Get(step[0]);
  const auto shader = step.shared().shaders.Get(step[1]);
  if (!program || !shader) return;
  std::erase(program->attached, shader);
  if (!step.Is("Detach") && program->attached.size() < kMostAttached) program->attached.push_back(shader);
}

void LinkProgram(const Step& step) {
  const auto program = step.shared().programs.Get(step[0]);
  if (!program) return;
  std::vector<Shader> shaders;
  for (const auto& shader : program->attached) shaders.push_back(*shader);
  Link(step, *program, std::move(shaders));
}

// A binary does not say which stages it has.
void ProgramBinary(const Step& step) {
  const auto source = OpaqueSource(step, "binary, " + step[2].AsBlob().Text());
  if (const auto program = step.shared().programs.Get(step[0]))
    Link(step, *program,
         {{kVertexStage, source, source}, {kFragmentStage, source, source}, {kComputeStage, source, source}});
}

// Only the program's own question shows that a link failed.
void NoteLinkStatus(const Step& step) {
  constexpr uint64_t kLinkStatus = 0x8b82;
  if (step[1].Unsigned() != kLinkStatus || !step[2][0] || step[2][0].Unsigned() != 0) return;
  if (const auto program = step.shared().programs.Get(step[0])) program->linked = program->before_link;
}

void BindAttributeName(const Step& step) {
  const auto program = step.shared().programs.Get(step[0]);
  if (!program || step[1].Unsigned() >= kPosition) return;
  const StringId name = step.builder().Intern(step[2].Bytes());
  std::ranges::replace(program->attribute_names, name, StringId{});
  program->attribute_names.at(step[1].Unsigned()) = name;
}

void SetLinkOption(const Step& step, const std::string& key, std::string text) {
  const auto program = step.shared().programs.Get(step[0]);
  if (program && program->link_options.size() < kMostLinkOptions) program->link_options[key] = std::move(text);
}

void BindOutput(const Step& step) {
  const uint64_t index = step.Is("Indexed") ? step[2].Unsigned() : 0;
  SetLinkOption(step, "output " + step.call.Last().Text(),
                fmt::format("color {}, index {}", step[1].Unsigned(), index));
}

void FeedbackVaryings(const Step& step) {
  SetLinkOption(step, "feedback varyings", step[2].Text() + ", " + step[3].Text());
}

void UseProgram(const Step& step) { step.context.program = step.shared().programs.Get(step[0]); }
void BindPipeline(const Step& step) { step.context.pipeline = step.context.pipelines.Get(step[0]); }

void DeletePipelines(const Step& step) {
  for (const Value name : step[1]) {
    if (step.context.pipelines.Remove(name) == step.context.pipeline) step.context.pipeline = nullptr;
  }
}

void UseProgramStages(const Step& step) {
  const auto pipeline = step.context.pipelines.Get(step[0]);
  for (size_t stage = 0; pipeline && stage < kStages.size(); ++stage) {
    if ((step[1].Unsigned() & kStages.at(stage).pipeline_bit) != 0)
      pipeline->stages.at(stage) = step.shared().programs.Get(step[2]);
  }
}

void ActivateProgram(const Step& step) {
  if (const auto pipeline = step.context.pipelines.Get(step[0])) pipeline->active = step.shared().programs.Get(step[1]);
}

std::shared_ptr<Program>* AssemblyBinding(Context& context, Value target) {
  if (target.Unsigned() != kVertexProgram && target.Unsigned() != kFragmentProgram) return nullptr;
  return &context.assembly_programs.at(target.Unsigned() == kFragmentProgram ? 1 : 0);
}

void BindAssembly(const Step& step) {
  if (auto* binding = AssemblyBinding(step.context, step[0])) *binding = step.shared().assembly_programs.Get(step[1]);
}

void LoadAssembly(const Step& step) {
  Executable* executable = AssemblyAt(step, step[0]);
  if (executable == nullptr) return step.builder().AddGap(Level::kShader, "assembly programs of vendors' own stages");
  const std::string_view text = step[3].Bytes();
  executable->stages.at(step[0].Unsigned() == kFragmentProgram ? kFragmentStage : kVertexStage) =
      step.builder().Intern(text.empty() ? step[3].Text() : text);
}

void DeleteAssembly(const Step& step) {
  for (const Value name : step[1])
    std::ranges::replace(step.context.assembly_programs, step.shared().assembly_programs.Remove(name), nullptr);
}

// For stages that come from several programs, or from none.
Shading CombinedShading(const Step& step, bool is_dispatch) {
  Context& context = step.context;
  Shading shading{.label = context.pipeline ? context.pipeline->label : StringId{}};
  StageSources sources;
  std::array<StateId, kStageNames.size() + 2> uniforms;
  for (size_t stage = 0; stage < sources.size(); ++stage) {
    const Program* program = context.pipeline ? context.pipeline->stages.at(stage).get() : nullptr;
    const size_t assembly = stage == kFragmentStage ? 1 : 0;
    if (program == nullptr && (stage == kVertexStage || stage == kFragmentStage) &&
        context.is_assembly_enabled.at(assembly)) {
      program = context.assembly_programs.at(assembly).get();
      uniforms.at(sources.size()) = context.assembly_environment.Commit(step.builder());
    }
    Executable* executable = program != nullptr ? program->linked.get() : nullptr;
    if (executable == nullptr || !executable->stages.at(stage) || is_dispatch != (stage == kComputeStage)) continue;
    sources.at(stage) = executable->stages.at(stage);
    uniforms.at(stage) = executable->uniforms.Commit(step.builder());
    if (std::ranges::count(shading.executables, executable) == 0) shading.executables.push_back(executable);
    if (stage == kVertexStage) shading.vertex = executable;
    if (stage == kFragmentStage) shading.fragment = executable;
  }
  if (!is_dispatch && (shading.vertex == nullptr || shading.vertex->reads_matrices))
    uniforms.back() = MatrixState(step);
  shading.shaders = ShaderState(step, sources);
  shading.uniforms =
      step.tracker.caches.uniforms.Get(step.builder(), DigestOfItems<StateId>(uniforms), [&](StateTable& fields) {
        for (size_t stage = 0; stage < sources.size(); ++stage) fields.Set(kStageNames.at(stage), uniforms.at(stage));
        fields.Set("environment", uniforms.at(sources.size()));
        fields.Set("fixed-function", uniforms.back());
      });
  return shading;
}

}  // namespace

Executable* ExecutableOf(const Step& step, Value program) {
  const auto found = step.shared().programs.Get(program);
  return found ? found->linked.get() : nullptr;
}

Executable* AssemblyAt(const Step& step, Value target) {
  std::shared_ptr<Program>* binding = AssemblyBinding(step.context, target);
  if (binding == nullptr) return nullptr;
  if (!*binding) *binding = std::make_shared<Program>();
  std::shared_ptr<Executable>& executable = (*binding)->linked;
  if (!executable) executable = std::make_shared<Executable>(Executable{.reaches_all = ~0ULL, .reads_matrices = true});
  return executable.get();
}

Shading ShadingOf(const Step& step, bool is_dispatch) {
  const Program* program = step.context.program.get();
  if (program == nullptr || !program->linked) return CombinedShading(step, is_dispatch);
  Executable& executable = *program->linked;
  Shading shading{.executables = {&executable}, .shaders = executable.shaders, .label = program->label};
  if (executable.stages[kVertexStage]) shading.vertex = &executable;
  if (executable.stages[kFragmentStage]) shading.fragment = &executable;
  if (!is_dispatch && (shading.vertex == nullptr || executable.reads_matrices))
    executable.uniforms.Set("fixed-function", MatrixState(step));
  shading.uniforms = executable.uniforms.Commit(step.builder());
  return shading;
}

Rules ProgramRules() {
  using enum Listing;
  return {
      {"CreateShader{,Object}", CreateShader},
      {"CreateProgram{,Object}", CreateProgram},
      {"CreateShaderProgramv", CreateShaderProgram},
      {"ShaderSource", ShaderSource},
      {"CompileShader", CompileShader},
      {"ShaderBinary", ShaderBinary},
      {"SpecializeShader", SpecializeShader},
      {"{Attach,Detach}{Shader,Object}", AttachShader},
      {"LinkProgram", LinkProgram},
      {"ProgramBinary", ProgramBinary},
      {"GetProgramiv GetObjectParameteriv", NoteLinkStatus},
      {"BindAttribLocation", BindAttributeName},
      {"BindFragDataLocation{,Indexed}", BindOutput},
      {"TransformFeedbackVaryings", FeedbackVaryings},
      {"UseProgram{,Object}", UseProgram, kNamesObjects},
      {"BindProgramPipeline", BindPipeline},
      {"DeleteProgramPipelines", DeletePipelines},
      {"UseProgramStages", UseProgramStages},
      {"ActiveShaderProgram", ActivateProgram},
      {"BindProgram", BindAssembly, kNamesObjects},
      {"ProgramString", LoadAssembly, kStored},
      {"DeletePrograms", DeleteAssembly},
  };
}

}  // namespace assay::apitrace::gl
