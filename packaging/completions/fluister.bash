# shellcheck shell=bash
# The flags are read from --help-all, so they always match the installed version.
_fluister() {
  local word=${COMP_WORDS[COMP_CWORD]} commands='transcribe live serve models convert devices verify bench report help' command=transcribe offers=
  [[ " $commands " != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
  local named=("$command")
  [[ "$command ${COMP_WORDS[2]-}" != 'bench op' ]] || named+=(op)
  if [[ $word == -* ]]; then
    offers=$(fluister "${named[@]}" --help-all | grep -E '^ +-' | grep -oE -- '--[a-z-]+' | sort -u)
  elif ((COMP_CWORD == 1)); then
    offers=$commands
  elif ((COMP_CWORD == 2)) && [[ $command == models ]]; then
    offers='list pull remove'
  elif ((COMP_CWORD == 2)) && [[ $command == bench ]]; then
    offers=op
  elif ((COMP_CWORD == 2)) && [[ $command == help ]]; then
    offers=$commands
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}
complete -o default -o filenames -F _fluister fluister
