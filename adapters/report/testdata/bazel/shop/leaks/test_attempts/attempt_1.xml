<testsuites><testsuite name="Leak"><testcase classname="Leak" name="frees"/></testsuite></testsuites>
