# .gitlab-ci.yml: each test job judges with a copy of history, and a last job merges the copies.
stages: [build, test, history]

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  GIT_DEPTH: "0" # The changed files, and the target branch's quarantine file.
  FLAKEWARDEN_SOURCE: https://gitlab.example.com/acme/flakewarden.git # Your copy of flakewarden's repository.

.history: &history
  key: flakewarden-history
  paths: [.flakewarden/history.db]
  unprotect: true # Merge requests and the default branch share it.

flakewarden:
  stage: build
  image: golang:1.26
  script:
    - git clone --depth 1 "$FLAKEWARDEN_SOURCE" flakewarden-source
    - CGO_ENABLED=0 go build -C flakewarden-source -o ../bin/ ./cmd/flakewarden
  artifacts:
    paths: [bin/flakewarden]
    expire_in: 1 week

test:
  stage: test
  image: $IMAGE
  parallel:
    matrix:
      - IMAGE: ["python:3.12", "python:3.13"]
        SHARD: ["1", "2"]
  cache:
    <<: *history
    policy: pull
  script:
    - code=0; ./run-tests --shard "$SHARD/2" || code=$? # Your own test command, which writes to reports/.
    - bin/flakewarden triage --exit-code "$code" --variant "$IMAGE" reports
  after_script:
    - mkdir -p shards && cp .flakewarden/history.db "shards/$CI_JOB_ID.db"
  retry:
    max: 1
    exit_codes: 3 # All that blocks is flaky or the environment.
  artifacts:
    when: always
    paths: [shards]
    expire_in: 1 day

history:
  stage: history
  image: debian:stable-slim
  resource_group: flakewarden-history # One writer at a time.
  rules:
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID
      when: never # A fork's store is anyone's to write.
    - when: always
  cache: *history
  script:
    - bin/flakewarden merge shards/*.db
    - bin/flakewarden prune --older-than 90d
