# Each test job judges with a copy of history, and a last job merges the copies.
[[- if .Suites]]
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
[[- end]]

flakewarden-build:
  stage: .pre
  image: golang:1.26
  rules:
    - when: on_success
  variables:
    FLAKEWARDEN_SOURCE: [[scalar .Source]] # Your copy of flakewarden's repository.
  before_script: []
  script:
    - git clone --depth 1 "$FLAKEWARDEN_SOURCE" .flakewarden/source
    - CGO_ENABLED=0 GOWORK=off go build -C .flakewarden/source -o ../bin/ ./cmd/flakewarden
    - echo '*' > .flakewarden/.gitignore
  artifacts:
    paths: [.flakewarden/bin, .flakewarden/.gitignore]
    expire_in: 1 week

# Every test job extends this.
.flakewarden:
  variables:
    GIT_DEPTH: "0" # The changed files, and the target branch's settings.
    FLAKEWARDEN: $CI_PROJECT_DIR/.flakewarden/bin/flakewarden
  cache: &history
    key: flakewarden-history
    paths: [.flakewarden/history.db]
    unprotect: true # Merge requests and the default branch share it.
    policy: pull
  after_script:
    - mkdir -p .flakewarden/shards && cp .flakewarden/history.db ".flakewarden/shards/$CI_JOB_ID.db"
  retry:
    max: 1
    exit_codes: 3 # All that blocks is flaky or the environment.
  artifacts:
    when: always
    paths: [.flakewarden/shards]
    expire_in: 1 day
[[range .Suites]]
[[.Job]]:
  extends: .flakewarden
  image: [[scalar (image .)]]
  script:
[[- range script .]]
    - [[scalar .]]
[[- end]]
[[end]]
flakewarden-history:
  stage: .post
  image: debian:stable-slim
  resource_group: flakewarden-history # One writer at a time.
  rules:
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID
      when: never # A fork's store is anyone's to write.
    - when: always
  cache:
    <<: *history
    policy: pull-push
  before_script: []
  script:
    - if [ -d .flakewarden/shards ]; then .flakewarden/bin/flakewarden merge .flakewarden/shards/*.db; fi
    - .flakewarden/bin/flakewarden prune --older-than 90d
