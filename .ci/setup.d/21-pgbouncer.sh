# The tests start PgBouncer themselves, in front of the throw-away PostgreSQL server.
apt_install pgbouncer
export PATH=$PATH:/usr/sbin
