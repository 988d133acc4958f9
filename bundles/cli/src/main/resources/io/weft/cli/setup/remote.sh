# shellcheck shell=sh
# The steps of "weft init --ssh" and "weft down --ssh" that run on the SSH host, which may have no
# Java and no Weft. One call of a function follows this text. Tickets and files come on standard
# input. The home folder may be shared by several login nodes.
#
#   ~/.local/share/weft/installed/BUILD   an installation that was copied here
#   ~/.local/share/weft/weft              a link to the command in use
#   ~/.local/state/weft/personal-grid     the rendezvous's ticket, log and last port
#     run.HOST.PID                        one start of it, which stops when "wanted" is removed

set -u
umask 077
cd || exit
data=$HOME/.local/share/weft
state=$HOME/.local/state/weft/personal-grid
ticket=${XDG_CONFIG_HOME:-$HOME/.config}/weft/ticket
node=$(uname -n)

# say NAME VALUE: the mark and the line break set a result apart from what a login script prints.
say() {
  printf '\nweft-setup %s %s\n' "$1" "$2"
}

fail() {
  printf '%s\n' "$1" >&2
  exit 1
}

# Replaces a file with standard input in one step, unless that was cut short or does not fit.
save() {
  new=${1%/*}/.${1##*/}.weft-draft
  mkdir -p "${1%/*}" && cat >"$new" && [ -z "$(tail -c 1 "$new")" ] && [ -s "$new" ] &&
    mv -f "$new" "$1" && return
  rm -f "$new"
  fail "cannot write $1"
}

is_own_link() {
  [ "$(readlink "$1")" = "$data/weft" ]
}

# inspect BUILD
inspect() {
  if [ -d "$data/weft" ] || { [ -e "$data/weft" ] && [ ! -L "$data/weft" ]; }; then
    fail "this set-up did not write $data/weft, and needs that name: move it away, and run this again"
  fi
  say platform "$(uname -sm)"
  say lock "$(cat "${ticket%/*}/init.lock" 2>/dev/null)"
  if [ -e "$ticket" ] || [ -L "$ticket" ]; then
    say ticket "$ticket"
    sum=$({ sha256sum || shasum -a 256; } 2>/dev/null <"$ticket")
    say ticket-digest "${sum%% *}"
  fi
  own=$data/installed/$1/bin/weft
  if "$own" --version >/dev/null 2>&1; then
    say installed "$own"
  fi
  for other in "$(command -v weft)" "$HOME/.local/bin/weft" "$HOME/bin/weft"; do
    # Once a copy is in use, another command of that name may only be a way to call it.
    case $(readlink "$data/weft") in "$data"/installed/*) break ;; esac
    if [ -x "$other" ] && ! is_own_link "$other"; then
      say other "$other"
      say other-version "$("$other" --version 2>/dev/null | tail -n 1)"
      break
    fi
  done
  for run in "$state"/run.*; do
    if [ -e "$run/wanted" ] && [ -e "$run/facts" ]; then
      cat "$run/facts"
      break
    fi
  done
}

# install BUILD: unpacks standard input, and keeps the result only if it runs.
install() {
  draft=$data/installed/draft.$$
  rm -rf "$data"/installed/draft.*
  trap 'rm -rf "$draft"' EXIT
  if ! mkdir -p "$draft" || ! tar -xzof - -C "$draft"; then
    fail "cannot unpack Weft in $data: check the quota"
  fi
  if ! problem=$("$draft/bin/weft" --version 2>&1); then
    # The runtime may need a newer C library. Without it, Weft looks for a JDK.
    rm -rf "$draft/runtime"
    if ! "$draft/bin/weft" --version >/dev/null 2>&1; then
      say problem "$(printf '%s\n' "$problem" | tail -n 1)"
      return
    fi
  fi
  rm -rf "${data:?}/installed/$1"
  mv "$draft" "$data/installed/$1" || exit
  say installed "$data/installed/$1/bin/weft"
}

is_rendezvous() {
  case $(ps -ww -o args= -p "$1" 2>/dev/null) in
    *personal-grid/rendezvous.ticket*) return 0 ;;
    *) return 1 ;;
  esac
}

# await SECONDS COMMAND...: waits until the command fails.
await() {
  left=$(($1 * 5))
  shift
  while "$@"; do
    left=$((left - 1))
    [ "$left" -gt 0 ] || return 1
    sleep 0.2
  done
}

# stop SECONDS: stops every rendezvous, and waits that long for one on another node.
stop() {
  for run in "$state"/run.*; do
    [ -d "$run" ] || continue
    facts=$(cat "$run/facts" 2>/dev/null)
    pid=$(cat "$run/pid" 2>/dev/null)
    rm -f "$run/wanted" || exit
    if [ "${run%.*}" != "$state/run.$node" ]; then
      if await "$1" [ -d "$run" ]; then say stopped yes; else printf '%s\n' "$facts"; fi
    elif is_rendezvous "$pid"; then
      kill "$pid"
      await 10 is_rendezvous "$pid" || kill -9 "$pid"
      say stopped yes
    fi
    rm -rf "$run"
  done
}

# supervise WEFT PORT: no signal can come from another login node, so this watches a file. A home
# folder that has become unreadable, as when a Kerberos ticket expires, is no request to stop.
supervise() {
  # With a redirection at the call, dash would keep copies, and the SSH session would never end.
  exec </dev/null >/dev/null 2>&1
  trap '' HUP
  "$1" rendezvous --ticket "$state/rendezvous.ticket" --listen ":$2" --json >"$run/ready" 2>>"$log" &
  server=$!
  echo "$server" >"$run/pid"
  seconds=0
  while kill -0 "$server" && { [ -e "$run/wanted" ] || [ ! -r "$HOME/." ]; }; do
    sleep 1
    seconds=$(((seconds + 1) % 600))
    [ "$seconds" -ne 0 ] || [ "$(wc -c <"$log")" -lt 1000000 ] || true >"$log"
  done
  kill "$server"
  wait "$server"
  rm -rf "$run"
}

is_starting() {
  [ -d "$run" ] && [ ! -s "$run/ready" ]
}

# Container bridges have the same addresses on every host, so they are left out.
addresses() {
  if list=$(PATH=$PATH:/sbin:/usr/sbin ip -o addr show scope global 2>/dev/null); then
    printf '%s\n' "$list" |
      awk '$2 !~ /^(docker|virbr|br-|veth|cni|podman|lxc|lxd)/ { sub(/\/.*/, "", $4); print $4 }'
  else
    hostname -I 2>/dev/null
  fi
}

# start WEFT: takes the rendezvous's ticket, and keeps the last port if that is free.
start() {
  save "$state/rendezvous.ticket"
  stop 0 >/dev/null
  run=$state/run.$node.$$
  log=$state/rendezvous.log
  for port in $(cat "$state/port" 2>/dev/null) 0; do
    { mkdir "$run" && true >"$run/wanted" && true >"$log"; } || exit
    supervise "$1" "$port" &
    await 120 is_starting || break
    [ ! -d "$run" ] || break
  done
  bound=$(sed -n 's/.*"address": *"\([^"]*\)".*/\1/p' "$run/ready" 2>/dev/null)
  if [ -z "$bound" ]; then
    rm -rf "$run"
    fail "the rendezvous did not start: $(tail -n 3 "$log")"
  fi
  echo "${bound##*:}" | save "$state/port"
  {
    say running "$1"
    say bound "$bound"
    say node "$node"
    for address in $(addresses); do say address "$address"; done
  } | save "$run/facts" || { rm -rf "$run" && exit 1; }
  cat "$run/facts"
}

# finish WEFT: takes the default ticket, and makes WEFT the command. Jobs may still run the
# installation that was in use until now, so only older ones are removed.
finish() {
  save "$ticket"
  say ticket "$ticket"
  previous=$(readlink "$data/weft")
  # shellcheck disable=SC3013 # Every sh has -ef.
  if [ ! "$1" -ef "$data/weft" ]; then
    new=$data/.weft.weft-draft
    { mkdir -p "$data" && ln -sf "$1" "$new" && mv -f "$new" "$data/weft"; } || exit
    for old in "$data"/installed/*; do
      [ "$old/bin/weft" = "$1" ] || [ "$old/bin/weft" = "$previous" ] || rm -rf "$old"
    done
  fi
  link "$HOME/.local/bin"
  case :$PATH: in *":$HOME/bin:"*) link "$HOME/bin" ;; esac
  for command in "$(command -v weft)" "$HOME/.local/bin/weft" "$1"; do
    if [ "$command" = "$1" ] || is_own_link "$command"; then
      say command "$command"
      [ "$command" != "$(command -v weft)" ] || say on-path yes
      return
    fi
  done
}

link() {
  [ -e "$1/weft" ] || [ -L "$1/weft" ] || { mkdir -p "$1" && ln -s "$data/weft" "$1/weft"; } || exit
}
