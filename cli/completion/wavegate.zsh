#compdef wavegate
local -a offers
offers=(${(f)"$(${words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#offers )); then compadd -a offers; else _files; fi
