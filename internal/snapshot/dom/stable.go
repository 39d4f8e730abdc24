package dom

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var testIDs = []string{"data-testid", "data-test-id", "data-test", "data-cy", "data-qa", "data-automation-id"}

var (
	volatileName = regexp.MustCompile(`^(?:style|integrity|srcset|d|points|transform|` +
		`js[a-z]+|_ng.*|ng-reflect-.*|__playwright.*|` +
		`data-(?:v-.*|react.*|styled.*|emotion.*|n-head|.*(?:csrf|nonce|token|timestamp|session|request-id|trace-id).*))$`)
	// generated matches the ids and classes that frameworks and bundlers make up.
	generated = regexp.MustCompile(`[:«]_?[rR][0-9a-zA-Z]{1,8}[:»]|_[rR]_[0-9a-z]{1,8}_|` +
		`^(?:ember|mui-|ext-gen|ext-comp-|yui_|react-select-|j_idt?|gwt-uid-|` +
		`rc_[a-z]+_|cdk-[a-z-]+|mat-[a-z-]+|headlessui-[a-z-]+|jss|jsx-|ng-tns-c)\d|` +
		`^(?:css|sc|svelte|emotion)-\w*[\dA-Z]\w*(?:-|$)|\d{6}`)
	alphanumerics = regexp.MustCompile(`[A-Za-z0-9]{5,}`)
	digitInWord   = regexp.MustCompile(`\d[A-Za-z]`)
	// passingState matches classes that say how an element is just now.
	passingState = regexp.MustCompile(`(?:^|-)(?:active|focus|focused|hover|hovered|selected|loading|open)$|^ng-`)
)

// looksGenerated reports whether a name is likely to differ in the next build or page load.
func looksGenerated(name string) bool {
	if generated.MatchString(name) {
		return true
	}
	return slices.ContainsFunc(alphanumerics.FindAllString(name, -1), func(word string) bool {
		mixes := len(digitInWord.FindAllString(word, 2)) // A hash has digits all through it; "step2Button" has not.
		return mixes == 2 || mixes == 1 && (word[0] <= '9' || strings.Trim(word, "0123456789abcdef") == "")
	})
}

// stableClasses returns the classes that a person chose, and that are no passing state.
func (e *element) stableClasses() []string {
	return slices.DeleteFunc(strings.Fields(e.attr("class")), func(class string) bool {
		return looksGenerated(class) || passingState.MatchString(class)
	})
}

func (e *element) stableAttributes() (stable []html.Attribute) {
	for _, a := range e.Attr {
		switch a.Key {
		case "class":
			a.Val = strings.Join(slices.Sorted(slices.Values(e.stableClasses())), " ")
		case "href", "src", "action":
			a.Val = withoutGeneratedParts(a.Val)
		}
		if !volatileName.MatchString(a.Key) && !looksGenerated(a.Val) && (a.Val != "" || a.Key != "class") {
			stable = append(stable, a)
		}
	}
	slices.SortStableFunc(stable, func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
	return stable
}

var (
	loopbackOrigin = regexp.MustCompile(`^https?://(?:localhost|127\.0\.0\.1):\d+`)
	addressPart    = regexp.MustCompile(`[\w-]+`)
)

// withoutGeneratedParts masks the hashes, time stamps and test servers' ports in a URL.
func withoutGeneratedParts(url string) string {
	return addressPart.ReplaceAllStringFunc(loopbackOrigin.ReplaceAllString(url, ""), func(part string) string {
		if looksGenerated(part) {
			return "*"
		}
		return part
	})
}

// names reports whether the attribute says which element this is, and not what kind or in what state.
func names(attribute string) bool {
	switch attribute {
	case "id", "name", "href", "src", "for", "action", "formaction", "onclick",
		"aria-label", "placeholder", "alt", "title":
		return true
	case "data-state", "data-index", "data-status", "data-variant", "data-size":
		return false
	}
	return strings.HasPrefix(attribute, "data-")
}
