# shellcheck shell=bash
# The flags come from the program's help, so that they fit its version.
_fluister() {
  local word=${COMP_WORDS[COMP_CWORD]} commands='transcribe live serve models convert devices verify bench' command=transcribe offers=
  [[ " $commands " != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
  local named=("$command")
  [[ "$command ${COMP_WORDS[2]-}" != 'bench op' ]] || named+=(op)
  if [[ $word == -* ]]; then
    offers=$(fluister "${named[@]}" --help | grep -E '^ +-' | grep -oE -- '--[a-z-]+' | sort -u)
  elif ((COMP_CWORD == 1)); then
    offers=$commands
  elif ((COMP_CWORD == 2)) && [[ $command == models ]]; then
    offers='list pull remove'
  elif ((COMP_CWORD == 2)) && [[ $command == bench ]]; then
    offers=op
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}
complete -o default -o filenames -F _fluister fluister
