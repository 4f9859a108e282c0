// The matrix stacks of the fixed pipeline.

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "import/apitrace/gl_programs.h"

namespace assay::apitrace::gl {
namespace {

constexpr size_t kDeepestMatrixStack = 256;
constexpr size_t kMostMatrixStacks = 128;

using WideMatrix = std::array<double, 16>;

// The forms of direct state access, such as glMatrixLoadfEXT, give the mode first.
bool NamesMode(const Step& step) { return step.function.core_name.starts_with("glMatrix"); }

std::string ModeName(const Context& context, Value mode) {
  constexpr uint64_t kTextureMode = 0x1702;
  return mode.Unsigned() == kTextureMode ? fmt::format("GL_TEXTURE{}", context.active_unit) : mode.Text();
}

Matrices::Stack& EditStack(const Step& step) {
  Matrices& matrices = step.context.matrices;
  auto found = NamesMode(step) ? matrices.stacks.end() : matrices.stacks.find(matrices.mode);
  if (found == matrices.stacks.end()) {
    std::string mode = NamesMode(step) ? ModeName(step.context, step[0]) : matrices.mode;
    if (mode == "GL_TEXTURE") mode += std::to_string(step.context.active_unit);
    if (matrices.stacks.size() >= kMostMatrixStacks && !matrices.stacks.contains(mode)) mode = "other";
    found = matrices.stacks.try_emplace(mode).first;
  }
  found->second.has_changed = true;
  return found->second;
}

template <size_t kCount>
std::array<double, kCount> NumbersOf(const Step& step) {
  const size_t first = NamesMode(step) ? 1 : 0;
  const double unit = step.function.core_name.ends_with('x') ? 1.0 / 65536 : 1;
  std::array<double, kCount> numbers{};
  for (size_t item = 0; item < kCount; ++item)
    numbers.at(item) = unit * (kCount == WideMatrix().size() ? step[first][item] : step[first + item]).Real();
  return numbers;
}

// GL keeps floats. Rounding to them also hides the last bits, in which one machine's sine differs from another's.
void MultiplyBy(const Step& step, const WideMatrix& right) {
  Matrix& top = EditStack(step).top;
  const Matrix left = top;
  for (size_t cell = 0; cell < top.size(); ++cell) {
    double sum = 0;
    for (size_t term = 0; term < 4; ++term) sum += left[4 * term + cell % 4] * right[cell / 4 * 4 + term];
    top[cell] = static_cast<float>(sum);
  }
}

void SetMatrixMode(const Step& step) { step.context.matrices.mode = step[0].Text(); }
void LoadIdentity(const Step& step) { EditStack(step).top = kIdentity; }

void MultiplyMatrix(const Step& step) {
  const WideMatrix given = NumbersOf<16>(step);
  WideMatrix matrix = given;
  if (step.Is("Transpose")) {
    for (size_t cell = 0; cell < matrix.size(); ++cell) matrix.at(cell) = given.at(cell % 4 * 4 + cell / 4);
  }
  MultiplyBy(step, matrix);
}

void LoadMatrix(const Step& step) {
  LoadIdentity(step);
  MultiplyMatrix(step);
}

void Translate(const Step& step) {
  const auto [x, y, z] = NumbersOf<3>(step);
  MultiplyBy(step, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1});
}

void Scale(const Step& step) {
  const auto [x, y, z] = NumbersOf<3>(step);
  MultiplyBy(step, {x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1});
}

void Rotate(const Step& step) {
  const auto [degrees, axis_x, axis_y, axis_z] = NumbersOf<4>(step);
  const double length = std::sqrt(axis_x * axis_x + axis_y * axis_y + axis_z * axis_z);
  if (length == 0) return;
  const double x = axis_x / length;
  const double y = axis_y / length;
  const double z = axis_z / length;
  const double s = std::sin(degrees * std::numbers::pi / 180);
  const double c = std::cos(degrees * std::numbers::pi / 180);
  const double t = 1 - c;
  MultiplyBy(step, {t * x * x + c, t * x * y + s * z, t * x * z - s * y, 0,  //
                    t * x * y - s * z, t * y * y + c, t * y * z + s * x, 0,  //
                    t * x * z + s * y, t * y * z - s * x, t * z * z + c, 0,  //
                    0, 0, 0, 1});
}

void Project(const Step& step) {
  const auto [left, right, bottom, top, near, far] = NumbersOf<6>(step);
  const double width = right - left;
  const double height = top - bottom;
  const double depth = far - near;
  if (width == 0 || height == 0 || depth == 0) return;
  const double x = (right + left) / width;
  const double y = (top + bottom) / height;
  const double z = (far + near) / depth;
  if (step.Is("Ortho"))
    return MultiplyBy(step, {2 / width, 0, 0, 0, 0, 2 / height, 0, 0, 0, 0, -2 / depth, 0, -x, -y, -z, 1});
  MultiplyBy(step,
             {2 * near / width, 0, 0, 0, 0, 2 * near / height, 0, 0, x, y, -z, -1, 0, 0, -2 * far * near / depth, 0});
}

void PushMatrix(const Step& step) {
  Matrices::Stack& stack = EditStack(step);
  if (stack.below.size() < kDeepestMatrixStack) stack.below.push_back(stack.top);
}

void PopMatrix(const Step& step) {
  Matrices::Stack& stack = EditStack(step);
  if (stack.below.empty()) return;
  stack.top = stack.below.back();
  stack.below.pop_back();
}

}  // namespace

std::string TextOf(std::span<const float> numbers) {
  std::string text;
  text.reserve(12 * numbers.size());
  AppendTuple(text, numbers.size(), [&](size_t item) { AppendNumber(text, numbers[item]); });
  return text;
}

const Matrix& ModelView(Context& context) {
  const auto found = context.matrices.stacks.find(Matrices::kModelView);
  return found == context.matrices.stacks.end() ? kIdentity : found->second.top;
}

StateId MatrixState(const Step& step) {
  StateTable& fields = step.context.matrices.fields;
  for (auto& [mode, stack] : step.context.matrices.stacks) {
    if (std::exchange(stack.has_changed, false))
      stack.top == kIdentity ? fields.Erase(mode) : fields.Set(mode, TextOf(stack.top));
  }
  return fields.Commit(step.builder());
}

Rules MatrixRules() {
  using enum Listing;
  return {
      {"MatrixMode", SetMatrixMode, kStored},
      {"{,Matrix}LoadIdentity", LoadIdentity, kStored},
      {"Load{,Transpose}Matrix{f,d,x} MatrixLoad{,Transpose}{f,d}", LoadMatrix, kStored},
      {"Mult{,Transpose}Matrix{f,d,x} MatrixMult{,Transpose}{f,d}", MultiplyMatrix, kStored},
      {"{,Matrix}Translate{f,d,x}", Translate, kStored},
      {"{,Matrix}Scale{f,d,x}", Scale, kStored},
      {"{,Matrix}Rotate{f,d,x}", Rotate, kStored},
      {"{,Matrix}{Ortho,Frustum}{,f,x}", Project, kStored},
      {"PushMatrix MatrixPush", PushMatrix, kStored},
      {"PopMatrix MatrixPop", PopMatrix, kStored},
  };
}

}  // namespace assay::apitrace::gl
