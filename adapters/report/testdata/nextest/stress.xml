<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="5f094c78-a4ab-4d68-9f07-90581e4fa03c" timestamp="2026-12-31T03:13:26.735+00:00" time="0.072">
    <testsuite name="depot@stress-0" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="saves" classname="depot" timestamp="2026-12-31T03:13:26.735+00:00" time="0.022">
        </testcase>
    </testsuite>
    <testsuite name="depot@stress-1" tests="1" disabled="0" errors="0" failures="1">
        <testcase name="saves" classname="depot" timestamp="2026-12-31T03:13:26.757+00:00" time="0.023">
            <failure message="thread &apos;saves&apos; (28374) panicked at src/lib.rs:2:14" type="test failure with exit code 101">thread &apos;saves&apos; (28374) panicked at src/lib.rs:2:14:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test saves ... FAILED

failures:

failures:
    saves

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;saves&apos; (28374) panicked at src/lib.rs:2:14:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="depot@stress-2" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="saves" classname="depot" timestamp="2026-12-31T03:13:26.782+00:00" time="0.025">
        </testcase>
    </testsuite>
</testsuites>
