# shellcheck shell=bash
# Runs one block of a scenario in the state that the block before it left.
# Arguments: the block, the state to start from, the state to write, and a name for the processes of this block.
__ptr_block=$1 __ptr_before=$2 __ptr_after=$3 __ptr_mark=$4 __ptr_trap=
set --

# Builtins only: the block may have changed PATH. Shell options are left out, so that `set -e` ends with its block.
__ptr_save() {
  builtin local IFS=$'\n' __ptr_name
  for __ptr_name in $(builtin compgen -v); do
    case $__ptr_name in
      __ptr_deferred | BASH_ENV) builtin declare -p "$__ptr_name" ;;
      __ptr_* | _ | BASH | BASH_* | BASHOPTS | BASHPID | COMP_* | DIRSTACK | EPOCHREALTIME | EPOCHSECONDS | EUID) ;;
      FUNCNAME | GROUPS | HISTCMD | IFS | LINENO | PIPESTATUS | PPID | PWD | RANDOM | SECONDS | SHELLOPTS) ;;
      SHLVL | SRANDOM | UID) ;;
      *) builtin declare -p "$__ptr_name" ;;
    esac
  done
  builtin shopt -p extglob globstar nullglob dotglob expand_aliases
  builtin declare -f
  builtin alias -p
  builtin umask -p
  # Where the folder is gone, relative paths must not come to mean the project's files.
  builtin printf '__ptr_old=%q; builtin cd -- %q || builtin cd -- %q; OLDPWD=$__ptr_old\n' \
    "${OLDPWD-}" "$PWD" "${__ptr_after%/*}/nowhere"
}

__ptr_finish() {
  __ptr_save >|"$__ptr_after" && : >|"$__ptr_after.whole"
} 2>/dev/null

# The shell's own EXIT trap saves the state, so a block's is run from there. That of Setup waits for Cleanup.
trap() {
  if [ "$BASH_SUBSHELL" != 0 ] || [ $# -lt 2 ]; then
    builtin trap "$@"
    return
  fi
  [ "$1" != -- ] || shift
  builtin local "__ptr_action=$1" __ptr_signal
  shift
  for __ptr_signal; do
    case $__ptr_signal in
      EXIT | exit | 0)
        [ "$__ptr_action" != - ] || __ptr_action=
        case $__ptr_block in
          */setup-*) __ptr_deferred=$__ptr_action ;;
          *) __ptr_trap=$__ptr_action ;;
        esac
        ;;
      *) builtin trap -- "$__ptr_action" "$__ptr_signal" ;;
    esac
  done
}

if [ -n "$__ptr_before" ]; then
  # shellcheck disable=SC2046,SC1090
  { unset $(compgen -e | while read -r name; do [ "$name" = PWD ] || echo "$name"; done); . "$__ptr_before"; } 2>/dev/null
fi
export SCENARIO_BLOCK_ID=$__ptr_mark
builtin trap '{ __ptr_status=$?; set +eux; } 2>/dev/null; __ptr_finish; (exit "$__ptr_status"); eval "$__ptr_trap"' EXIT
# shellcheck disable=SC1090
. "$__ptr_block"
