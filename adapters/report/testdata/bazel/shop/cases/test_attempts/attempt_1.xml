<testsuites><testsuite name='Cart'><testcase classname='Cart' name='adds'/><testcase classname='Cart' name='saves'><failure message="lock held"/></testcase></testsuite></testsuites>
