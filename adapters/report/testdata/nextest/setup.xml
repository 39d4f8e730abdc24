<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="1" failures="1" errors="0" uuid="92b15653-29d1-4b30-bdc1-153904c87cac" timestamp="2026-12-31T03:13:27.591+00:00" time="0.014">
    <testsuite name="@setup-script:seed" tests="1" disabled="0" errors="0" failures="1">
        <properties>
            <property name="command" value="false"/>
            <property name="args" value=""/>
        </properties>
        <testcase name="seed" classname="@setup-script:seed" timestamp="2026-12-31T03:13:27.591+00:00" time="0.014">
            <failure type="script failure with exit code 1"/>
            <system-out>(stdout not captured)</system-out>
            <system-err>(stderr not captured)</system-err>
        </testcase>
    </testsuite>
</testsuites>
