# shellcheck shell=bash
# Installs the Debian packages that tests need, or says what cannot run without them.

# need_packages LIST: LIST has the form of scripts/test-packages.
need_packages() {
  local package program user tests missing=() skipped=
  while read -r package program user tests; do
    [[ -n $package && $package != \#* ]] || continue
    if ! has "$program"; then
      missing+=("$package")
      say "missing: $package, for $tests"
    fi
    [[ $user != root || "$skipped " == *" $tests "* ]] || skipped+=" $tests"
  done <"$1"

  if ! is_root; then
    [[ -z $skipped ]] || say "not root, so these tests are skipped:$skipped"
    ((${#missing[@]} == 0)) ||
      say "to install what is missing: sudo apt-get install --no-install-recommends ${missing[*]}"
  elif ((${#missing[@]} > 0)); then
    type -P apt-get >/dev/null || die "no apt-get here: install the equivalents of ${missing[*]}"
    say "installing ${missing[*]}"
    install_without_services "${missing[@]}"
  fi
}

has() {
  [[ $1 == /* && -e $1 ]] || PATH=$PATH:/usr/sbin:/sbin type -P "$1" >/dev/null
}

is_root() {
  ((EUID == 0))
}

# A package's scripts ask policy-rc.d before they start a service, and enable one through
# deb-systemd-helper and update-rc.d, which they find on the PATH that apt gives them.
policy=/usr/sbin/policy-rc.d

install_without_services() (
  scratch=$(mktemp -d)
  trap 'restore_policy "$scratch"' EXIT
  [[ ! -e $policy && ! -L $policy ]] || mv -- "$policy" "$policy.before-weft"
  printf '#!/bin/sh\nexit 101\n' >"$policy"
  for helper in deb-systemd-helper update-rc.d; do
    printf '#!/bin/sh\nexit 0\n' >"$scratch/$helper"
  done
  chmod 755 "$policy" "$scratch"/*

  export DEBIAN_FRONTEND=noninteractive
  apt-get -qq update </dev/null || say "apt-get update failed; trying the lists that are here"
  apt-get -qq --yes --no-install-recommends -o "DPkg::Path=$scratch:/usr/sbin:/usr/bin:/sbin:/bin" \
    install "$@" </dev/null
)

restore_policy() {
  rm -rf -- "$1" "$policy"
  [[ ! -e $policy.before-weft && ! -L $policy.before-weft ]] || mv -- "$policy.before-weft" "$policy"
}
