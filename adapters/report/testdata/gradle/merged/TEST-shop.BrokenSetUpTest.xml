<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.BrokenSetUpTest" tests="3" skipped="0" failures="3" errors="0" timestamp="2026-12-25T21:43:12" hostname="vm" time="5.548">
  <properties/>
  <testcase name="initializationError" classname="shop.BrokenSetUpTest" time="0.017">
    <failure message="java.lang.IllegalStateException: no config" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no config
	at shop.BrokenSetUpTest.start(CartTest.java:19)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
</failure>
    <rerunFailure message="java.lang.IllegalStateException: no config" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: no config
	at shop.BrokenSetUpTest.start(CartTest.java:19)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
</stackTrace>
    </rerunFailure>
    <rerunFailure message="java.lang.IllegalStateException: no config" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: no config
	at shop.BrokenSetUpTest.start(CartTest.java:19)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
</stackTrace>
    </rerunFailure>
  </testcase>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
