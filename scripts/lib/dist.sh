# shellcheck shell=bash disable=SC2154 # The caller sets root, jdk and jdk_version, and has build.sh.
# Fills an archive's folder with all but the Java runtime, and packs it.

# version_of JAR: prints the version in the name of a file such as jffi-1.4.7-native.jar.
version_of() {
  [[ ${1##*/} =~ -([0-9].*)\.jar$ ]] || die "the name of $1 has no version"
  echo "${BASH_REMATCH[1]%-native}"
}

# lay_out FOLDER JAR...: the command's own jar comes first. Sets with_source to the coordinates of
# the libraries whose source must go with them.
lay_out() {
  local home=$1
  shift
  mkdir -p -- "$home"/{lib,share/bash-completion/completions,share/doc/assemblies}
  cp -R -- "$root"/bundles/dist/{bin,libexec,licenses,share} "$home"
  cp -- "$root"/scripts/lib/{tools.sh,jvm.sh,cipher.args} "$home/libexec"
  cp -- "$root/LICENSE" "$home"
  cp -- "$root/LICENSE" "$home/licenses/Apache-2.0.txt"
  cp -R -- "$root"/{README.md,LICENSE,docs,examples} "$home/share/doc"
  rm -rf -- "$home"/share/doc/examples/*/target
  cp -R -- "$root"/assemblies/{built-in.xml,site.xsd,examples} "$home/share/doc/assemblies"

  cp -- "$@" "$home/lib"
  copy_shim "$1" "$home/lib"
  printf '%s\n' "${@##*/}" >"$home/lib/class-path"
  read_class_path "$home/lib"
  run_main io.weft.cli.Completion >"$home/share/bash-completion/completions/weft"
  take_inventory "$home" "${@##*/}"
}

# take_inventory FOLDER NAME...: writes the SBOM and the notices, from the jars that are there.
take_inventory() {
  local home=$1 name inner
  shift
  version=$(version_of "$1")
  components=()
  with_source=()
  cat >"$home/licenses/THIRD-PARTY.txt" <<END
Weft $version holds these works of others. The terms of each licence are in this folder, under its
name or in the folder of the jar that brought them. Maven Central has each library's source under
the same coordinates, and sources/ has it for those under the GPL or the LGPL. To use a changed
library, put it in the place of its jar.
END
  for name in "$@"; do
    describe_jar "$home" "$home/lib/$name" "lib/$name"
    for inner in $(unzip -Z1 "$home/lib/$name" '*.jar' 2>/dev/null); do
      unzip -p "$home/lib/$name" "$inner" >"$home/${inner##*/}"
      describe_jar "$home" "$home/${inner##*/}" "lib/$name!/$inner"
      rm -- "$home/${inner##*/}"
    done
  done
  write_sbom "$home"
}

# describe_runtime FOLDER: adds the Java runtime to the SBOM and the notices.
describe_runtime() {
  local vendor licence='GPL-2.0-only WITH Classpath-exception-2.0'
  vendor=$(sed -n 's/^IMPLEMENTOR="\([^"\\]*\)"$/\1/p' "$jdk/release")
  printf '\nruntime/\n  OpenJDK %s, from %s\n  %s, and the notices in runtime/legal\n' \
    "$jdk_version" "$vendor" "$licence" >>"$1/licenses/THIRD-PARTY.txt"
  components+=("$(printf '{"type": "platform", "name": "openjdk", "version": "%s", "publisher": "%s", "purl": "pkg:generic/openjdk@%s", "licenses": [{"expression": "%s"}], "evidence": {"occurrences": [{"location": "runtime"}]}}' \
    "$jdk_version" "$vendor" "$jdk_version" "$licence")")
  write_sbom "$1"
}

write_sbom() {
  local rows
  rows=$(printf '    %s,\n' "${components[@]}")
  cat >"$1/sbom.cdx.json" <<END
{
  "bomFormat": "CycloneDX",
  "specVersion": "1.6",
  "version": 1,
  "metadata": {
    "component": {"type": "application", "name": "weft", "version": "$version", "licenses": [{"expression": "Apache-2.0"}]}
  },
  "components": [
${rows%,}
  ]
}
END
}

# describe_jar FOLDER FILE LOCATION: adds to components, with_source and the notices.
describe_jar() {
  local home=$1 file=$2 location=$3 name=${2##*/} pattern group licence notice version artifact purl sum
  version=$(version_of "$name")
  artifact=${name%%-"$version"*}
  while read -r pattern group licence notice; do
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $pattern == \#* || $artifact != $pattern ]] || break
  done <"$root/bundles/dist/libraries"
  [[ -n $pattern ]] || die "the licence of $name is unknown: add a row to bundles/dist/libraries"
  licence=${licence//_/ }

  purl=pkg:maven/$group/$artifact@$version
  [[ $name != *-native.jar ]] || purl+='?classifier=native'
  sum=$(if type -P sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$file")
  components+=("$(printf '{"type": "library", "group": "%s", "name": "%s", "version": "%s", "purl": "%s", "licenses": [{"expression": "%s"}], "hashes": [{"alg": "SHA-256", "content": "%s"}], "evidence": {"occurrences": [{"location": "%s"}]}}' \
    "$group" "$artifact" "$version" "$purl" "$licence" "${sum%% *}" "$location")")

  [[ $group != io.weft ]] || return 0
  [[ $licence != *GPL* ]] || with_source+=("$group:$artifact:$version")
  local indent=$'\n  '
  printf '\n%s\n  %s\n  %s%s\n' "$location" "$group:$artifact:$version" "$licence" \
    "${notice:+$indent${notice// | /$indent}}" >>"$home/licenses/THIRD-PARTY.txt"
  copy_terms "$home/licenses" "$file" "$licence"
}

# copy_terms FOLDER JAR LICENCE: a jar that brings no terms needs each of its licences in the folder.
copy_terms() {
  local own=$1/${2##*/} id
  own=${own%.jar}
  unzip -qqjo "$2" 'LICENSE*' 'META-INF/LICENSE*' 'META-INF/NOTICE*' -d "$own" 2>/dev/null || true
  rmdir -- "$own" 2>/dev/null || [[ ! -d $own ]] || return 0
  for id in ${3// AND / }; do
    [[ -f $1/$id.txt ]] || die "${2##*/} needs the text of $id: add bundles/dist/licenses/$id.txt"
  done
}

# pack FOLDER: writes FOLDER.tar.gz, whose bytes depend on neither the user nor the time.
pack() (
  cd -- "${1%/*}" || exit
  owner=(--uid 0 --gid 0)
  [[ $(tar --version) != *GNU* ]] || owner=(--owner=0 --group=0)
  TZ=UTC0 find "${1##*/}" -exec touch -h -t 202601010000 {} +
  # macOS would add a file of extended attributes for each file.
  find "${1##*/}" | LC_ALL=C sort |
    COPYFILE_DISABLE=1 tar -c -f - "${owner[@]}" --numeric-owner --no-xattrs --no-recursion -T - |
    gzip -n >"${1##*/}.tar.gz"
)
