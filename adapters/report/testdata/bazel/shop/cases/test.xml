<testsuites><testsuite name='Cart'><testcase classname='Cart' name='adds'/><testcase classname='Cart' name='saves'></testcase></testsuite></testsuites>
