-- The package internal/sqlstore describes these tables.

CREATE TABLE flakewarden_projects (
  id     INTEGER PRIMARY KEY,
  digest BLOB NOT NULL UNIQUE,
  name   BLOB NOT NULL
) STRICT;

CREATE TABLE flakewarden_names (
  project INTEGER NOT NULL,
  block   INTEGER NOT NULL,
  data    BLOB NOT NULL,
  PRIMARY KEY (project, block)
) STRICT;

CREATE TABLE flakewarden_runs (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,
  project       INTEGER NOT NULL,
  id_digest     BLOB NOT NULL,
  commit_digest INTEGER NOT NULL,
  time          INTEGER NOT NULL,
  span          INTEGER NOT NULL,
  stamp         INTEGER NOT NULL,
  summary       BLOB NOT NULL,
  details       BLOB NOT NULL,
  UNIQUE (project, id_digest)
) STRICT;
CREATE INDEX flakewarden_runs_by_time ON flakewarden_runs (project, time);
CREATE INDEX flakewarden_runs_by_commit ON flakewarden_runs (project, commit_digest, time);

CREATE TABLE flakewarden_slices (
  id   INTEGER PRIMARY KEY,
  data BLOB NOT NULL
) STRICT;

CREATE TABLE flakewarden_spans (
  project INTEGER NOT NULL,
  number  INTEGER NOT NULL,
  oldest  INTEGER NOT NULL,
  newest  INTEGER NOT NULL,
  data    BLOB NOT NULL,
  PRIMARY KEY (project, number)
) STRICT;
CREATE INDEX flakewarden_spans_by_time ON flakewarden_spans (project, newest, number);

CREATE TABLE flakewarden_texts (
  project INTEGER NOT NULL,
  digest  BLOB NOT NULL,
  data    BLOB NOT NULL,
  PRIMARY KEY (project, digest)
) STRICT;

CREATE TABLE flakewarden_records (
  key     TEXT PRIMARY KEY,
  version INTEGER NOT NULL DEFAULT 1,
  value   BLOB NOT NULL
) STRICT;
