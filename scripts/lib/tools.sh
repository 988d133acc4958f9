# shellcheck shell=bash
# Finds a JDK and Maven, installs what is missing from conda-forge, and fits a JVM to this host.
# Like all that users run, it works with bash 3.2 and the BSD tools of macOS.

min_java=25
tools=${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/weft

# Where installers put JDKs.
jdk_folders=(
  /usr/lib/jvm /usr/lib64/jvm /usr/java /opt/java /opt
  "${HOME-}/.sdkman/candidates/java" "${HOME-}/.jdks"
  /Library/Java/JavaVirtualMachines "${HOME-}/Library/Java/JavaVirtualMachines"
  {/opt/homebrew,/usr/local}/opt/openjdk{,@25}/libexec
)
no_jdk="no JDK $min_java or newer found: install one (https://adoptium.net) and set JAVA_HOME to it"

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

# In the C locale, Java cannot open a file with an accent in its name. It also gets that locale if
# any variable names one that is not installed, as often after ssh. The locale program then complains.
use_utf8_names() {
  [[ $OSTYPE == linux* ]] || return 0
  {
    if [[ ${LANG-} || ${!LC_*} ]] && type -P locale && [[ $(locale charmap 2>&1) == *$'\n'* ]]; then
      export LC_ALL=C.UTF-8
    fi
    case ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} in
      C | POSIX) if [[ -n ${LC_ALL-} ]]; then export LC_ALL=C.UTF-8; else export LC_CTYPE=C.UTF-8; fi ;;
    esac
  } >/dev/null 2>&1
}

# need_limit OPTION VALUE LEAST UNIT: ends the script if a limit is too low for any JVM of Weft's.
need_limit() {
  [[ $2 == unlimited ]] || (($2 >= $3)) ||
    die "ulimit $1 allows $2 $4, and Weft needs at least $3: raise that limit"
}

# Sets host_flags to the options with which a JVM fits this process's limits, and limits to those
# of memory and threads, in words. The JVM follows a cgroup's limits by itself.
fit_host() {
  local IFS=$' \n' heap_kib=
  # shellcheck disable=SC2046 # Each prints one word. The JVM raises its soft limit of open files.
  set -- $(ulimit -v && ulimit -d && ulimit -u && ulimit -H -n && ulimit -S -n && ulimit -f)
  need_limit -v "$1" 786432 KiB
  need_limit -d "$2" 196608 KiB
  need_limit -u "$3" 32 'processes and threads'
  need_limit -n "$4" 128 'open files'
  need_limit -f "$6" 1 'KiB in a file'
  pwd -P >/dev/null 2>&1 || die "Java cannot start in a working folder that was deleted: cd to another"
  # shellcheck disable=SC2034 # For jvm.sh.
  limits="ulimit -v $1 -d $2 -u $3" soft_open_files=$5

  # The heap gets half of what the JVM's own needs leave. Buffers and stacks get the other half.
  [[ $1 == unlimited ]] || heap_kib=$((($1 - 655360) / 2))
  [[ $2 == unlimited ]] || ((${heap_kib:-$2} < ($2 - 131072) / 2)) || heap_kib=$((($2 - 131072) / 2))
  host_flags=()
  if [[ -n $heap_kib ]]; then
    host_flags=("-XX:ErgoHeapSizeLimit=${heap_kib}k" -XX:CompressedClassSpaceSize=64m
      -XX:ReservedCodeCacheSize=64m -XX:CICompilerCount=2 -XX:ParallelGCThreads=2)
    # glibc would reserve 64 MiB for each thread that allocates.
    export MALLOC_ARENA_MAX=${MALLOC_ARENA_MAX:-1}
  fi

  # glibc asks /proc where the java program is, to find its libraries, and then this variable.
  [[ $OSTYPE != linux* || -e /proc/self/exe ]] || export LD_ORIGIN_PATH=$jdk/bin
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
  local folder home java link previous=/ rest=$PATH:
  [[ -n ${JAVA_HOME-} ]] && try_jdk "$JAVA_HOME" && return 0
  while [[ -n $rest ]]; do
    java=${rest%%:*}/javac
    rest=${rest#*:}
    [[ -x $java && ! $java -ef $previous ]] || continue
    previous=$java
    while [[ -L $java ]]; do
      link=$(readlink -- "$java")
      [[ $link == /* ]] || link=${java%/*}/$link
      java=$(cd -P -- "${link%/*}/" && pwd)/${link##*/}
    done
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
  install_tool jdk "openjdk=$min_java" "$no_jdk"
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
  fit_host
  # Maven's own libraries would otherwise start each build with warnings.
  JAVA_HOME=$jdk MAVEN_OPTS="--sun-misc-unsafe-memory-access=allow --enable-native-access=ALL-UNNAMED ${host_flags[*]-} ${MAVEN_OPTS-}" \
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
