<?xml version="1.0" encoding="UTF-8"?>
  <testsuites tests="9" disabled="1" errors="0" failures="2" time="0.022054494">
      <testsuite name="Depot Suite" tests="9" disabled="0" skipped="1" errors="0" failures="2" time="0.022054494" timestamp="2026-12-31T03:07:52">
          <properties>
              <property name="SuiteSucceeded" value="false"></property>
              <property name="SuiteHasProgrammaticFocus" value="false"></property>
              <property name="SpecialSuiteFailureReason" value=""></property>
              <property name="SuiteLabels" value="[]"></property>
              <property name="SuiteSemVerConstraints" value="[]"></property>
              <property name="SuiteComponentSemVerConstraints" value="[]"></property>
              <property name="RandomSeed" value="1"></property>
              <property name="RandomizeAllSpecs" value="false"></property>
              <property name="LabelFilter" value=""></property>
              <property name="SemVerFilter" value=""></property>
              <property name="FocusStrings" value=""></property>
              <property name="SkipStrings" value=""></property>
              <property name="FocusFiles" value=""></property>
              <property name="SkipFiles" value=""></property>
              <property name="FailOnPending" value="false"></property>
              <property name="FailOnEmpty" value="false"></property>
              <property name="FailFast" value="false"></property>
              <property name="FlakeAttempts" value="0"></property>
              <property name="DryRun" value="false"></property>
              <property name="ParallelTotal" value="1"></property>
              <property name="OutputInterceptorMode" value=""></property>
          </properties>
          <testcase name="[It] depot passes" classname="Depot Suite" status="passed" time="6.3807e-05">
              <system-err>&gt; Enter [It] passes - example.com/depot/depot_test.go:19 @ 12/31/26 03:07:52.019&#xA;&lt; Exit [It] passes - example.com/depot/depot_test.go:19 @ 12/31/26 03:07:52.019 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot saves [slow]" classname="Depot Suite" status="passed" time="0.000171429">
              <system-err>&gt; Enter [It] saves - example.com/depot/depot_test.go:20 @ 12/31/26 03:07:52.019&#xA;STEP: taking the lock - example.com/depot/depot_test.go:21 @ 12/31/26 03:07:52.019&#xA;[FAILED] Failure recorded during attempt 1:&#xA;lock held&#xA;  by another&#xA;In [It] at: example.com/depot/depot_test.go:23 @ 12/31/26 03:07:52.019&#xA;&lt; Exit [It] saves - example.com/depot/depot_test.go:20 @ 12/31/26 03:07:52.019 (0s)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/31/26 03:07:52.019&#xA;&#xA;&gt; Enter [It] saves - example.com/depot/depot_test.go:20 @ 12/31/26 03:07:52.019&#xA;STEP: taking the lock - example.com/depot/depot_test.go:21 @ 12/31/26 03:07:52.019&#xA;[FAILED] Failure recorded during attempt 2:&#xA;lock held&#xA;  by another&#xA;In [It] at: example.com/depot/depot_test.go:23 @ 12/31/26 03:07:52.019&#xA;&lt; Exit [It] saves - example.com/depot/depot_test.go:20 @ 12/31/26 03:07:52.019 (0s)&#xA;&#xA;Attempt #2 Failed.  Retrying ↺ @ 12/31/26 03:07:52.019&#xA;&#xA;&gt; Enter [It] saves - example.com/depot/depot_test.go:20 @ 12/31/26 03:07:52.019&#xA;STEP: taking the lock - example.com/depot/depot_test.go:21 @ 12/31/26 03:07:52.019&#xA;&lt; Exit [It] saves - example.com/depot/depot_test.go:20 @ 12/31/26 03:07:52.019 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot panics once" classname="Depot Suite" status="passed" time="5.41e-05">
              <system-err>&gt; Enter [It] panics once - example.com/depot/depot_test.go:26 @ 12/31/26 03:07:52.019&#xA;[PANICKED] Failure recorded during attempt 1:&#xA;Test Panicked&#xA;In [It] at: example.com/depot/depot_test.go:28 @ 12/31/26 03:07:52.019&#xA;&#xA;no shelf&#xA;&#xA;Full Stack Trace&#xA;  example.com/depot.init.func1.3()&#xA;  &#x9;example.com/depot/depot_test.go:28 +0x48&#xA;&lt; Exit [It] panics once - example.com/depot/depot_test.go:26 @ 12/31/26 03:07:52.019 (0s)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/31/26 03:07:52.019&#xA;&#xA;&gt; Enter [It] panics once - example.com/depot/depot_test.go:26 @ 12/31/26 03:07:52.019&#xA;&lt; Exit [It] panics once - example.com/depot/depot_test.go:26 @ 12/31/26 03:07:52.019 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot hangs once" classname="Depot Suite" status="passed" time="0.020566308">
              <system-err>&gt; Enter [It] hangs once - example.com/depot/depot_test.go:31 @ 12/31/26 03:07:52.019&#xA;[TIMEDOUT] Failure recorded during attempt 1:&#xA;A node timeout occurred&#xA;In [It] at: example.com/depot/depot_test.go:31 @ 12/31/26 03:07:52.039&#xA;&#xA;This is the Progress Report generated when the node timeout occurred:&#xA;  depot hangs once (Spec Runtime: 20ms)&#xA;    example.com/depot/depot_test.go:31&#xA;    In [It] (Node Runtime: 20ms)&#xA;      example.com/depot/depot_test.go:31&#xA;&#xA;    Spec Goroutine&#xA;    goroutine 26 [chan receive]&#xA;    &gt; example.com/depot.init.func1.4({0xa280d0, 0x76e91998870})&#xA;        example.com/depot/depot_test.go:33&#xA;      github.com/onsi/ginkgo/v2/internal.extractBodyFunction.func2({0xa2e770?, 0x76e91998870?})&#xA;        github.com/onsi/ginkgo/v2@v2.37.0/internal/node.go:578&#xA;      github.com/onsi/ginkgo/v2/internal.(*Suite).runNode.func3()&#xA;        github.com/onsi/ginkgo/v2@v2.37.0/internal/suite.go:1244&#xA;      github.com/onsi/ginkgo/v2/internal.(*Suite).runNode in goroutine 7&#xA;        github.com/onsi/ginkgo/v2@v2.37.0/internal/suite.go:1209&#xA;&lt; Exit [It] hangs once - example.com/depot/depot_test.go:31 @ 12/31/26 03:07:52.04 (21ms)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/31/26 03:07:52.04&#xA;&#xA;&gt; Enter [It] hangs once - example.com/depot/depot_test.go:31 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] hangs once - example.com/depot/depot_test.go:31 @ 12/31/26 03:07:52.04 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot fails twice at once" classname="Depot Suite" status="passed" time="0.000267453">
              <system-err>&gt; Enter [It] fails twice at once - example.com/depot/depot_test.go:36 @ 12/31/26 03:07:52.04&#xA;[FAILED] Failure recorded during attempt 1:&#xA;lock held&#xA;In [It] at: example.com/depot/depot_test.go:39 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] fails twice at once - example.com/depot/depot_test.go:36 @ 12/31/26 03:07:52.04 (0s)&#xA;&gt; Enter [DeferCleanup (Each)] depot - example.com/depot/depot_test.go:38 @ 12/31/26 03:07:52.04&#xA;[FAILED] left a file&#xA;In [DeferCleanup (Each)] at: example.com/depot/depot_test.go:38 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [DeferCleanup (Each)] depot - example.com/depot/depot_test.go:38 @ 12/31/26 03:07:52.04 (0s)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/31/26 03:07:52.04&#xA;&#xA;&gt; Enter [It] fails twice at once - example.com/depot/depot_test.go:36 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] fails twice at once - example.com/depot/depot_test.go:36 @ 12/31/26 03:07:52.04 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot badly fails [bad]" classname="Depot Suite" status="failed" time="0.000138614">
              <failure message="total is 3" type="failed">[FAILED] total is 3&#xA;In [It] at: example.com/depot/depot_test.go:44 @ 12/31/26 03:07:52.04&#xA;&#xA;There were additional failures detected after the initial failure. These are visible in the timeline&#xA;</failure>
              <system-err>&gt; Enter [It] fails - example.com/depot/depot_test.go:43 @ 12/31/26 03:07:52.04&#xA;[FAILED] Failure recorded during attempt 1:&#xA;lock held&#xA;In [It] at: example.com/depot/depot_test.go:44 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] fails - example.com/depot/depot_test.go:43 @ 12/31/26 03:07:52.04 (0s)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/31/26 03:07:52.04&#xA;&#xA;&gt; Enter [It] fails - example.com/depot/depot_test.go:43 @ 12/31/26 03:07:52.04&#xA;[FAILED] total is 3&#xA;In [It] at: example.com/depot/depot_test.go:44 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] fails - example.com/depot/depot_test.go:43 @ 12/31/26 03:07:52.04 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot badly repeats [bad]" classname="Depot Suite" status="failed" time="9.1543e-05">
              <failure message="lock held" type="failed">[FAILED] lock held&#xA;In [It] at: example.com/depot/depot_test.go:48 @ 12/31/26 03:07:52.04&#xA;</failure>
              <system-err>&gt; Enter [It] repeats - example.com/depot/depot_test.go:46 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] repeats - example.com/depot/depot_test.go:46 @ 12/31/26 03:07:52.04 (0s)&#xA;&#xA;Attempt #1 Passed.  Repeating ↺ @ 12/31/26 03:07:52.04&#xA;&#xA;&gt; Enter [It] repeats - example.com/depot/depot_test.go:46 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] repeats - example.com/depot/depot_test.go:46 @ 12/31/26 03:07:52.04 (0s)&#xA;&#xA;Attempt #2 Passed.  Repeating ↺ @ 12/31/26 03:07:52.04&#xA;&#xA;&gt; Enter [It] repeats - example.com/depot/depot_test.go:46 @ 12/31/26 03:07:52.04&#xA;[FAILED] lock held&#xA;In [It] at: example.com/depot/depot_test.go:48 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] repeats - example.com/depot/depot_test.go:46 @ 12/31/26 03:07:52.04 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot badly gives up [bad]" classname="Depot Suite" status="skipped" time="0.000122281">
              <skipped message="skipped - no depot"></skipped>
              <system-err>&gt; Enter [It] gives up - example.com/depot/depot_test.go:51 @ 12/31/26 03:07:52.04&#xA;[FAILED] Failure recorded during attempt 1:&#xA;lock held&#xA;In [It] at: example.com/depot/depot_test.go:55 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] gives up - example.com/depot/depot_test.go:51 @ 12/31/26 03:07:52.04 (0s)&#xA;&#xA;Attempt #1 Failed.  Retrying ↺ @ 12/31/26 03:07:52.04&#xA;&#xA;&gt; Enter [It] gives up - example.com/depot/depot_test.go:51 @ 12/31/26 03:07:52.04&#xA;[SKIPPED] no depot&#xA;In [It] at: example.com/depot/depot_test.go:53 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] gives up - example.com/depot/depot_test.go:51 @ 12/31/26 03:07:52.04 (0s)&#xA;</system-err>
          </testcase>
          <testcase name="[It] depot repeats well" classname="Depot Suite" status="passed" time="4.5823e-05">
              <system-err>&gt; Enter [It] repeats well - example.com/depot/depot_test.go:58 @ 12/31/26 03:07:52.04&#xA;&lt; Exit [It] repeats well - example.com/depot/depot_test.go:58 @ 12/31/26 03:07:52.041 (0s)&#xA;&#xA;Attempt #1 Passed.  Repeating ↺ @ 12/31/26 03:07:52.041&#xA;&#xA;&gt; Enter [It] repeats well - example.com/depot/depot_test.go:58 @ 12/31/26 03:07:52.041&#xA;&lt; Exit [It] repeats well - example.com/depot/depot_test.go:58 @ 12/31/26 03:07:52.041 (0s)&#xA;</system-err>
          </testcase>
      </testsuite>
  </testsuites>