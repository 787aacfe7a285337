#include <fmt/format.h>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "render/help.hpp"

namespace inject::render {
namespace {

using tool::all_commands;
using tool::Command;
using tool::common_options;
using tool::Option;

std::string long_names(std::span<const Option> options) {
  std::string names;
  for (const Option& option : options) names += fmt::format(" --{}", option.name);
  return names;
}

std::string command_names() {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) names.emplace_back(command.name);
  return join(names, " ");
}

// Applies `pattern` to each command's name and its options.
std::string for_each_command(fmt::format_string<std::string_view, std::string> pattern) {
  std::string lines;
  for (const Command& command : all_commands()) {
    lines += fmt::format(pattern, std::string_view(command.name), long_names(command.options));
  }
  return lines;
}

// Only digits are taken from `ps --quiet`, so no text of a target's reaches the shell.
std::string bash_script() {
  return fmt::format(R"script(_inject_agent() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command='' options='{0}' word words
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ -z $command ]] || break
    case $word in
{1}    esac
  done
  if [[ $previous == -p || $previous == --pid ]]; then
    words=$(inject-agent ps --quiet 2>/dev/null)
  elif [[ $current == -* ]]; then
    words=$options
  elif [[ -z $command ]]; then
    words="{2} $(inject-agent ps --quiet 2>/dev/null)"
  fi
  mapfile -t COMPREPLY < <(compgen -W "${{words-}}" -- "$current")
}}
complete -o default -F _inject_agent inject-agent
)script",
                     long_names(common_options()), for_each_command("      {}) command=$word options+='{}' ;;\n"),
                     command_names());
}

std::string zsh_script() {
  return fmt::format(R"script(#compdef inject-agent
_inject-agent() {{
  local chosen='' offered='{0}' word
  for word in ${{words[2,CURRENT-1]}}; do
    [[ -z $chosen ]] || break
    case $word in
{1}    esac
  done
  if [[ ${{words[CURRENT-1]}} == (-p|--pid) ]]; then
    compadd -- $(inject-agent ps --quiet 2>/dev/null)
  elif [[ ${{words[CURRENT]}} == -* ]]; then
    compadd -- ${{=offered}}
  elif [[ -z $chosen ]]; then
    compadd -- {2} $(inject-agent ps --quiet 2>/dev/null)
  else
    _files
  fi
}}
if [[ ${{funcstack[1]-}} == _inject-agent ]]; then _inject-agent "$@"; else compdef _inject-agent inject-agent; fi
)script",
                     long_names(common_options()), for_each_command("      {}) chosen=$word offered+='{}' ;;\n"),
                     command_names());
}

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text)
    quoted += letter == '\'' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return quoted + "'";
}

std::string fish_script() {
  constexpr std::string_view kPids = "'(inject-agent ps --quiet 2>/dev/null)'";
  const std::string no_command = fmt::format("-n 'not __fish_seen_subcommand_from {}'", command_names());
  std::string script = fmt::format("complete -c inject-agent {} -f -a {} -d JVM\n", no_command, kPids);
  const auto add_options = [&](std::span<const Option> options, const std::string& condition) {
    for (const Option& option : options) {
      const std::string value = option.name == "pid"   ? fmt::format(" -x -a {}", kPids)
                                : option.value.empty() ? ""
                                                       : " -r";
      script +=
          fmt::format("complete -c inject-agent{} -l {}{}{} -d {}\n", condition, option.name,
                      option.letter == 0 ? "" : fmt::format(" -s {}", option.letter), value, fish_quoted(option.help));
    }
  };
  add_options(common_options(), "");
  for (const Command& command : all_commands()) {
    script += fmt::format("complete -c inject-agent {} -f -a {} -d {}\n", no_command, command.name,
                          fish_quoted(command.summary));
    add_options(command.options, fmt::format(" -n '__fish_seen_subcommand_from {}'", command.name));
  }
  return script;
}

std::string powershell_script() {
  return fmt::format(
      R"script(Register-ArgumentCompleter -Native -CommandName inject-agent, inject-agent.exe -ScriptBlock {{
  param($current, $line, $cursor)
  $commands = @{{
{1}  }}
  $before = @($line.CommandElements | Where-Object {{ $_.Extent.EndOffset -lt $cursor }} | ForEach-Object {{ "$_" }})
  $command = $before | Where-Object {{ $commands.ContainsKey($_) }} | Select-Object -First 1
  $words = if ($before[-1] -in '-p', '--pid') {{
    inject-agent ps --quiet 2>$null
  }} elseif ($current.StartsWith('-')) {{
    -split ('{0}' + $(if ($command) {{ $commands[$command] }}))
  }} elseif (-not $command) {{
    @($commands.Keys | Sort-Object) + @(inject-agent ps --quiet 2>$null)
  }}
  $words | Where-Object {{ $_ -and $_.StartsWith($current) }}
}}
)script",
      long_names(common_options()), for_each_command("    '{}' = '{}'\n"));
}

}  // namespace

std::string completion_script(std::string_view shell) {
  const std::string name = lower_case(trim(shell));
  if (name == "bash") return bash_script();
  if (name == "zsh") return zsh_script();
  if (name == "fish") return fish_script();
  if (name == "powershell") return powershell_script();
  throw Failure(Exit::usage, fmt::format("there are no completions for '{}'", shell),
                "Choose bash, zsh, fish or powershell.");
}

}  // namespace inject::render
