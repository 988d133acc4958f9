# shellcheck shell=bash disable=SC2154 # The caller sets jdk, class_path, aot_cache and store.
# How the command's JVM is started, in a checkout and in the archive alike.

# For training and running alike. The JVM logs to standard output, a stale AOT cache included.
# At its exit it would wait 300 ms for threads that are blocked in a system call, as pollers are.
jvm_flags=(
  -Xlog:disable -XX:+DisplayVMOutputToStderr -XX:-UsePerfData -XX:UserThreadWaitAttemptsAtExit=0
  --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow
)

# read_class_path FOLDER: sets class_path to the jars that the folder's file class-path names.
read_class_path() {
  local name
  class_path=
  while IFS= read -r name; do
    class_path+=${class_path:+:}$1/$name
  done <"$1/class-path"
}

# The program of weft run gets the user's environment and descriptors, which this script and Java
# would change. Invocation.java reads these variables.
save_invocation() {
  [[ -r /proc/$$/environ ]] || return 0
  local entry count=0 descriptors=
  while LC_ALL=C IFS= read -r -d '' entry; do
    # Weft keeps this secret from the helpers that it starts, by its name.
    [[ $entry != WEFT_TICKET=* ]] || entry=WEFT_TICKET
    export "WEFT_SAVED_$((count++))=$entry"
  done </proc/$$/environ
  for entry in "/proc/$$/fd"/*; do
    [[ ${entry##*/} -le 2 || ! -L $entry || $entry -ef $0 ]] || descriptors+=" ${entry##*/}"
  done
  export WEFT_SAVED_COUNT=$count WEFT_SAVED_DESCRIPTORS=$descriptors WEFT_SAVED_COMMAND=$0
  [[ $0 == /* ]] || WEFT_SAVED_COMMAND=$PWD/$0
  # The JVM takes this signal in place of SIGUSR2, which can then be forwarded.
  export _JAVA_SR_SIGNUM=60
}

# A weft command that runs under weft run needs the real network.
drop_shim() {
  [[ ${LD_PRELOAD-} == *libweft-shim.so* ]] || return 0
  local entry entries kept=
  IFS=': ' read -r -a entries <<<"$LD_PRELOAD"
  for entry in "${entries[@]}"; do
    [[ $entry == */libweft-shim.so ]] || kept+=${kept:+:}$entry
  done
  LD_PRELOAD=$kept
}

# Tells whether this user may have an agent here. A wrong answer only slows the start.
has_agent() {
  local socket pid
  [[ -z ${WEFT_RUN-} ]] || return 0
  for socket in /tmp/weft-agent-*/agent.sock; do
    # An agent that was killed leaves its socket.
    if { [[ -O $socket ]] && read -r pid <"${socket%/*}/lock" && kill -0 "$pid"; } 2>/dev/null; then
      return 0
    fi
  done
  return 1
}

# Adds flags for a command that needs a fast cipher, and mostly ends before C2 would pay for anything
# else. All other methods wait 100 times as long, and meanwhile run without the cost of profiling.
postpone_c2() {
  local option
  while IFS= read -r option; do
    [[ $option != -* ]] || flags+=("${option/%,0.005/,0.00005}")
  done <"${BASH_SOURCE[0]%/*}/cipher.args"
  flags+=(
    -XX:Tier4InvocationThreshold=500000 -XX:Tier4MinInvocationThreshold=60000
    -XX:Tier4CompileThreshold=1500000 -XX:Tier4BackEdgeThreshold=4000000
    -XX:+UnlockDiagnosticVMOptions -XX:-C1ProfileCalls -XX:-C1ProfileVirtualCalls
    -XX:-C1ProfileInlinedCalls -XX:-C1ProfileBranches -XX:-C1ProfileCheckcasts
  )
}

# exec_weft ARGS...: replaces this shell with the command.
exec_weft() {
  # Left to itself, each node on a login node of 256 cores could start a dozen compiler threads.
  local chosen flags=("${jvm_flags[@]}" -XX:CICompilerCount=2)
  if [[ -s $aot_cache ]]; then
    # Training.java describes these files. They hold no profiles to replay.
    class_path=$aot_cache.jar:$class_path
    flags+=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTReplayTraining)
    [[ ! -s $aot_cache.rank ]] || flags+=("-Dweft.rankCache=$aot_cache.rank")
    if [[ ${1-} == exec && -s $aot_cache.exec ]] && has_agent; then
      flags+=("-XX:AOTCache=$aot_cache.exec")
    else
      flags+=("-XX:AOTCache=$aot_cache")
    fi
  fi

  # The JVM refuses a second collector, and a heap that starts above its limit.
  chosen="${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-} ${_JAVA_OPTIONS-} ${WEFT_JAVA_OPTS-}"
  [[ $chosen =~ -XX:\+Use[A-Za-z0-9]+GC ]] || flags+=(-XX:+UseSerialGC)

  if [[ -d ${TMPDIR-} && -w $TMPDIR && $chosen != *-Djava.io.tmpdir=* ]]; then
    flags+=("-Djava.io.tmpdir=$TMPDIR")
  fi

  # The JVMs that the command starts need the same options, and its errors name the limits.
  fit_host
  flags+=(${host_flags[@]+"${host_flags[@]}"} "-Dweft.hostFlags=${host_flags[*]-}" "-Dweft.limits=$limits")
  flags+=("-Dweft.softOpenFiles=$soft_open_files")

  # A long list of files would make a small heap grow by one full collection after another.
  local heap=16m
  case ${1-} in
    send | receive) [[ $chosen =~ -Xmx|MaxHeapSize|MaxRAM || -n ${host_flags[*]-} ]] || heap=64m ;;
  esac
  [[ $chosen == *-Xms* ]] || flags+=("-Xms$heap")

  # C2 pays for itself only in commands that move data.
  case ${1-} in
    '' | -h | --help | --version | help | init | invite | derive | enrol | tickets | revoke | nodes | components | check | ping | status | down | java | mpirun)
      flags+=(-XX:TieredStopAtLevel=1)
      ;;
    doctor) [[ " $*" == *" --fabric"* ]] || flags+=(-XX:TieredStopAtLevel=1) ;;
    exec | send) postpone_c2 ;;
    *) flags+=("@${BASH_SOURCE[0]%/*}/cipher.args") ;;
  esac

  # These spend their time in the kernel and the cipher. Less inlining costs them little, and cuts the
  # time that C2 takes from their first transfer from 3 s to 1 s.
  case ${1-} in
    expose | forward | proxy | run | send | receive | up) flags+=(-XX:MaxInlineLevel=4 -XX:FreqInlineSize=35 -XX:InlineSmallCode=500) ;;
  esac

  # These run the same code for each connection, which by default reaches C1 after 256 of them and C2
  # after 5,000.
  case ${1-} in
    expose | forward | proxy | run | up)
      flags+=(-XX:Tier0InvokeNotifyFreqLog=5 -XX:Tier3{InvocationThreshold=40,MinInvocationThreshold=20,CompileThreshold=400})
      flags+=(-XX:Tier4InvocationThreshold=800)
      ;;
  esac

  # This is often over in a second, of which C2 would spend 400 ms on code that runs only at the start.
  case ${1-} in
    connect) flags+=(-XX:Tier4{InvocationThreshold=50000,MinInvocationThreshold=6000,CompileThreshold=150000,BackEdgeThreshold=400000}) ;;
  esac

  [[ ${1-} != run && "${1-} ${2-}" != '--verbose run' ]] || save_invocation
  drop_shim
  set -f
  # shellcheck disable=SC2086 # WEFT_JAVA_OPTS is a list of words.
  exec "$jdk/bin/java" "${flags[@]}" ${WEFT_JAVA_OPTS-} -cp "$class_path" io.weft.cli.Main "$@"
}

# Makes the AOT caches. Weft runs without them, too.
train() {
  say "preparing a fast start"
  (
    unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
    run_main io.weft.cli.Training "$aot_cache" "${jvm_flags[@]}" -XX:+UseSerialGC
  ) >"$store/training.log" 2>&1 || : >"$aot_cache"
}

# run_main CLASS ARGS...: runs one of the build's short tools.
run_main() {
  fit_host
  "$jdk/bin/java" "${jvm_flags[@]}" ${host_flags[@]+"${host_flags[@]}"} -XX:+UseSerialGC \
    -XX:TieredStopAtLevel=1 -cp "$class_path" "$@"
}
