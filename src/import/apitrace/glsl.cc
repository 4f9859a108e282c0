#include "import/apitrace/glsl.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>

namespace assay::apitrace::gl {
namespace {

constexpr size_t kMostDeclarations = 4096;
constexpr size_t kLongestIdentifier = 1024;

bool IsWordPart(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Words and single signs, without comments. A directive ends with the token "\n".
std::vector<std::string_view> Tokenize(std::string_view rest) {
  std::vector<std::string_view> tokens;
  bool is_in_directive = false;
  while (!rest.empty()) {
    size_t length = 1;
    if (rest.starts_with("//")) {
      length = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
    } else if (rest[0] == '\\') {
      length = rest.starts_with("\\\r\n") ? 3 : 2;
    } else if (IsWordPart(rest[0])) {
      length = std::ranges::find_if_not(rest, IsWordPart) - rest.begin();
      tokens.push_back(rest.substr(0, std::min(length, kLongestIdentifier)));
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0 || (rest[0] == '\n' && is_in_directive)) {
      tokens.push_back(rest.substr(0, 1));
      is_in_directive = rest[0] == '#' || (is_in_directive && rest[0] != '\n');
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return tokens;
}

std::optional<uint32_t> DecimalOf(std::string_view token) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
  if (error != std::errc() || end != token.end() || (token.size() > 1 && token[0] == '0')) return std::nullopt;
  return number;
}

std::optional<Port> PortOfType(std::string_view type) {
  if (type == "atomic_uint") return Port::kCounterBuffer;
  for (const auto& [stem, port] :
       {std::pair<std::string_view, Port>("sampler", Port::kTexture), {"image", Port::kImage}}) {
    const size_t at = type.find(stem);
    if (at > 1 || (at == 1 && type[0] != 'i' && type[0] != 'u')) continue;
    const std::string_view shape = type.substr(at + stem.size());
    for (const std::string_view start : {"1D", "2D", "3D", "Cube", "Buffer", "External"}) {
      if (shape.starts_with(start)) return port;
    }
  }
  return std::nullopt;
}

bool IsQualifier(std::string_view word) {
  return std::ranges::count(std::initializer_list<std::string_view>{"lowp", "mediump", "highp", "coherent", "volatile",
                                                                    "restrict", "readonly", "writeonly"},
                            word) > 0;
}

class GlslScanner {
 public:
  explicit GlslScanner(std::string_view source) : tokens_(Tokenize(source)) {}

  ShaderInterface Scan() && {
    found_.reads_matrices = std::ranges::any_of(tokens_, [](std::string_view token) {
      return token == "ftransform" || (token.starts_with("gl_") && token.find("Matrix") != std::string_view::npos);
    });
    for (int64_t parentheses = 0; next_ < tokens_.size();) {
      const std::string_view token = Take();
      parentheses += static_cast<int>(token == "(") - static_cast<int>(token == ")");
      if (token == "#") {
        ReadDirective();
      } else if (token == "layout") {
        ReadLayout();
      } else if (token == "precision") {
        next_ += 2;
      } else if (token == "uniform" || (token == "buffer" && !Peek().empty() && IsWordPart(Peek()[0]))) {
        ReadDeclaration(token == "buffer" ? Port::kStorageBuffer : Port::kUniformBuffer);
      } else if (token == ";") {
        layout_ = {};
      } else if (parentheses <= 0) {
        ReachAll(PortOfType(token));  // A member of a structure.
      }
    }
    return std::move(found_);
  }

 private:
  struct Layout {
    std::optional<uint32_t> location;
    std::optional<uint32_t> binding;
    bool is_unclear = false;
  };

  std::string_view Peek(size_t ahead = 0) const { return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : ""; }
  std::string_view Take() { return next_ < tokens_.size() ? tokens_[next_++] : ""; }
  bool TakeIf(std::string_view token) { return Peek() == token && !Take().empty(); }
  void ReachAll(std::optional<Port> port) {
    if (port) found_.reaches_all.set(static_cast<size_t>(*port));
  }

  void ReadDirective() {
    for (std::string_view token; !(token = Take()).empty() && token != "\n";) {
      ReachAll(PortOfType(token));
      if (token == "uniform" || token == "buffer" || token == "binding" || token == "include") found_.reaches_all.set();
    }
  }

  void ReadLayout() {
    for (std::string_view token; !(token = Take()).empty() && token != ")";) {
      if ((token != "location" && token != "binding") || !TakeIf("=")) continue;
      const std::optional<uint32_t> number = Peek(1) == "," || Peek(1) == ")" ? DecimalOf(Peek()) : std::nullopt;
      // Two bindings come from the branches of an #if.
      layout_.is_unclear |= token == "binding" && (!number || layout_.binding);
      (token == "location" ? layout_.location : layout_.binding) = number;
    }
  }

  void ReadArraySize(Declaration& declaration) {
    while (TakeIf("[")) {
      declaration.elements = Peek(1) == "]" && !declaration.is_array ? DecimalOf(Peek()) : std::nullopt;
      declaration.is_array = true;
      while (next_ < tokens_.size() && Take() != "]") continue;
    }
  }

  void SkipInitializer() {
    for (int64_t depth = 0; next_ < tokens_.size() && Peek() != ";" && (depth > 0 || Peek() != ",");) {
      const std::string_view token = Take();
      depth += static_cast<int>(token == "(" || token == "{") - static_cast<int>(token == ")" || token == "}");
    }
  }

  void ReadDeclaration(Port block_port) {
    while (IsQualifier(Peek()) || Peek() == "layout") {
      if (Take() == "layout") ReadLayout();
    }
    if (Peek() == ";") return;
    Declaration common{.type = std::string(Take()), .location = layout_.location, .binding = layout_.binding};
    if (TakeIf("{")) {
      while (next_ < tokens_.size() && Peek() != "}") ReachAll(PortOfType(Take()));
      if (Peek(2) == "[") ReachAll(block_port);
      common.name = common.type;
      common.port = block_port;
      return Add(common);
    }
    common.port = PortOfType(common.type);
    ReadArraySize(common);
    do {
      Declaration declaration = common;
      declaration.name = Take();
      ReadArraySize(declaration);
      declaration.has_initializer = TakeIf("=");
      if (declaration.has_initializer) SkipInitializer();
      if (Peek() == "," || Peek() == ";") {
        Add(declaration);
      } else {
        // A macro stands somewhere in it.
        ReachAll(PortOfType(declaration.name));
        ReachAll(common.port.value_or(block_port));
      }
    } while (TakeIf(","));
  }

  void Add(const Declaration& declaration) {
    if (layout_.is_unclear || !declaration.elements) ReachAll(declaration.port);
    if (found_.declarations.size() < kMostDeclarations) return found_.declarations.push_back(declaration);
    found_.reaches_all.set();
  }

  std::vector<std::string_view> tokens_;
  size_t next_ = 0;
  Layout layout_;
  ShaderInterface found_;
};

}  // namespace

ShaderInterface ScanGlsl(std::string_view source) { return GlslScanner(source).Scan(); }

size_t ComponentsOf(std::string_view type) {
  if (type == "float" || type == "double" || type == "int" || type == "uint" || type == "bool") return 1;
  const auto dimension = [&](size_t at) -> size_t {
    return at < type.size() && type[at] >= '2' && type[at] <= '4' ? type[at] - '0' : 0;
  };
  if (const size_t at = type.find("vec"); at <= 1) return dimension(at + 3);
  if (const size_t at = type.find("mat"); at <= 1) return dimension(at + 3) * dimension(type.size() - 1);
  return PortOfType(type) ? 1 : 0;
}

}  // namespace assay::apitrace::gl
