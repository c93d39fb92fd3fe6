# shellcheck shell=bash
# Runs one block of a scenario in the state that the block before it left.
# Arguments: the block, the state to start from, the state to write, a name for the processes of this block,
# its role (first, for the scenario's Setup; setup, test or cleanup), and a folder to put first on its PATH.
__ptr_block=$1 __ptr_before=$2 __ptr_after=$3 __ptr_mark=$4 __ptr_role=$5 __ptr_first=$6 __ptr_trap=
set --

# Builtins only: the block may have changed PATH. Shell options are left out, so that `set -e` ends with its block.
__ptr_save() {
  builtin local IFS=$'\n' __ptr_name
  for __ptr_name in $(builtin compgen -v); do
    case $__ptr_name in
      __ptr_deferred | __ptr_suspect | __ptr_lost | BASH_ENV) builtin declare -p "$__ptr_name" ;;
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
  [ -z "$__ptr_first" ] || PATH=${PATH//"$__ptr_first:"/}
  builtin printf '%s\0' "$(builtin pwd -P)" "$PATH" >|"$__ptr_after.place"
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
        case $__ptr_role in
          first) __ptr_deferred=$__ptr_action ;;
          *) __ptr_trap=$__ptr_action ;;
        esac
        ;;
      *) builtin trap -- "$__ptr_action" "$__ptr_signal" ;;
    esac
  done
}

# The next functions are called by the rewritten block; see runner/scenario/tracing.py.
__ptr_record() {
  case ${__ptr_recorded-} in
    *"<$*>"*) ;;
    *) __ptr_recorded="${__ptr_recorded-}<$*>" && builtin echo "$*" >>"${__ptr_trace-/dev/null}" ;;
  esac
}

# After a command: its number, and `always` to record a success too, or the kind of `cd` that it is.
__ptr_seen() {
  builtin local __ptr_code=$?
  case $__ptr_code:${2-} in
    0:cd-absolute) __ptr_lost= ;;
    0:cd | 0:) ;;
    *:cd*) __ptr_lost=1 && __ptr_record "$1" "$__ptr_code" ;;
    *) __ptr_record "$1" "$__ptr_code" ;;
  esac
  return "$__ptr_code"
} 2>/dev/null

# Whether a variable is blank or was built from one that was. With `+` before its name, only the latter counts.
__ptr_is_empty() {
  case ${__ptr_suspect-} in *"<${1#+}>"*) return 0 ;; esac
  case $1 in +*) return 1 ;; esac
  case ${!1-} in *[![:space:]]*) return 1 ;; esac
}

# Before a command: its number and its variables. `.` is the current folder. Those after `--` count only in Cleanup.
__ptr_need() {
  builtin local "__ptr_number=$1" __ptr_name
  shift
  for __ptr_name; do
    case $__ptr_name in
      --) [ "${__ptr_role-}" = cleanup ] || return 0 ;;
      .) [ -z "${__ptr_lost-}" ] || { __ptr_record "$__ptr_number" cd-failed; return 1; } ;;
      *) ! __ptr_is_empty "$__ptr_name" || { __ptr_record "$__ptr_number" "${__ptr_name#+}"; return 1; } ;;
    esac
  done
} 2>/dev/null

# Before an assignment: its variable, and those that the value is built from. It keeps `$?`.
__ptr_built() {
  builtin local __ptr_code=$? "__ptr_target=<$1>" __ptr_name
  shift
  __ptr_suspect=${__ptr_suspect-} && __ptr_suspect=${__ptr_suspect//$__ptr_target/}
  for __ptr_name; do
    ! __ptr_is_empty "$__ptr_name" || __ptr_suspect=$__ptr_suspect$__ptr_target
  done
  return "$__ptr_code"
} 2>/dev/null

# Before a statement that the block must not end without. It keeps `$?`.
__ptr_reach() {
  builtin local __ptr_code=$?
  __ptr_record - reached-last
  return "$__ptr_code"
} 2>/dev/null

# Before a test: its number, and the variables that are its operands. It keeps `$?`.
__ptr_operands() {
  builtin local __ptr_code=$? "__ptr_number=$1" __ptr_name
  shift
  for __ptr_name; do
    [ -z "${!__ptr_name-}" ] || return "$__ptr_code"
  done
  __ptr_record "$__ptr_number" no-operand
  return "$__ptr_code"
} 2>/dev/null

# A function that is exported takes these with it.
__ptr_export() { export -f __ptr_record __ptr_seen __ptr_is_empty __ptr_need __ptr_built __ptr_operands __ptr_filled; }

# A part of a path that a command was to print.
__ptr_filled() { builtin printf %s "${1:-/nothing-was-printed}"; }

if [ -n "$__ptr_before" ]; then
  # shellcheck disable=SC2046,SC1090
  { unset $(compgen -e | while read -r name; do [ "$name" = PWD ] || echo "$name"; done); . "$__ptr_before"; } 2>/dev/null
fi
export SCENARIO_BLOCK_ID=$__ptr_mark __ptr_trace=$__ptr_after.trace
[ -z "$__ptr_first" ] || PATH=$__ptr_first:$PATH
builtin trap '{ __ptr_status=$?; set +eux; } 2>/dev/null; __ptr_finish; (exit "$__ptr_status"); eval "$__ptr_trap"' EXIT
# Where the grammar that rewrote the block misread it, the block is run as it was written.
if [ -f "${__ptr_block%.sh}-plain.sh" ] && ! "$BASH" -O extglob -n "$__ptr_block" 2>/dev/null; then
  __ptr_record - not-traced
  __ptr_block=${__ptr_block%.sh}-plain.sh
fi
# shellcheck disable=SC1090
. "$__ptr_block"
