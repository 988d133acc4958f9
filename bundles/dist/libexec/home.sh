# shellcheck shell=bash disable=SC2154,SC2034 # The caller sets root, and jvm.sh reads the rest.
# Finds the runtime or an installed JDK, the jars and the AOT cache of an unpacked archive.

# shellcheck source=scripts/lib/tools.sh
source "$root/libexec/tools.sh"
# shellcheck source=scripts/lib/jvm.sh
source "$root/libexec/jvm.sh"

open_standard_streams
[[ $root != *:* ]] || die "Java cannot run from $root: move it to a path without a colon"
use_utf8_names
if [[ -n ${WEFT_JAVA_HOME-} ]]; then
  need_jdk
elif [[ ! -e $root/runtime ]]; then
  find_jdk || die "$no_jdk"
else
  try_jdk "$root/runtime" ||
    die "cannot run $root/runtime/bin/java: unpack the whole archive, on a file system that is not noexec"
fi
read_class_path "$root/lib"
store=$root/cache
aot_cache=$store/$jdk_version.aot
