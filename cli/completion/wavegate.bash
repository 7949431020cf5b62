# shellcheck shell=bash
# Where wavegate offers no word, the shell offers file names.
_wavegate() {
  local word words=()
  # Bash makes a word of the = in --flag=value.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] || words+=("$word")
  done
  mapfile -t COMPREPLY < <("$1" complete -- "${words[@]}" "$2" 2>/dev/null)
}
complete -o default -F _wavegate wavegate
