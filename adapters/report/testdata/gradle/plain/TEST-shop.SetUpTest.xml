<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop.SetUpTest" tests="3" skipped="0" failures="1" errors="0" timestamp="2026-12-25T21:42:41" hostname="vm" time="2.005">
  <properties/>
  <testcase name="initializationError" classname="shop.SetUpTest" time="0.005">
    <failure message="java.lang.IllegalStateException: port in use" type="java.lang.IllegalStateException">java.lang.IllegalStateException: port in use
	at shop.SetUpTest.start(CartTest.java:11)
	at java.base/java.lang.reflect.Method.invoke(Method.java:580)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1597)
</failure>
  </testcase>
  <testcase name="works()" classname="shop.SetUpTest" time="0.001"/>
  <testcase name="initializationError" classname="shop.SetUpTest" time="0.0"/>
  <system-out><![CDATA[]]></system-out>
  <system-err><![CDATA[]]></system-err>
</testsuite>
