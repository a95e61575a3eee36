# Completion of clew for bash. The program says what may follow.
_clew() {
  local lines
  mapfile -t lines < <("${1/#\~/$HOME}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  case ${lines[0]-} in
  files) compopt -o default ;;
  folders) compopt -o dirnames ;;
  words)
    lines=("${lines[@]:1}")
    COMPREPLY=("${lines[@]%%$'\t'*}")
    ;;
  esac
}
complete -F _clew clew
