#compdef belay
# Completion for belay. In ~/.zshrc, after compinit: eval "$(belay completion zsh)"
_belay() {
  local -a lines whole open
  local line value
  lines=("${(@f)$(belay complete -- "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P '--[^=]#='
    _files
    return
  fi
  for line in "${(@)lines[2,-1]}"; do
    value=${line%%$'\t'*}
    line=${${value//\\/\\\\}//:/\\:}:${line#*$'\t'}
    if [[ $value == *[=/] ]]; then open+=("${line%:}"); else whole+=("${line%:}"); fi
  done
  _describe belay whole -- open -S ''
}
if [[ $funcstack[1] == _belay ]]; then _belay; else compdef _belay belay; fi
