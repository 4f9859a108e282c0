// A game loop that draws nothing, and records itself as a real one would. Every run makes the same calls, unless a
// change is planted in it.
//
//   toy_engine [-o FILE] [--plant draw|shader|hitch]

#include <assay/capture.h>

#include <algorithm>
#include <barrier>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

namespace toy {

constexpr int kFrames = 120;
constexpr int kPlantedFrame = 70;

enum class Plant { kNothing, kDraw, kShader, kHitch };

// The world: sparks that fall and bounce.

struct Spark {
  float height;
  float speed;
};
using Sparks = std::vector<Spark>;

Sparks MakeSparks() {
  Sparks sparks(30'000);
  for (size_t index = 0; index < sparks.size(); ++index) sparks[index].height = static_cast<float>(index % 100) / 10;
  return sparks;
}

[[gnu::noinline]] void Integrate(Sparks& sparks, int steps) {
  const float seconds = 1 / (60.0F * static_cast<float>(steps));
  for (Spark& spark : sparks) {
    for (int step = 0; step < steps; ++step) {
      spark.speed -= 9.8F * seconds;
      spark.height += spark.speed * seconds;
      if (spark.height < 0) spark = {0, 0.8F * std::abs(spark.speed)};
    }
  }
}

[[gnu::noinline]] void StepPhysics(Sparks& sparks) {
  ASSAY_ZONE("physics");
  Integrate(sparks, 60);
}

// It works on a copy, so a hitch changes the frame's time and none of its draws.
[[gnu::noinline]] void PredictPaths(Sparks sparks, bool is_hitch) {
  ASSAY_ZONE("pathfinding");
  if (is_hitch) ASSAY_MESSAGE("ai", "the cache of paths is stale");
  Integrate(sparks, is_hitch ? 900 : 20);
}

// Counts the visible sparks on a thread of its own, once for each frame.
class Culler {
 public:
  explicit Culler(const Sparks& sparks) : sparks_(sparks), thread_([this] { Run(); }) {}

  void Begin(int frame) {
    ASSAY_FLOW("job given", frame);
    turn_.arrive_and_wait();
  }

  uint64_t Finish() {
    turn_.arrive_and_wait();
    return visible_;
  }

 private:
  void Run() {
    ASSAY_THREAD_NAME("culler");
    for (int frame = 0; frame < kFrames; ++frame) {
      turn_.arrive_and_wait();
      Cull(frame);
      turn_.arrive_and_wait();
    }
  }

  void Cull(int frame) {
    ASSAY_ZONE("cull");
    ASSAY_FLOW_END("job taken", frame);
    visible_ = std::ranges::count_if(sparks_, [](const Spark& spark) { return spark.height > 1; });
  }

  const Sparks& sparks_;
  uint64_t visible_ = 0;
  std::barrier<> turn_{2};
  std::jthread thread_;
};

// The renderer.

enum Shader : uint8_t { kMeshShader, kLitShader, kGlowShader, kDimShader };
enum Pipeline : uint8_t { kOpaque = 1, kBlended };
enum State : uint8_t { kDepthTest = 1, kDepthWrite = 2 };

void LoadShaders() {
  ASSAY_ZONE("load shaders");
  ASSAY_SHADER_SOURCE(kMeshShader, "void main() {\n  gl_Position = camera * position;\n}\n");
  ASSAY_SHADER_SOURCE(kLitShader, "void main() {\n  colour = albedo * dot(normal, sun);\n}\n");
  ASSAY_SHADER_SOURCE(kGlowShader, "void main() {\n  colour = vec4(1.0, 0.8, 0.2, 1.0);\n}\n");
  ASSAY_SHADER_SOURCE(kDimShader, "void main() {\n  colour = vec4(1.0, 0.8, 0.2, 0.5);\n}\n");
}

void DrawScenery(Plant plant) {
  ASSAY_ZONE("scenery");
  ASSAY_BIND_SHADER(ASSAY_STAGE_VERTEX, kMeshShader);
  ASSAY_BIND_SHADER(ASSAY_STAGE_FRAGMENT, kLitShader);
  ASSAY_DRAW("ground", kOpaque, 6'144, kDepthTest | kDepthWrite);
  ASSAY_DRAW("anvil", kOpaque, plant == Plant::kDraw ? 900 : 1'200, kDepthTest | kDepthWrite);
}

void DrawSparks(uint64_t visible, Plant plant) {
  ASSAY_ZONE("sparks");
  ASSAY_BIND_SHADER(ASSAY_STAGE_FRAGMENT, plant == Plant::kShader ? kDimShader : kGlowShader);
  ASSAY_DRAW("sparks", kBlended, 6 * visible, kDepthTest);
}

// The loop.

[[gnu::noinline]] void Update(Sparks& sparks, Plant plant) {
  ASSAY_ZONE("update");
  StepPhysics(sparks);
  PredictPaths(sparks, plant == Plant::kHitch);
}

void Render(Culler& culler, int frame, Plant plant) {
  ASSAY_ZONE("render");
  culler.Begin(frame);
  DrawScenery(plant);
  const uint64_t visible = culler.Finish();
  ASSAY_COUNTER("visible sparks", visible);
  DrawSparks(visible, plant);
}

[[gnu::noinline]] void Play(Plant planted) {
  ASSAY_THREAD_NAME("game");
  LoadShaders();
  Sparks sparks = MakeSparks();
  Culler culler(sparks);
  ASSAY_MESSAGE("game", "playing " + std::to_string(kFrames) + " frames");
  for (int frame = 0; frame < kFrames; ++frame) {
    const Plant plant = frame == kPlantedFrame ? planted : Plant::kNothing;
    Update(sparks, plant);
    Render(culler, frame, plant);
    ASSAY_FRAME();
  }
}

Plant PlantNamed(std::string_view name) {
  if (name == "draw") return Plant::kDraw;
  if (name == "shader") return Plant::kShader;
  return name == "hitch" ? Plant::kHitch : Plant::kNothing;
}

int Complain(const std::string& text) {
  std::fprintf(stderr, "%s\n", text.c_str());
  return 2;
}

}  // namespace toy

int main(int argc, char** argv) {
  const char* output = nullptr;
  toy::Plant plant = toy::Plant::kNothing;
  for (int index = 1; index < argc; index += 2) {
    const std::string_view option = index + 1 < argc ? argv[index] : "";
    if (option == "-o") {
      output = argv[index + 1];
    } else if (option == "--plant" && toy::PlantNamed(argv[index + 1]) != toy::Plant::kNothing) {
      plant = toy::PlantNamed(argv[index + 1]);
    } else {
      return toy::Complain("usage: toy_engine [-o FILE] [--plant draw|shader|hitch]");
    }
  }

  // Without -o, it is up to ASSAY_CAPTURE in the environment.
  const assay_options options = {.sample_hertz = 1000};
  int error = output != nullptr ? ASSAY_START(output, &options) : 0;
  if (error == 0) {
    toy::Play(plant);
    error = ASSAY_STOP();
  }
  return error == 0 ? 0 : toy::Complain("cannot capture: " + std::generic_category().message(error));
}
