<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shop/both_shard_2/2" tests="1" failures="0" errors="1">
    <testcase name="shop/both_shard_2/2" status="run" duration="0" time="0"><error message="exited with error code 1"></error></testcase>
      <system-out>
Generated test.log (if the file is not UTF-8, then this may be unreadable):
<![CDATA[exec ${PAGER:-/usr/bin/less} "$0" || exit 1
Executing tests from //shop:both
-----------------------------------------------------------------------------
lock held]]>
      </system-out>
    </testsuite>
</testsuites>
