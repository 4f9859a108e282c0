#include "cli/command_list.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "assay/error.h"
#include "base/text.h"

namespace assay::cli {
namespace {

// Separated by spaces. Empty unless its value is one of a list.
std::string ChoicesOf(const CommandList::Option& option) {
  return option.value.find('|') == std::string::npos ? "" : absl::StrReplaceAll(option.value, {{"|", " "}});
}

std::string BashCompletions(const CommandList& list) {
  std::string names;
  std::string cases;
  for (const CommandList::Entry& command : list.commands) {
    names += command.name + " ";
    std::string flags;
    for (const CommandList::Option& option : command.options) {
      flags += fmt::format("--{} ", option.word);
      if (const std::string choices = ChoicesOf(option); !choices.empty())
        cases += fmt::format("    '{} --{} '*) words='{}' ;;\n", command.name, option.word, choices);
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, flags);
  }
  return fmt::format(R"(_assay() {{
  local words=
  case "${{COMP_WORDS[1]}} $3 $2" in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _assay assay
)",
                     cases, names);
}

std::string ZshCompletions(const CommandList& list) {
  std::string names;
  std::string cases;
  for (const CommandList::Entry& command : list.commands) {
    names += " " + ShellWord(command.name + ":" + command.purpose);
    cases += fmt::format("  {}) _arguments '*:trace:_files'", command.name);
    for (const CommandList::Option& option : command.options) {
      const std::string choices = ChoicesOf(option);
      const std::string value = option.value.empty() ? ""
                                : choices.empty()    ? ":value:_files"
                                                     : ":value:(" + choices + ")";
      const std::string help = absl::StrReplaceAll(option.help, {{"[", "\\["}, {"]", "\\]"}});
      cases += " \\\n    " + ShellWord(fmt::format("*--{}[{}]{}", option.word, help, value));
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef assay
local -a commands=({} )
if ((CURRENT == 2)); then
  _describe command commands
  _files
  return
fi
case $words[2] in
{}  *) _files ;;
esac
)",
                     names, cases);
}

std::string FishCompletions(const CommandList& list) {
  std::string text;
  for (const CommandList::Entry& command : list.commands) {
    text += fmt::format("complete -c assay -n __fish_use_subcommand -a {} -d {}\n", command.name,
                        ShellWord(command.purpose));
    for (const CommandList::Option& option : command.options) {
      const std::string choices = ChoicesOf(option);
      const std::string value = option.value.empty() ? "" : choices.empty() ? " -r" : " -x -a " + ShellWord(choices);
      text += fmt::format("complete -c assay -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n", command.name,
                          option.word, value, ShellWord(option.help));
    }
  }
  return text;
}

std::string ManPage(const CommandList& list) {
  const auto roff = [](const std::string& text) {
    return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", "\n\\&"}});
  };
  std::string text = fmt::format(
      ".TH ASSAY 1 \"\" \"assay {}\"\n.SH NAME\nassay \\- verify and analyse performance traces\n"
      ".SH SYNOPSIS\n.B assay\n[\\fICOMMAND\\fR] \\fITRACE\\fR... [\\fIOPTIONS\\fR]\n"
      ".SH DESCRIPTION\n{}\n.PP\n.nf\n{}\n.fi\n.SH COMMANDS\n",
      ASSAY_VERSION, roff(list.program.purpose), roff(list.program.examples));
  for (const CommandList::Entry& command : list.commands) {
    text += fmt::format(".SS {}\n{}\n.PP\n.nf\n{}\n.fi\n", roff(command.name), roff(command.purpose),
                        roff(command.examples));
    for (const auto& [letter, word, value, help] : command.options) {
      text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n",
                          roff(letter.empty() ? "--" + word : fmt::format("-{}, --{}", letter, word)), roff(value),
                          roff(help));
    }
  }
  return text;
}

}  // namespace

std::string Generate(const CommandList& list, std::string_view kind) {
  if (kind == "bash") return BashCompletions(list);
  if (kind == "zsh") return ZshCompletions(list);
  if (kind == "fish") return FishCompletions(list);
  if (kind == "man") return ManPage(list);
  throw Error("--generate takes bash, zsh, fish, man, not " + Excerpt(kind));
}

}  // namespace assay::cli
