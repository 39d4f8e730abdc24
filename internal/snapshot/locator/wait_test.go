package locator

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAddWait(t *testing.T) {
	pay := Locator{Steps: []Step{{Kind: CSS, Value: "#pay"}}}
	// Lines that start with "+" are those to be added, and "!" marks the line that failed.
	for name, script := range map[string]string{
		"a.ts": "await page.goto('/');\n+  await page.locator('#pay').waitFor({ timeout: 20000 });\n!  await page.click('#pay');\n",
		"b.ts": "+\tawait page.locator('#pay').waitFor({ timeout: 20000 })\r\n\tawait page\r\n\t\t.locator('#pay')\r\n!\t\t.click()\r\n",
		"c.ts": "+await this.pay.waitFor({ timeout: 20000 });\n!await expect(this.pay).toBeVisible();",
		"d.js": "+cy.get('#pay', { timeout: 20000 });\n!cy.get('#pay').click();",
		"e.js": "import 'puppeteer';\n+await page.waitForSelector('#pay', { timeout: 20000 });\n!await page.click('#pay');",
		"f.js": "+await driver.wait(async () => (await driver.findElements(By.id('pay'))).length > 0, 20000);\n!await driver.findElement(By.id('pay')).click();",
		"a.py": "def test(page):\n+    page.locator(\"#pay\").wait_for(timeout=20000)\n!    page.locator(\"#pay\").click()\n",
		"b.py": "+from selenium.webdriver.support.ui import WebDriverWait\nfrom selenium.webdriver.common.by import By\n" +
			"+WebDriverWait(self.driver, 20).until(lambda d: d.find_element(By.ID, \"pay\").is_displayed())\n!self.driver.find_element(By.ID, \"pay\").click()\n",
		"A.java": "+new org.openqa.selenium.support.ui.WebDriverWait(driver, java.time.Duration.ofSeconds(20)).until(d -> d.findElement(By.id(\"pay\")).isDisplayed());\n" +
			"!driver.findElement(By.id(\"pay\")).click();\n",
		"A.cs": "+await Page.Locator(\"#pay\").WaitForAsync(new() { Timeout = 20000 });\n!await Page.Locator(\"#pay\").ClickAsync();\n",

		"waits.ts":     "await page.locator('#pay').waitFor();\n!await page.click('#pay');\n",
		"braceless.ts": "if (due)\n!  await page.click('#pay');\n",
		"unknown.ts":   "!await checkOut(page);\n",
	} {
		src, want, line := "", "", 0
		for l := range strings.Lines(script) {
			if l[0] == '!' {
				line = strings.Count(src, "\n") + 1
			}
			if want += strings.TrimLeft(l, "+!"); l[0] != '+' {
				src += strings.TrimLeft(l, "!")
			}
		}
		got, ok := AddWait(name, src, line, pay)
		assert.Equal(t, want, got, name)
		assert.Equal(t, want != src, ok, name)
	}
}
