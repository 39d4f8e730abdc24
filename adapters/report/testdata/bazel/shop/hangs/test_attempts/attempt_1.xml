<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shop/hangs" tests="1" failures="0" errors="1">
    <testcase name="shop/hangs" status="run" duration="3" time="3"><error message="exited with error code 142"></error></testcase>
      <system-out>
Generated test.log (if the file is not UTF-8, then this may be unreadable):
<![CDATA[exec ${PAGER:-/usr/bin/less} "$0" || exit 1
Executing tests from //shop:hangs
-----------------------------------------------------------------------------
-- Test timed out at 2026-12-31 03:09:57 UTC --]]>
      </system-out>
    </testsuite>
</testsuites>
