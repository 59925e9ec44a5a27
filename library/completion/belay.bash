# Completion for belay. In ~/.bashrc: eval "$(belay completion bash)"
_belay() {
  local line=${COMP_LINE:0:COMP_POINT} kind value
  # Bash replaces only what follows the last =, : or open quote of the word.
  local before=${line%"$2"}
  local kept=${before##*[[:space:]]}
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r value _; do
      value=${value#"${kept//[\"\'\\]/}"}
      [[ $value == *[=/] ]] && compopt -o nospace
      case $before in
        *\') value=${value//\'/\'\\\'\'} ;;
        *\") value=$(printf %s "$value" | sed 's/["$`\\]/\\&/g; s/!/"\\!"/g') ;;
        *) printf -v value %q "$value" ;;
      esac
      COMPREPLY+=("$value")
    done
  } < <(belay complete -- "$line" 2>/dev/null)
  [[ $kind == files ]] || compopt +o default
} 2>/dev/null
complete -o default -F _belay belay
