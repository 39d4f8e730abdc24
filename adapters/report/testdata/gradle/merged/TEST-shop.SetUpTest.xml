<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.SetUpTest" tests="3" skipped="0" failures="1" errors="0" timestamp="2026-12-25T21:43:13" hostname="vm" time="2.872">
  <properties/>
  <testcase name="initializationError" classname="shop.SetUpTest" time="0.0">
    <flakyFailure message="java.lang.IllegalStateException: port in use" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: port in use
	at shop.SetUpTest.start(CartTest.java:11)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
</stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="works()" classname="shop.SetUpTest" time="0.003"/>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
