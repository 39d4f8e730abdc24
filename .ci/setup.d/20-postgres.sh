# A throw-away PostgreSQL server on a free port of loopback.
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  apt_install postgresql
fi
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
# The server refuses to run as root, and its user cannot enter $SCRATCH.
postgres_home=$(mktemp -d /tmp/flakewarden-postgres.XXXXXX)
postgres_port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
postgres_password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
echo "$postgres_password" >"$postgres_home/password"
chown -R postgres "$postgres_home"
as_postgres="env --chdir=$postgres_home runuser -u postgres -- $postgres_bin"
on_exit "$as_postgres/pg_ctl stop --silent -D data -m immediate || true; rm -rf $postgres_home"
$as_postgres/initdb -D data --username=tester --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync >/dev/null
$as_postgres/pg_ctl start --silent --wait -D data -l log \
  -o "-c listen_addresses=127.0.0.1 -p $postgres_port -c unix_socket_directories= -c fsync=off"
export FLAKEWARDEN_TEST_POSTGRES="postgres://tester:$postgres_password@127.0.0.1:$postgres_port/postgres?sslmode=disable"
