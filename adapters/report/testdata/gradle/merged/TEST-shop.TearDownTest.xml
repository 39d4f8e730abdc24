<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.TearDownTest" tests="4" skipped="0" failures="1" errors="0" timestamp="2026-12-25T21:43:13" hostname="vm" time="2.901">
  <properties/>
  <testcase name="works()" classname="shop.TearDownTest" time="0.019"/>
  <testcase name="executionError" classname="shop.TearDownTest" time="0.0">
    <flakyFailure message="java.lang.IllegalStateException: still running" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: still running
	at shop.TearDownTest.stop(CartTest.java:15)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
	at java.base/java.util.Collections$UnmodifiableCollection.forEach(Collections.java:1117)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
</stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="works()" classname="shop.TearDownTest" time="0.008"/>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
