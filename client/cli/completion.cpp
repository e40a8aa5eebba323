#include "vexform/client/cli/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace vexform::cli {
namespace {

// CLI11 shows an option's choices only in its type's name, as NAME:{a,b}.
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t start = type.find('{');
  std::string words = start == std::string::npos ? "" : type.substr(start + 1, type.find('}') - start - 1);
  std::ranges::replace(words, ',', ' ');
  return words;
}

std::string fish_script(const CLI::App& app) {
  std::string script;
  const auto add_options = [&](const CLI::App& owner, const std::string& condition) {
    for (const CLI::Option* option : owner.get_options()) {
      const std::string choices = choices_of(*option);
      for (const std::string& name : option->get_lnames())
        script += fmt::format("complete -c vexform{} -l {}{}\n", condition, name,
                              choices.empty() ? "" : " -xa '" + choices + "'");
    }
  };
  add_options(app, "");
  for (const CLI::App* command : app.get_subcommands({})) {
    script += fmt::format("complete -c vexform -f -n __fish_use_subcommand -a {}\n", command->get_name());
    add_options(*command, fmt::format(" -n '__fish_seen_subcommand_from {}'", command->get_name()));
  }
  return script;
}

std::string bash_script(const CLI::App& app) {
  std::map<std::string, std::string> choices;
  const auto options_of = [&](const CLI::App& owner) {
    std::string words;
    for (const CLI::Option* option : owner.get_options()) {
      for (const std::string& name : option->get_lnames()) {
        words += " --" + name;
        if (!choices_of(*option).empty()) choices[name] = choices_of(*option);
      }
    }
    return words;
  };
  std::string commands;
  std::string by_command;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands += ' ' + command->get_name();
    by_command += fmt::format("      {}) commands= words=\"{}\"; break ;;\n", command->get_name(),
                              options_of(*command));
  }
  const std::string shared = options_of(app);
  std::string by_option;
  for (const auto& [name, words] : choices)
    by_option += fmt::format("    --{}) words=\"{}\" ;;\n", name, words);
  return fmt::format(R"(_vexform() {{
  local word typed=${{COMP_WORDS[COMP_CWORD]}} commands="{}" words=
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  case $typed in
    -*) words="$words{}" ;;
    *) words=$commands ;;
  esac
  case ${{COMP_WORDS[COMP_CWORD-1]}} in
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
}}
complete -o default -F _vexform vexform
)",
                     commands, by_command, shared, by_option);
}

}  // namespace

std::string completion_script(const CLI::App& app, Shell shell) {
  if (shell == Shell::kFish) return fish_script(app);
  return (shell == Shell::kZsh ? "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" : "") +
         bash_script(app);
}

}  // namespace vexform::cli
