#compdef clew
# Completion of clew for zsh. The program says what may follow.
_clew() {
  local -a lines
  lines=("${(@f)$(${~words[1]} complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  case $lines[1] in
  files) compset -P 1 '--*='; _files ;;
  folders) compset -P 1 '--*='; _files -/ ;;
  words)
    lines=("${(@)${(@)lines[2,-1]%$'\t'}/$'\t'/:}")
    _describe word lines
    ;;
  esac
}
if [[ $funcstack[1] == _clew ]]; then _clew; else compdef _clew clew; fi
