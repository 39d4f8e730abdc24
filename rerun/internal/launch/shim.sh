# Stands first on PATH for a program that runs tests, or that starts one which does.
name=${0##*/}

# A recipe that sets one of these for itself has dropped our hook from it.
case $name in
node)
  case ${NODE_OPTIONS-} in *"$node_hook"*) ;; *) export NODE_OPTIONS="$node_hook${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac ;;
*)
  case ${PYTHONPATH-} in *"$python_hook"*) ;; *) export PYTHONPATH="$python_hook${PYTHONPATH:+:$PYTHONPATH}" ;; esac ;;
esac

others=":$PATH:"
while case $others in *":$home/bin:"*) true ;; *) false ;; esac do
  others="${others%%":$home/bin:"*}:${others#*":$home/bin:"}"
done
others=${others#:}
others=${others%:}

if [ "$0" = "$home/jdk/bin/java" ]; then
  name=$java_home/bin/java
fi

# flakewarden has the last word. This only spares it the commands that cannot be tests.
if [ "${FLAKEWARDEN_PASSED-}" != $$ ]; then
  case "${0##*/} $* " in
  "go"*" test "* | "go "*gotestsum* | "gotestsum "* | "gradle "* | "mvn "* | "cargo"*" nextest "* | "cargo"*" test "* | \
    "python"*" pytest "* | "java "*gradle* | "java "*maven* | "java "*classworlds*)
    exec /bin/sh "$home/ask" "$name" "$@" ;;
  esac
fi

# A version manager's own shim may look on PATH in turn, and find this one again.
if [ "${FLAKEWARDEN_SHIMMED-}" = "$$ $name" ]; then
  PATH=$others
fi
FLAKEWARDEN_SHIMMED="$$ $name"
export FLAKEWARDEN_SHIMMED
program=$(PATH=$others; command -v "$name") || { echo "$name: not found" >&2; exit 127; }
exec "$program" "$@"
