<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" version="3.0.2" name="TestSuite" time="2.154" tests="31" errors="0" skipped="14" failures="3">
  <properties>
    <property name="java.specification.version" value="17"/>
  </properties>
  <testcase name="first" classname="shop.SetUpTest" time="0.014">
    <system-err><![CDATA[SLF4J: Failed to load class "org.slf4j.impl.StaticLoggerBinder".
SLF4J: Defaulting to no-operation (NOP) logger implementation
SLF4J: See http://www.slf4j.org/codes.html#StaticLoggerBinder for further details.
]]></system-err>
  </testcase>
  <testcase name="open" classname="shop.SetUpTest" time="0.041">
    <failure message="no config" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no config
	at shop.SetUpTest.open(SetUpTest.java:5)
	at org.testng.internal.invokers.MethodInvocationHelper.invokeMethod(MethodInvocationHelper.java:141)
	at org.testng.internal.invokers.MethodInvocationHelper.invokeMethodConsideringTimeout(MethodInvocationHelper.java:71)
	at org.testng.internal.invokers.ConfigInvoker.invokeConfigurationMethod(ConfigInvoker.java:400)
	at org.testng.internal.invokers.ConfigInvoker.invokeConfigurations(ConfigInvoker.java:333)
	at org.testng.internal.invokers.TestInvoker.runConfigMethods(TestInvoker.java:833)
	at org.testng.internal.invokers.TestInvoker.invokeMethod(TestInvoker.java:600)
	at org.testng.internal.invokers.TestInvoker.invokeTestMethod(TestInvoker.java:230)
	at org.testng.internal.invokers.MethodRunner.runInSequence(MethodRunner.java:63)
	at org.testng.internal.invokers.TestInvoker$MethodInvocationAgent.invoke(TestInvoker.java:992)
	at org.testng.internal.invokers.TestInvoker.invokeTestMethods(TestInvoker.java:203)
	at org.testng.internal.invokers.TestMethodWorker.invokeTestMethods(TestMethodWorker.java:154)
	at org.testng.internal.invokers.TestMethodWorker.run(TestMethodWorker.java:134)
	at org.testng.TestRunner.privateRun(TestRunner.java:739)
	at org.testng.TestRunner.run(TestRunner.java:614)
	at org.testng.SuiteRunner.runTest(SuiteRunner.java:421)
	at org.testng.SuiteRunner.runSequentially(SuiteRunner.java:413)
	at org.testng.SuiteRunner.privateRun(SuiteRunner.java:373)
	at org.testng.SuiteRunner.run(SuiteRunner.java:312)
	at org.testng.SuiteRunnerWorker.runSuite(SuiteRunnerWorker.java:52)
	at org.testng.SuiteRunnerWorker.run(SuiteRunnerWorker.java:95)
	at org.testng.TestNG.runSuitesSequentially(TestNG.java:1274)
	at org.testng.TestNG.runSuitesLocally(TestNG.java:1208)
	at org.testng.TestNG.runSuites(TestNG.java:1112)
	at org.testng.TestNG.run(TestNG.java:1079)
]]></failure>
  </testcase>
  <testcase name="second" classname="shop.SetUpTest" time="0.0">
    <skipped message="no config"/>
  </testcase>
  <testcase name="bare" classname="shop.CartTest" time="0.0">
    <skipped/>
  </testcase>
  <testcase name="bare" classname="shop.CartTest" time="0.004"/>
  <testcase name="fails" classname="shop.CartTest" time="0.0">
    <skipped message="expected [4] but found [3]"/>
  </testcase>
  <testcase name="fails" classname="shop.CartTest" time="0.0">
    <skipped message="expected [4] but found [3]"/>
  </testcase>
  <testcase name="fails" classname="shop.CartTest" time="0.011">
    <failure message="expected [4] but found [3]" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected [4] but found [3]
	at org.testng.Assert.fail(Assert.java:111)
	at org.testng.Assert.failNotEquals(Assert.java:1578)
	at org.testng.Assert.assertEqualsImpl(Assert.java:150)
	at org.testng.Assert.assertEquals(Assert.java:132)
	at org.testng.Assert.assertEquals(Assert.java:1419)
	at org.testng.Assert.assertEquals(Assert.java:1383)
	at org.testng.Assert.assertEquals(Assert.java:1429)
	at shop.CartTest.fails(CartTest.java:9)
	at org.testng.internal.invokers.MethodInvocationHelper.invokeMethod(MethodInvocationHelper.java:141)
	at org.testng.internal.invokers.TestInvoker.invokeMethod(TestInvoker.java:686)
	at org.testng.internal.invokers.TestInvoker.retryFailed(TestInvoker.java:269)
	at org.testng.internal.invokers.MethodRunner.runInSequence(MethodRunner.java:76)
	at org.testng.internal.invokers.TestInvoker$MethodInvocationAgent.invoke(TestInvoker.java:992)
	at org.testng.internal.invokers.TestInvoker.invokeTestMethods(TestInvoker.java:203)
	at org.testng.internal.invokers.TestMethodWorker.invokeTestMethods(TestMethodWorker.java:154)
	at org.testng.internal.invokers.TestMethodWorker.run(TestMethodWorker.java:134)
	at org.testng.TestRunner.privateRun(TestRunner.java:739)
	at org.testng.TestRunner.run(TestRunner.java:614)
	at org.testng.SuiteRunner.runTest(SuiteRunner.java:421)
	at org.testng.SuiteRunner.runSequentially(SuiteRunner.java:413)
	at org.testng.SuiteRunner.privateRun(SuiteRunner.java:373)
	at org.testng.SuiteRunner.run(SuiteRunner.java:312)
	at org.testng.SuiteRunnerWorker.runSuite(SuiteRunnerWorker.java:52)
	at org.testng.SuiteRunnerWorker.run(SuiteRunnerWorker.java:95)
	at org.testng.TestNG.runSuitesSequentially(TestNG.java:1274)
	at org.testng.TestNG.runSuitesLocally(TestNG.java:1208)
	at org.testng.TestNG.runSuites(TestNG.java:1112)
	at org.testng.TestNG.run(TestNG.java:1079)
]]></failure>
  </testcase>
  <testcase name="rowFlakes[1](1)" classname="shop.CartTest" time="0.003"/>
  <testcase name="rowFlakes[2](2)" classname="shop.CartTest" time="0.0">
    <skipped message="lock held expected [true] but found [false]"/>
  </testcase>
  <testcase name="rowFlakes[2](3)" classname="shop.CartTest" time="0.0"/>
  <testcase name="rowFlakes[3](4)" classname="shop.CartTest" time="0.002"/>
  <testcase name="givesUp" classname="shop.CartTest" time="0.0">
    <skipped message="lock held"/>
  </testcase>
  <testcase name="givesUp" classname="shop.CartTest" time="0.0">
    <skipped message="no depot"/>
  </testcase>
  <testcase name="mostly" classname="shop.CartTest" time="0.004"/>
  <testcase name="mostly" classname="shop.CartTest" time="0.0"/>
  <testcase name="mostly" classname="shop.CartTest" time="0.009"/>
  <testcase name="passes" classname="shop.CartTest" time="0.019"/>
  <testcase name="rowFails[1](1)" classname="shop.CartTest" time="0.0"/>
  <testcase name="rowFails[2](2)" classname="shop.CartTest" time="0.0">
    <skipped message="bad size expected [true] but found [false]"/>
  </testcase>
  <testcase name="rowFails[2](3)" classname="shop.CartTest" time="0.0">
    <skipped message="bad size expected [true] but found [false]"/>
  </testcase>
  <testcase name="rowFails[2](4)" classname="shop.CartTest" time="0.0">
    <failure message="bad size expected [true] but found [false]" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: bad size expected [true] but found [false]
	at org.testng.Assert.fail(Assert.java:111)
	at org.testng.Assert.failNotEquals(Assert.java:1578)
	at org.testng.Assert.assertTrue(Assert.java:57)
	at shop.CartTest.rowFails(CartTest.java:15)
	at org.testng.internal.invokers.MethodInvocationHelper.invokeMethod(MethodInvocationHelper.java:141)
	at org.testng.internal.invokers.TestInvoker.invokeMethod(TestInvoker.java:686)
	at org.testng.internal.invokers.TestInvoker.retryFailed(TestInvoker.java:269)
	at org.testng.internal.invokers.MethodRunner.runInSequence(MethodRunner.java:76)
	at org.testng.internal.invokers.TestInvoker$MethodInvocationAgent.invoke(TestInvoker.java:992)
	at org.testng.internal.invokers.TestInvoker.invokeTestMethods(TestInvoker.java:203)
	at org.testng.internal.invokers.TestMethodWorker.invokeTestMethods(TestMethodWorker.java:154)
	at org.testng.internal.invokers.TestMethodWorker.run(TestMethodWorker.java:134)
	at org.testng.TestRunner.privateRun(TestRunner.java:739)
	at org.testng.TestRunner.run(TestRunner.java:614)
	at org.testng.SuiteRunner.runTest(SuiteRunner.java:421)
	at org.testng.SuiteRunner.runSequentially(SuiteRunner.java:413)
	at org.testng.SuiteRunner.privateRun(SuiteRunner.java:373)
	at org.testng.SuiteRunner.run(SuiteRunner.java:312)
	at org.testng.SuiteRunnerWorker.runSuite(SuiteRunnerWorker.java:52)
	at org.testng.SuiteRunnerWorker.run(SuiteRunnerWorker.java:95)
	at org.testng.TestNG.runSuitesSequentially(TestNG.java:1274)
	at org.testng.TestNG.runSuitesLocally(TestNG.java:1208)
	at org.testng.TestNG.runSuites(TestNG.java:1112)
	at org.testng.TestNG.run(TestNG.java:1079)
]]></failure>
  </testcase>
  <testcase name="rowFails[3](5)" classname="shop.CartTest" time="0.0"/>
  <testcase name="rowSkips[1](1)" classname="shop.CartTest" time="0.0">
    <skipped message="too small"/>
  </testcase>
  <testcase name="rowSkips[2](2)" classname="shop.CartTest" time="0.012"/>
  <testcase name="rowSkips[3](3)" classname="shop.CartTest" time="0.0"/>
  <testcase name="saves" classname="shop.CartTest" time="0.0">
    <skipped message="lock held expected [true] but found [false]"/>
  </testcase>
  <testcase name="saves" classname="shop.CartTest" time="0.0">
    <skipped message="lock held expected [true] but found [false]"/>
  </testcase>
  <testcase name="saves" classname="shop.CartTest" time="0.0"/>
  <testcase name="skips" classname="shop.CartTest" time="0.0">
    <skipped message="no depot"/>
  </testcase>
  <testcase name="depends" classname="shop.CartTest" time="0.0">
    <skipped message="Method shop.CartTest.depends() on instance shop.CartTest@770c2e6b depends on not successfully finished methods &#10;[shop.CartTest.fails() on instance shop.CartTest@770c2e6b]"/>
  </testcase>
</testsuite>