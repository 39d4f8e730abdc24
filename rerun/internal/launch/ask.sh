# Hands its arguments to flakewarden, which runs them if they are a test runner's. It shows
# what comes back, and exits as it is told. Anything else it runs itself, in this very process.
call=$("$mktemp" -d "$home/call.XXXXXX") || exit
"$mkfifo" "$call/out" "$call/err" "$call/status" || exit
printf '%s\0' "$PWD" "$@" >"$call/args"
"$env" -0 >"$call/env" || exit
echo "${call##*/}" >"$home/calls"
"$cat" "$call/out" &
"$cat" "$call/err" >&2 &
read -r status <"$call/status"
wait
[ "$status" = pass ] || exit "${status:-1}"
FLAKEWARDEN_PASSED=$$
export FLAKEWARDEN_PASSED
exec "$@"
