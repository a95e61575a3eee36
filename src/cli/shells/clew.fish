# Completion of clew for fish. The program says what may follow.
function __clew_ask
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    $program complete $words[2..] "$typed" 2>/dev/null
end

function __clew_wants
    set -l lines (__clew_ask)
    test "$lines[1]" = $argv[1]
end

complete -c clew -f -a '(__clew_ask)[2..]'
complete -c clew -n '__clew_wants files' -F
complete -c clew -n '__clew_wants folders' -a '(__fish_complete_directories)'
