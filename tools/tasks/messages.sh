# Set-up speaks on standard error, which leaves standard output to the task.

say() { printf '==> %s\n' "$*" >&2; }

refuse() {
    printf 'tools/dev: %s\n' "$*" >&2
    exit 2
}
