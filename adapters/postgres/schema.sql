-- The package internal/sqlstore describes these tables.

CREATE TABLE flakewarden_projects (
  id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  digest bytea NOT NULL UNIQUE,
  name   bytea NOT NULL
);

CREATE TABLE flakewarden_names (
  project bigint NOT NULL,
  block   integer NOT NULL,
  data    bytea NOT NULL,
  PRIMARY KEY (project, block)
);

CREATE TABLE flakewarden_runs (
  id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  project       bigint NOT NULL,
  id_digest     bytea NOT NULL,
  commit_digest bigint NOT NULL,
  time          bigint NOT NULL,
  span          bigint NOT NULL,
  stamp         bigint NOT NULL,
  summary       bytea NOT NULL,
  details       bytea NOT NULL,
  UNIQUE (project, id_digest)
);
CREATE INDEX flakewarden_runs_by_time ON flakewarden_runs (project, time, id);
CREATE INDEX flakewarden_runs_by_commit ON flakewarden_runs (project, commit_digest, time);

CREATE TABLE flakewarden_slices (
  id   bigint PRIMARY KEY,
  data bytea NOT NULL
);

CREATE TABLE flakewarden_spans (
  project bigint NOT NULL,
  number  bigint NOT NULL,
  oldest  bigint NOT NULL,
  newest  bigint NOT NULL,
  data    bytea NOT NULL,
  PRIMARY KEY (project, number)
);
CREATE INDEX flakewarden_spans_by_time ON flakewarden_spans (project, newest, number);

CREATE TABLE flakewarden_texts (
  project bigint NOT NULL,
  digest  bytea NOT NULL,
  data    bytea NOT NULL,
  PRIMARY KEY (project, digest)
);

CREATE TABLE flakewarden_records (
  key     text COLLATE "C" PRIMARY KEY,
  version bigint NOT NULL DEFAULT 1,
  value   bytea NOT NULL
);
