function __wavegate_offers
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l last (commandline --current-token)
    $words[1] complete -- $words[2..] "$last" 2>/dev/null
end
complete --command wavegate --condition '__wavegate_offers | count >/dev/null' --no-files --arguments '(__wavegate_offers)'
