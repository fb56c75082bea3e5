#!/bin/bash
# Fills the current folder with the files that the examples of one page name. tools/check-examples sources
# it, so the examples see its exported variables and its functions.
#
# usage: source prepare.sh PAGE      (such as "audit", for docs/audit.md)
CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(dirname "$ELFVET")
export CHECKOUT BUILD PATH=$BUILD:$PATH

sudo() {
    echo "an example that needs root must be listed in special.txt" >&2
    return 2
}

# Links to libraries or programs of a Debian 13 package. usage: from_debian PACKAGE:ARCH NAME...
from_debian() {
    local tree name
    tree=$("$CHECKOUT/tools/get-corpus" "$1")/${1#*:}
    for name in "${@:2}"; do
        ln -s "$(find "$tree/usr/bin" "$tree"/usr/lib/*-linux-gnu -maxdepth 1 -name "$name")" "$name"
    done
}

copy_checkout() {
    git -C "$CHECKOUT" ls-files --cached --others --exclude-standard | tar -C "$CHECKOUT" -c -T - | tar -x
}

assemble() {
    aarch64-linux-gnu-gcc -march=armv8.3-a -c -x assembler - -o "$1"
}

hardened_library() {
    mkdir -p "$(dirname "$1")"
    aarch64-linux-gnu-gcc -O2 -mbranch-protection=standard -fPIC -shared -nostartfiles \
        "$CHECKOUT/examples/demo/library.c" -o "$1"
}

# usage: debian_package FOLDER OUTPUT
debian_package() {
    install -d "$1/DEBIAN"
    printf '%s\n' 'Package: foo' 'Version: 1.0-1' 'Architecture: arm64' 'Maintainer: nobody' 'Description: foo' \
        >"$1/DEBIAN/control"
    dpkg-deb --build "$1" "$2"
}

hardened_package() {
    hardened_library foo/usr/lib/libfoo.so.1
    debian_package foo libfoo1_1.0-1_arm64.deb
}

# An object file whose function NAME saves its return address unsigned. usage: object_with_gap OUTPUT NAME
object_with_gap() {
    mkdir -p "$(dirname "$1")"
    assemble "$1" <<EOF
.type sound, %function; sound: paciasp; stp x29, x30, [sp, -16]!; bl puts; ldp x29, x30, [sp], 16; retaa
.type $2, %function; $2: stp x29, x30, [sp, -16]!; bl puts; ldp x29, x30, [sp], 16; ret
EOF
}

# usage: frame_object OUTPUT DIRECTIVE_AFTER_AUTIASP
frame_object() {
    assemble "$1" <<EOF
.type _ZN4demo5frameEi, %function; _ZN4demo5frameEi: .cfi_startproc
paciasp; .cfi_negate_ra_state
stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8
bl helper
ldp x29, x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30
autiasp; $2
ret; .cfi_endproc; .size _ZN4demo5frameEi, . - _ZN4demo5frameEi
EOF
}

# The commands that special.txt feeds.

add_check() {
    cat >src/checks/system_call.c
    sed -i "s/^  'registry.c',/&\n  'system_call.c',/" src/checks/meson.build
    sed -i -e 's/^extern const struct check check_unwind;/&\nextern const struct check check_system_call;/' \
        -e 's/^};/\t\&check_system_call,\n&/' src/checks/registry.c
    mkdir tests/system_call
}

test_added_check() {
    cat >tests/system_call/test_system_call.py
    make all
    ELFVET=$PWD/build/elfvet /usr/bin/python3 -m pytest tests/system_call
    tools/make-rule-reference build/elfvet
    grep -Fx '## system-call/direct' docs/rules.md
}

compile_check_of_headers() {
    { echo 'extern const struct rule no_build_id;' && cat; } |
        gcc -fsyntax-only -Werror -D_GNU_SOURCE -I"$CHECKOUT/src" -I"$CHECKOUT/include" -xc -
}

find_table_line() {
    grep -Fx -f - <(cat "$CHECKOUT"/src/isa/{aarch64/encodings/*,x86_64/forms.c} | tr -d '\t' | tr -s ' ')
}

# Every waiver must match, and together they must leave no finding.
try_waivers() {
    cat >waivers.txt
    object_with_gap waived/libcrypto.so.3 aes_v8_encrypt
    mkdir -p waived/usr/bin firmware/boot
    echo '.globl _ZN2ns3runEi; .type _ZN2ns3runEi, %function; _ZN2ns3runEi: ret' | assemble tool.o
    aarch64-linux-gnu-ld -shared -z force-bti tool.o -o waived/usr/bin/tool
    cp tool.o firmware/boot/loader
    debian_package firmware waived/firmware.deb
    elfvet audit --checks pac-ret,bti waived --waivers waivers.txt --format json -o waived.json
    jq -e '.unused_waivers == []' waived.json
}

# The waiver for a source file must cover its gap. The date is put off, so that the test does not expire.
try_waiver_conditions() {
    sed 's/until=[0-9]*/until=2999/' >conditions.txt
    echo '.globl encrypt; .type encrypt, %function; encrypt: ret' >aes-armv8.S
    aarch64-linux-gnu-gcc -g -shared -nostdlib -Wl,-z,force-bti aes-armv8.S -o libcrypto.so.3
    elfvet audit --checks bti libcrypto.so.3 --waivers conditions.txt --format json |
        jq -e '.totals.findings | .error == 0 and .suppressed > 0'
}

run_workflow_steps() {
    /usr/bin/python3 -c 'import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin)))' |
        jq -r '.jobs[].steps[].run // empty' >steps.sh
    install -D "$(command -v elfvet)" ci/elfvet-aarch64
    RUNNER_TEMP=$PWD/runner GITHUB_PATH=$PWD/path bash -e steps.sh
    "$(cat path)/elfvet" --version
    jq -e '.version == "2.1.0"' audit.sarif
}

simulate_installation() {
    sed 's/^sudo apt-get/apt-get --simulate/' | bash
}

try_c_fragment() {
    cat >fragment
    {
        printf '#include <%s>\n' inttypes.h stdio.h
        grep '^#' fragment
        echo 'int main(void) { const char *path = "libcrypto.so.3";'
        grep -v '^#' fragment
        echo '}'
    } >fragment.c
    # shellcheck disable=SC2046  # a list of words
    cc -Wall -Wextra -Werror fragment.c $(pkg-config --cflags --libs elfvet) -o fragment
    ./fragment | grep -F pac-ret/unprotected-return
}

# Stands in for Slurm: runs the script of `sbatch --wait --array=1-N --wrap SCRIPT` for each task.
sbatch() {
    local task
    rm shard-*.json
    for task in $(seq "${2#--array=1-}"); do
        SLURM_ARRAY_TASK_ID=$task sh -c "$4"
    done
    elfvet merge shard-*.json
}

case $1 in
README)
    from_debian libssl3t64:arm64 libcrypto.so.3
    ln -s "$CHECKOUT"/{Makefile,build,examples,tools} .
    ;;
architecture)
    copy_checkout
    ;;
audit)
    from_debian libssl3t64:arm64 libcrypto.so.3 libssl.so.3
    ;;
causes)
    from_debian age:arm64 age
    ;;
backtraces)
    ln -s "$BUILD" build
    ln -s "$CHECKOUT/tests" .
    ;;
elfvet.1)
    "$CHECKOUT/tests/loader/make-root.sh" sysroot
    hardened_package
    object_with_gap build/foo.o foo
    ;;
gate)
    hardened_package
    mkdir dist pool
    cp ./*.deb dist
    for number in $(seq 10); do cp ./*.deb "pool/foo$number.deb"; done
    object_with_gap old/foo.o foo
    object_with_gap new/foo.o foo
    echo 'dist:' >Makefile
    ;;
gpu)
    "$CHECKOUT/tests/gpu/fixtures/make.sh" .
    mkdir library
    for target in gfx906 gfx1100; do
        cp $target.co library/Kernels-$target.hsaco
        cp $target.co library/Library_$target.co
    done
    touch library/Kernels-gfx90a.hsaco
    from_debian librocrand1:amd64 librocrand.so.1
    from_debian librocsparse0:amd64 librocsparse.so.0
    ;;
primer)
    cp "$CHECKOUT"/examples/demo/* .
    ;;
process)
    "$CHECKOUT/tests/loader/make-root.sh" sysroot
    ;;
inputs)
    hardened_package
    hardened_library build/libfoo.so
    mkdir dist
    python3 -m zipfile --create dist/foo-1.0-py3-none-linux_aarch64.whl build/libfoo.so
    corpus=$("$CHECKOUT/tools/get-corpus" libc6:arm64 libc6-dbg:arm64)
    ln -s "$corpus/debs/libc6_arm64.deb" "$corpus/debs/libc6-dbg_arm64.deb" .
    ;;
install)
    copy_checkout
    export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache} XDG_CONFIG_HOME=${XDG_CONFIG_HOME:-$HOME/.config}
    export HOME=$PWD/home
    ;;
library)
    from_debian libssl3t64:arm64 libcrypto.so.3
    ln -s "$CHECKOUT/examples" .
    meson install -C "$BUILD" --no-rebuild --destdir "$PWD/staged"
    PKG_CONFIG_PATH=$(dirname "$(find "$PWD/staged" -name elfvet.pc)")
    LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_PATH")
    export PKG_CONFIG_PATH LD_LIBRARY_PATH PKG_CONFIG_SYSROOT_DIR=$PWD/staged
    ;;
notes)
    from_debian bash:arm64 bash
    ;;
optimize)
    from_debian bash:arm64 bash
    ln -s "$CHECKOUT/tools" .
    ;;
profiles)
    ln -s "$BUILD" build
    ln -s "$CHECKOUT/tools" .
    cc "$CHECKOUT/tests/sframe/fixtures/busy.c" -o program
    ;;
repair)
    from_debian busybox:amd64 busybox
    from_debian ripgrep:arm64 rg
    ;;
pauth)
    echo '.type resign, %function; resign: autda x0, x1; pacdb x0, x1; ret' | assemble resign.o
    ;;
sframe)
    from_debian libc6:amd64 libc.so.6
    ;;
stack)
    from_debian libc6:arm64 libc.so.6
    ;;
unwind)
    frame_object old.o .cfi_negate_ra_state
    frame_object new.o ''
    assemble unsigned.o <<EOF
.type _ZN4demo5frameEi, %function; _ZN4demo5frameEi: .cfi_startproc
stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8
bl helper
ldp x29, x30, [sp], 16; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30
ret; .cfi_endproc
EOF
    from_debian ripgrep:arm64 rg
    ;;
esac
