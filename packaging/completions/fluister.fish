# The flags are read from --help-all, so they always match the installed version.
function __fluister_flags
    set -l subcommand (commandline -opc)[2]
    contains -- "$subcommand" live serve models convert devices verify bench report; or set subcommand transcribe
    string match -q "fluister bench op*" (commandline -opc | string join " "); and set subcommand bench op
    fluister $subcommand --help-all | string match -r '^ +-.*' | string match -ra -- '--[a-z-]+'
end

complete -c fluister -n 'test (count (commandline -opc)) = 1' -a 'transcribe live serve models convert devices verify bench report help'
complete -c fluister -n 'test "$(commandline -opc | string join " ")" = "fluister models"' -f -a 'list pull remove'
complete -c fluister -n 'test "$(commandline -opc | string join " ")" = "fluister bench"' -f -a op
complete -c fluister -n 'string match -q -- "-*" (commandline -ct)' -f -a '(__fluister_flags)'
