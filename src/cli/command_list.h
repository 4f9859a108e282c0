#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::cli {

// The command line as the parser knows it, from which the completions and the man page are made.
struct CommandList {
  struct Option {
    std::string letter;  // Either may be empty. They have no dashes.
    std::string word;
    std::string value;  // Such as "FILE" or "text|json". Empty for a flag.
    std::string help;
  };
  struct Entry {
    std::string name;
    std::string purpose;
    std::string examples;
    std::vector<Option> options;
  };

  Entry program;
  std::vector<Entry> commands;
};

// `kind` is bash, zsh, fish or man. Throws Error for another.
std::string Generate(const CommandList& list, std::string_view kind);

}  // namespace assay::cli
