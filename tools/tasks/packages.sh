# Gets packages: the system's with apt, and all others into the build folder.

onnxruntime_package='onnxruntime-cpp=1.24.2=*cpu'

apt_as_root() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get "$@" >&2
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt. Going on as if it had its own packages for: $*"
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "Installing with apt: ${missing[*]}"
    apt_as_root update && apt_as_root install --yes --no-install-recommends "${missing[@]}"
}

# unpack_debian_packages PREFIX RELEASE ARCHITECTURE PACKAGE...: with all they depend on, from this system's Debian mirror.
unpack_debian_packages() {
    local prefix=$1 release=$2 architecture=$3 stage=$1/apt mirror archive
    shift 3
    [[ $(cat "$prefix/installed" 2>/dev/null) != "$release $*" ]] || return 0
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt_as_root update && apt-get indextargets --format '$(REPO_URI)' 'Label: Debian') || return
    [[ -n $mirror ]] || return
    say "Unpacking from Debian $release, into $prefix: $*"
    local apt=(apt-get -o "Dir::Etc::SourceList=$stage/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$stage/lists" -o "Dir::State::Status=$stage/status" -o "Dir::Cache=$stage"
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    rm -rf "$prefix" && mkdir -p "$stage"/{lists,archives}/partial && touch "$stage/status" &&
        echo "deb ${mirror%%$'\n'*} $release main" >"$stage/sources.list" &&
        "${apt[@]}" update --error-on=any >&2 &&
        "${apt[@]}" install --download-only --yes --no-install-recommends "$@" >&2 || return
    for archive in "$stage"/archives/*.deb; do
        dpkg-deb --extract "$archive" "$prefix" || return
    done
    rm -r "$stage" && echo "$release $*" >"$prefix/installed"
}

# install_python_packages VENV PIP_ARGUMENT...
install_python_packages() {
    local venv=$1
    shift
    [[ -x $venv/bin/python && $(cat "$venv/installed" 2>/dev/null) == "$*" ]] && return
    install_packages python3-venv &&
        say "Installing with pip, into $venv: $*" &&
        python3 -m venv --clear "$venv" &&
        "$venv/bin/pip" install --quiet "$@" >&2 &&
        echo "$*" >"$venv/installed"
}

# install_conda_packages PREFIX MICROMAMBA_ARGUMENT...
install_conda_packages() {
    local prefix=$1
    shift
    [[ $(cat "$prefix/installed" 2>/dev/null) != "$*" ]] || return 0
    say "Installing with micromamba, into $prefix: $*"
    rm -rf "$prefix" &&
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 &&
        echo "$*" >"$prefix/installed"
}

# Prints the interpreter that has test/requirements.txt.
test_python() {
    local requirements
    mapfile -t requirements < <(grep '^[^#]' "$root/test/requirements.txt")
    install_python_packages "$build/venv-test" "${requirements[@]}" && echo "$build/venv-test/bin/python"
}

# Prints the prefix of ONNX Runtime's headers. They are those of the oldest release that the provider supports.
onnxruntime_prefix() {
    local prefix=$build/onnxruntime
    if [[ -n ${CLEAT_ONNXRUNTIME_PREFIX:-} ]]; then
        realpath -e -- "$CLEAT_ONNXRUNTIME_PREFIX"
        return
    fi
    if ! install_conda_packages "$prefix" --no-deps "$onnxruntime_package"; then
        say "ONNX Runtime's headers need micromamba, or CLEAT_ONNXRUNTIME_PREFIX naming a prefix that has them"
        return 1
    fi
    echo "$prefix"
}

# Prints their folder. The package is unpacked, not installed: it is large, and slim systems drop /usr/share/doc.
sample_pictures() {
    local installed=/usr/share/doc/opencv-doc/examples/data unpacked=$build/pictures stage=$build/pictures-download
    if [[ -f $installed/vtest.avi ]]; then
        echo "$installed"
        return
    fi
    if [[ ! -d $unpacked ]]; then
        say "Downloading sample pictures from the package opencv-doc (about 100 MB)"
        rm -rf "$stage" && mkdir -p "$stage" && apt_as_root update && (cd "$stage" && apt-get download opencv-doc >&2) &&
            dpkg-deb --fsys-tarfile "$stage"/opencv-doc_*.deb | tar -x -C "$stage" ".$installed" &&
            mv "$stage$installed" "$unpacked" && rm -r "$stage" || return
    fi
    echo "$unpacked"
}
