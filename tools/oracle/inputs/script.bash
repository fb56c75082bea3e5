#!/bin/bash
# Touches much of the shell without starting another process.
declare -A ages=([ada]=36 [alan]=41)
words=(one two three)

describe() {
    local name=$1
    case $name in
    a[d-f]*) printf '%-6s %04d %q\n' "${name^^}" "${ages[$name]}" "a b" ;;
    *) echo "${name/l/L} ${#name} ${name:1:2}" ;;
    esac
    return 0
}

for name in "${!ages[@]}"; do describe "$name"; done
for ((i = 0; i < 2; i++)); do echo $((i ** 2 + (i ? 7 : 3) % 4)) {a,b}"${words[i]}"; done
[[ ${words[*]} =~ t(w.) ]] && echo "${BASH_REMATCH[1]}"
while IFS=: read -r left right; do echo "$right" "$left"; done <<<"a:b"
trap 'echo finished' EXIT
declare -f describe
type describe echo
eval 'test -d . -a 1 -lt 2'
echo ./*
