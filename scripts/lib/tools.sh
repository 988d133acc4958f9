# shellcheck shell=bash
# Finds a JDK and Maven, and installs what is missing from conda-forge. Works with bash 3.2.

min_java=25
tools=${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/weft

# Where installers put JDKs.
jdk_folders=(
  /usr/lib/jvm /usr/lib64/jvm /usr/java /opt/java /opt
  "${HOME-}/.sdkman/candidates/java" "${HOME-}/.jdks"
  /Library/Java/JavaVirtualMachines "${HOME-}/Library/Java/JavaVirtualMachines"
  /opt/homebrew/opt/openjdk/libexec /usr/local/opt/openjdk/libexec
)

say() {
  printf 'weft: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 1
}

# The JVM would give a closed stream's number to the first file that it opens. Closed input becomes
# empty, and writes to closed output still fail, so that no lost result passes for success.
open_standard_streams() {
  true 3>&2 || exec 2>/dev/null
  { true 3<&0; } 2>/dev/null || exec </dev/null
  { true 3>&1; } 2>/dev/null || exec 1</dev/null
}

# In the C locale, Java cannot open a file with an accent in its name.
use_utf8_names() {
  case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in
    C | POSIX)
      [[ $OSTYPE == linux* ]] || return 0
      { if [[ -n ${LC_ALL-} ]]; then export LC_ALL=C.UTF-8; else export LC_CTYPE=C.UTF-8; fi; } 2>/dev/null
      ;;
  esac
}

# with_lock FILE COMMAND...: runs the command in a subshell, one process at a time, and away from
# the caller's input and output. The kernel drops the lock however its holder ends.
with_lock() {
  local file=$1
  shift
  { mkdir -p -- "${file%/*}" && : >>"$file"; } 2>/dev/null || die "cannot write to ${file%/*}"
  (
    if type -P flock >/dev/null; then
      flock 9
    else
      perl -e 'open(my $lock, ">&=", 9) or die; flock($lock, 2) or die'
    fi || die "cannot lock $file"
    "$@"
  ) 9>>"$file" </dev/null >&2
}

# try_jdk FOLDER: sets jdk and jdk_version if the folder holds a JDK that is new enough.
try_jdk() {
  local line
  [[ -x $1/bin/java && -x $1/bin/javac && -r $1/release ]] || return 1
  while IFS= read -r line || [[ -n $line ]]; do
    if [[ $line =~ ^JAVA_VERSION=\"?(([0-9]+)[0-9A-Za-z._+-]*) ]]; then
      ((10#${BASH_REMATCH[2]} >= min_java)) || return 1
      jdk=$1
      # shellcheck disable=SC2034 # For build.sh.
      jdk_version=${BASH_REMATCH[1]}
      return 0
    fi
  done <"$1/release"
  return 1
}

find_jdk() {
  local folder home java entries
  [[ -n ${JAVA_HOME-} ]] && try_jdk "$JAVA_HOME" && return 0
  local previous=/
  IFS=: read -r -a entries <<<"$PATH"
  for folder in "${entries[@]}"; do
    java=$folder/javac
    [[ -x $java && ! $java -ef $previous ]] || continue
    previous=$java
    [[ ! -L $java ]] || java=$(readlink -f -- "$java")
    try_jdk "${java%/*/*}" && return 0
  done
  for folder in ${jdk_folders[@]+"${jdk_folders[@]}"}; do
    for home in "$folder"/*; do
      try_jdk "$home" || try_jdk "$home/Contents/Home" || continue
      return 0
    done
  done
  [[ -e $tools/jdk/installed ]] && try_jdk "$tools/jdk/lib/jvm"
}

# Sets jdk and jdk_version, or ends the script.
need_jdk() {
  if [[ -n ${WEFT_JAVA_HOME-} ]]; then
    try_jdk "$WEFT_JAVA_HOME" && return 0
    say "WEFT_JAVA_HOME is $WEFT_JAVA_HOME, which holds no JDK $min_java or newer: correct or unset it"
    exit 2
  fi
  find_jdk && return 0
  install_tool jdk "openjdk=$min_java" \
    "no JDK $min_java or newer found: install one (https://adoptium.net) and set JAVA_HOME to it"
  find_jdk || die "$tools/jdk holds no JDK $min_java: delete that folder and try again"
}

# Sets mvn, or ends the script.
need_maven() {
  mvn=$(type -P mvn) && return 0
  mvn=$tools/maven/bin/mvn
  [[ -e $tools/maven/installed ]] ||
    install_tool maven maven "no Maven found: install it (apt install maven) and put mvn on the PATH"
}

# run_maven ARGS...: runs Maven on the JDK that was found.
run_maven() {
  need_maven
  # Maven's own libraries would otherwise start each build with warnings.
  JAVA_HOME=$jdk MAVEN_OPTS="--sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED ${MAVEN_OPTS-}" \
    "$mvn" -B "$@"
}

# install_tool NAME PACKAGE ADVICE: installs a package in $tools/NAME, or gives the advice and ends.
install_tool() {
  local conda
  conda=$(type -P micromamba || type -P "${MAMBA_EXE:-mamba}" || type -P "${CONDA_EXE:-conda}") || die "$3"
  with_lock "$tools/lock" conda_create "$conda" "$tools/$1" "$2" || die "$3"
}

conda_create() {
  local conda=$1 prefix=$2 package=$3
  [[ ! -e $prefix/installed ]] || return 0
  say "installing $package from conda-forge in $prefix"
  rm -rf -- "$prefix"
  if ! "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$package" >"$prefix.log" 2>&1; then
    say "${conda##*/} failed; its output is in $prefix.log"
    return 1
  fi
  : >"$prefix/installed"
}
