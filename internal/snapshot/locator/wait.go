package locator

import (
	"fmt"
	"regexp"
	"strings"
)

// WaitSeconds is how long a drafted wait lasts at most.
const WaitSeconds = 20

var (
	pageVariable = regexp.MustCompile(`((?:this\.|self\.)?\w*[pP]age)\s*\.\s*` +
		`(?i:locator|get_?by|click|fill|check|hover|type|press|\$)`)
	locatorVariable = regexp.MustCompile(`\b[eE]xpect\(\s*([\w.]+)\s*\)|` +
		`([\w.]+)\.(?i:click|fill|check|hover|press|text_?content|inner_?text)\w*\(`)
	seleniumFind   = regexp.MustCompile(`([\w.]+)\s*\.\s*(?i:find_?element)(\((?:[^()]|\([^()]*\))*\))`)
	seleniumImport = regexp.MustCompile(`(?m)^(?:from|import) selenium\b`)
	alreadyWaits   = regexp.MustCompile(`(?i)wait_?for(?:async|_?selector)?\(|WebDriverWait|\.wait\(async|` +
		`^\s*cy\.(?:get|contains)\(.*timeout.*\);?\s*$`)
	// continues matches a line whose statement goes on, and opensBody one whose body has no braces.
	continues = regexp.MustCompile(`(?:[(,.=+\[\\]|=>|->|&&|\|\|)\s*$`)
	opensBody = regexp.MustCompile(`^\s*(?:\}\s*)?(?:(?:if|for|while|else)\b.*\)|else)\s*$`)
)

// AddWait returns the source with an explicit wait for the element before the
// statement on that line, and reports whether it knew how to write one there.
func AddWait(file, src string, line int, l Locator) (string, bool) {
	x, ok := syntaxOf(file)
	code, bare := Mask(file, src)
	lines := strings.SplitAfter(code, "\n")
	if !ok || line < 1 || line > len(lines) {
		return src, false
	}
	first, last := line-1, line
	for first > 0 && (continues.MatchString(lines[first-1]) || strings.HasPrefix(strings.TrimSpace(lines[first]), ".")) {
		first--
	}
	for last < len(lines) && continues.MatchString(lines[last-1]) {
		last++
	}
	start := len(strings.Join(lines[:first], ""))
	statement := strings.Join(lines[first:last], "")
	if alreadyWaits.MatchString(statement) {
		return src, false
	}
	if first > 0 && (alreadyWaits.MatchString(lines[first-1]) || opensBody.MatchString(lines[first-1])) {
		return src, false
	}
	wait := x.wait(src, statement, bare[start:start+len(statement)], l)
	if wait == "" {
		return src, false
	}
	if x != python && x != kotlin && (x != javaScript || strings.Contains(bare, ";")) {
		wait += ";"
	}
	newline := "\n"
	if strings.Contains(src, "\r\n") {
		newline = "\r\n"
	}
	indent := src[start : len(src)-len(strings.TrimLeft(src[start:], " \t"))]
	edited := src[:start] + indent + wait + newline + src[start:]
	if x == python && strings.HasPrefix(wait, "WebDriverWait") && !strings.Contains(code, "WebDriverWait") {
		at := seleniumImport.FindStringIndex(edited)
		if at == nil {
			return src, false
		}
		edited = edited[:at[0]] + "from selenium.webdriver.support.ui import WebDriverWait" + newline + edited[at[0]:]
	}
	return edited, true
}

// wait returns the wait for the driver that the statement uses, or "".
func (x syntax) wait(src, statement, bare string, l Locator) string {
	quote := byte('"')
	if strings.Count(src, "'") > strings.Count(src, `"`) {
		quote = '\''
	}
	const millis = WaitSeconds * 1000
	if m := seleniumFind.FindStringSubmatchIndex(bare); m != nil {
		return x.seleniumWait(statement[m[2]:m[3]], statement[m[4]:m[5]])
	}
	if x == javaScript && strings.Contains(bare, "cy.") && len(l.Steps) == 1 {
		if step := l.Steps[0]; step.Kind == Text {
			return fmt.Sprintf("cy.contains(%s, { timeout: %d })", x.quote(step.Words, quote), millis)
		}
		return fmt.Sprintf("cy.get(%s, { timeout: %d })", x.quote(l.String(), quote), millis)
	}
	subject := ""
	if m := pageVariable.FindStringSubmatch(bare); m != nil {
		if x == javaScript && strings.Contains(src, "puppeteer") {
			return fmt.Sprintf("await %s.waitForSelector(%s, { timeout: %d })", m[1], x.quote(l.String(), quote), millis)
		}
		subject = m[1] + "." + x.writeCalls(l.Steps, quote, "Page")
	} else if m := locatorVariable.FindStringSubmatch(bare); m != nil && !strings.Contains(src, "selenium") {
		subject = m[1] + m[2]
	}
	awaits := strings.Contains(bare, "await ")
	switch {
	case subject == "":
		return ""
	case x == javaScript && awaits:
		return fmt.Sprintf("await %s.waitFor({ timeout: %d })", subject, millis)
	case x == python && awaits:
		return fmt.Sprintf("await %s.wait_for(timeout=%d)", subject, millis)
	case x == python:
		return fmt.Sprintf("%s.wait_for(timeout=%d)", subject, millis)
	case x == cSharp && awaits:
		return fmt.Sprintf("await %s.WaitForAsync(new() { Timeout = %d })", subject, millis)
	case x == java:
		return fmt.Sprintf("%s.waitFor(new com.microsoft.playwright.Locator.WaitForOptions().setTimeout(%d))",
			subject, millis)
	}
	return ""
}

func (x syntax) seleniumWait(driver, arguments string) string {
	switch x {
	case python:
		return fmt.Sprintf("WebDriverWait(%s, %d).until(lambda d: d.find_element%s.is_displayed())",
			driver, WaitSeconds, arguments)
	case java:
		return fmt.Sprintf("new org.openqa.selenium.support.ui.WebDriverWait(%s, java.time.Duration.ofSeconds(%d))"+
			".until(d -> d.findElement%s.isDisplayed())",
			driver, WaitSeconds, arguments)
	case cSharp:
		return fmt.Sprintf("new OpenQA.Selenium.Support.UI.WebDriverWait(%s, System.TimeSpan.FromSeconds(%d))"+
			".Until(d => d.FindElement%s.Displayed)",
			driver, WaitSeconds, arguments)
	case javaScript:
		return fmt.Sprintf("await %[1]s.wait(async () => (await %[1]s.findElements%[2]s).length > 0, %[3]d)",
			driver, arguments, WaitSeconds*1000)
	}
	return ""
}
