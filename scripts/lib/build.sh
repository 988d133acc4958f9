# shellcheck shell=bash disable=SC2154 # The caller sets root; tools.sh sets jdk and jdk_version.
# Keeps a runnable copy of the build in .weft, where neither Maven nor a rebuild touches it:
#
#   current           the ID of the build to run, dated when its sources were read
#   ID/*.jar          never changed; the ID is their checksum
#   ID/native/        the shim of weft run, where it could be built
#   ID/class-path     their names, in order
#   ID/JDK.aot        the AOT cache of that JDK; empty if training failed
#   ID/JDK.aot.*      further caches and their jar: see Training.java
#   ID/used-on.HOST   dated when that host last ran this build

store=$root/.weft

# shellcheck source=scripts/lib/jvm.sh
source "$root/scripts/lib/jvm.sh"

# changed_since FILE: tells whether a source of the command is newer than the file.
changed_since() {
  local path sources=()
  for path in "$root"/{,*/,*/*/}{pom.xml,bnd.bnd,src/main}; do
    case ${path#"$root"/} in
      integration-tests/pom.xml | integration-tests/src/* | framework-core/testkit/* | examples/*) ;;
      *) [[ ! -e $path ]] || sources+=("$path") ;;
    esac
  done
  # With -cnewer, a file that is dated in the future causes one build and not one on every run.
  [[ -n $(exec find "${sources[@]}" -newer "$1" -cnewer "$1" -print -quit) ]]
}

# Sets build, class_path and aot_cache from the current build. Fails if there is none.
read_build() {
  local id name
  [[ -r $store/current ]] && read -r id <"$store/current" || return 1
  build=$store/$id
  [[ -r $build/class-path ]] || return 1
  read_class_path "$build"
  name=$jdk-$jdk_version
  aot_cache=$build/${name//[^A-Za-z0-9.]/_}.aot
}

is_built() {
  read_build && ! changed_since "$store/current"
}

# Sets class_path and aot_cache, after building if need be.
need_build() {
  if ! is_built || should_train; then
    [[ $root != *:* ]] || die "Java cannot run from $root: move it to a path without a colon"
    with_lock "$store/lock" update_build
    read_build
  fi
  { : >"$build/used-on.$HOSTNAME"; } 2>/dev/null || true
}

# Sets class_path for a tool that has no use for the AOT cache.
need_jars() {
  with_lock "$store/lock" update_jars
  read_build
}

update_build() {
  update_jars
  ! should_train || train
}

# Failed training is not repeated, so it waits for a run whose limits cannot be the cause.
should_train() {
  [[ ! -e $aot_cache && -w $build && ($OSTYPE != linux* || -e /proc/self/exe) ]] || return 1
  [[ $(ulimit -v && ulimit -d && ulimit -f) != *[0-9]* ]]
}

update_jars() {
  if ! is_built; then
    find_maven_output || compile
    copy_jars
    read_build
    remove_old_builds
  fi
}

# Sets jars to what the last Maven run made, and dates $store/next with the start of that run.
# Fails if those jars are missing or out of date.
find_maven_output() {
  local target=$root/bundles/cli/target list at jar
  for list in "$target"/class-paths/*; do :; done
  [[ -s $list ]] || return 1
  at=${list##*/}
  touch -d "${at:0:4}-${at:4:2}-${at:6:2}T${at:8:2}:${at:10:2}:${at:12:2}.${at:14}Z" "$store/next"
  IFS=: read -r -a jars <<<"$(<"$list")"
  for jar in "$target"/weft-cli-*.jar; do :; done
  jars=("$jar" "${jars[@]}")
  for jar in "${jars[@]}"; do
    # In a checkout that was copied, the list still names the jars of the original.
    [[ -f $jar && ($jar != */target/weft-*.jar || $jar == "$(cd -P -- "$root" && pwd)"/*) ]] || return 1
  done
  [[ ${1-} == --any-age ]] || ! changed_since "$store/next"
}

compile() {
  need_maven
  say "building, because the sources are newer than the build"
  if ! (cd -P -- "$root" && run_maven -q -Dmaven.test.skip=true -pl bundles/cli -am package) \
    >"$store/build.log" 2>&1; then
    tail -n 40 "$store/build.log"
    die "the build failed; all of its output is in $store/build.log"
  fi
  find_maven_output --any-age || die "Maven made no jars in $root/bundles/cli/target"
}

# copy_shim JAR FOLDER: the command looks for the shim beside its jar.
copy_shim() {
  [[ ! -f ${1%/*}/native/libweft-shim.so ]] || { mkdir -- "$2/native" && cp -- "${1%/*}/native/libweft-shim.so" "$2/native"; }
}

copy_jars() {
  local draft=$store/draft id
  rm -rf -- "$draft"
  mkdir -- "$draft"
  cp -- "${jars[@]}" "$draft"
  printf '%s\n' "${jars[@]##*/}" >"$draft/class-path"
  copy_shim "${jars[0]}" "$draft"
  id=$(cd -- "$draft" && find . -type f -exec cksum {} + | LC_ALL=C sort | cksum)
  id=${id//[^0-9]/-}
  if [[ -r $store/$id/class-path ]]; then
    rm -rf -- "$draft"
  else
    rm -rf -- "${store:?}/$id"
    mv -- "$draft" "$store/$id"
  fi
  echo "$id" >"$draft"
  touch -r "$store/next" "$draft"
  mv -f -- "$draft" "$store/current"
}

# Spares a build that a process of this host runs or has just picked, and one that another host,
# whose processes cannot be seen, has started in the last 90 days.
remove_old_builds() {
  local old running
  running=$(ps -A -ww -o args= 2>/dev/null) || return 0
  for old in "$store"/[0-9]*; do
    [[ $old != "$build" && $running != *"/.weft/${old##*/}/"* ]] || continue
    [[ -n $(find "$old" -name 'used-on.*' \( -mmin -10 -o ! -name "used-on.$HOSTNAME" -mtime -90 \)) ]] ||
      rm -rf -- "$old"
  done
}
