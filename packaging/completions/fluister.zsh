#compdef fluister
# The flags come from the program's help, so that they fit its version.
local -a subcommands=(transcribe live serve models convert devices verify bench)
local subcommand=${subcommands[(re)$words[2]]:-transcribe}
[[ "$words[2,3]" != 'bench op' ]] || subcommand='bench op'
if [[ $words[CURRENT] == -* ]]; then
  compadd -- $(fluister $=subcommand --help | grep -E '^ +-' | grep -oE -- '--[a-z-]+')
elif (( CURRENT == 3 )) && [[ $subcommand == models ]]; then
  compadd list pull remove
elif (( CURRENT == 3 )) && [[ $subcommand == bench ]]; then
  compadd op
else
  (( CURRENT == 2 )) && compadd -a subcommands
  _files
fi
