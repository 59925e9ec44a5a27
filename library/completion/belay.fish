# Completion for belay. In ~/.config/fish/config.fish: belay completion fish | source
function __belay_complete
    set -l lines (belay complete -- (commandline --cut-at-cursor --current-process | string collect) 2>/dev/null)
    if test "$lines[1]" = files
        __fish_complete_path (commandline --cut-at-cursor --current-token)
    else
        string join \n -- $lines[2..]
    end
end
complete --command belay --no-files --arguments '(__belay_complete)'
