<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="2" errors="0" uuid="00704acb-d168-4d3a-b672-6bae030308b1" timestamp="2026-12-31T03:13:25.663+00:00" time="0.095">
    <testsuite name="depot" tests="3" disabled="0" errors="0" failures="2">
        <testcase name="tests::passes" classname="depot" timestamp="2026-12-31T03:13:25.664+00:00" time="0.017">
        </testcase>
        <testcase name="tests::fails" classname="depot" timestamp="2026-12-31T03:13:25.671+00:00" time="0.021">
            <failure message="thread &apos;tests::fails&apos; (28266) panicked at src/lib.rs:9:18" type="test failure with exit code 101">thread &apos;tests::fails&apos; (28266) panicked at src/lib.rs:9:18:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <rerunFailure timestamp="2026-12-31T03:13:25.695+00:00" time="0.018" message="thread &apos;tests::fails&apos; (28270) panicked at src/lib.rs:9:18" type="test failure with exit code 101">thread &apos;tests::fails&apos; (28270) panicked at src/lib.rs:9:18:
total is 3
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test tests::fails ... FAILED

failures:

failures:
    tests::fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;tests::fails&apos; (28270) panicked at src/lib.rs:9:18:
total is 3
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <rerunFailure timestamp="2026-12-31T03:13:25.714+00:00" time="0.043" message="thread &apos;tests::fails&apos; (28274) panicked at src/lib.rs:9:18" type="test failure with exit code 101">thread &apos;tests::fails&apos; (28274) panicked at src/lib.rs:9:18:
total is 3
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test tests::fails ... FAILED

failures:

failures:
    tests::fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.01s

</system-out>
                <system-err>
thread &apos;tests::fails&apos; (28274) panicked at src/lib.rs:9:18:
total is 3
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test tests::fails ... FAILED

failures:

failures:
    tests::fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;tests::fails&apos; (28266) panicked at src/lib.rs:9:18:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="tests::saves" classname="depot" timestamp="2026-12-31T03:13:25.735+00:00" time="0.023">
            <failure message="test passed on attempt 3/3 but is configured to fail when flaky" type="flaky failure"/>
            <flakyFailure timestamp="2026-12-31T03:13:25.681+00:00" time="0.014" message="thread &apos;tests::saves&apos; (28267) panicked at src/lib.rs:7:18" type="test failure with exit code 101">thread &apos;tests::saves&apos; (28267) panicked at src/lib.rs:7:18:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test tests::saves ... FAILED

failures:

failures:
    tests::saves

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;tests::saves&apos; (28267) panicked at src/lib.rs:7:18:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </flakyFailure>
            <flakyFailure timestamp="2026-12-31T03:13:25.696+00:00" time="0.039" message="thread &apos;tests::saves&apos; (28272) panicked at src/lib.rs:7:18" type="test failure with exit code 101">thread &apos;tests::saves&apos; (28272) panicked at src/lib.rs:7:18:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test tests::saves ... FAILED

failures:

failures:
    tests::saves

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;tests::saves&apos; (28272) panicked at src/lib.rs:7:18:
lock held
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </flakyFailure>
        </testcase>
    </testsuite>
</testsuites>
