<testsuites><testsuite name="Stock"><testcase classname="Stock" name="counts"/></testsuite></testsuites>
