#compdef fluister
# The flags are read from --help-all, so they always match the installed version.
local -a subcommands=(transcribe live serve models convert devices verify bench report help)
local subcommand=${subcommands[(re)$words[2]]:-transcribe}
[[ "$words[2,3]" != 'bench op' ]] || subcommand='bench op'
if [[ $words[CURRENT] == -* ]]; then
  compadd -- $(fluister $=subcommand --help-all | grep -E '^ +-' | grep -oE -- '--[a-z-]+')
elif (( CURRENT == 3 )) && [[ $subcommand == models ]]; then
  compadd list pull remove
elif (( CURRENT == 3 )) && [[ $subcommand == bench ]]; then
  compadd op
else
  (( CURRENT == 2 )) && compadd -a subcommands
  _files
fi
