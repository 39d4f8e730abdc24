<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="shop">
    <testcase classname="shop/cart" name="TestTotal" time="0.1">
      <failure message="total_test.go:40: total of 3 items: got 29.96, want 29.97"/>
    </testcase>
    <testcase classname="shop/cart" name="TestDiscount" time="0.1"/>
    <testcase classname="shop/cart" name="TestConcurrentAdd" time="1.5"/>
    <testcase classname="shop/checkout" name="TestPaymentWebhook" time="4">
      <flakyFailure message="webhook_test.go:88: no webhook from 127.0.0.1:51877 after 2s"/>
    </testcase>
    <testcase classname="shop/checkout" name="TestReceipt" time="0.4"/>
    <testcase classname="shop/search" name="TestReindex" time="12"/>
    <testcase classname="shop/export" name="TestWriteArchive" time="0.3">
      <failure message="archive_test.go:24: write /tmp/export/orders.zip: no space left on device"/>
    </testcase>
  </testsuite>
</testsuites>
