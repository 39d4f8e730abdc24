package dom

import (
	"cmp"
	"slices"
	"strings"
)

// role returns the element's ARIA role, for the elements that tests commonly ask for by one.
func (e *element) role() string {
	if roles := strings.Fields(e.attr("role")); len(roles) > 0 {
		return roles[0]
	}
	switch e.Data {
	case "a", "area":
		if e.has("href") {
			return "link"
		}
	case "input":
		return inputRole(e.inputType())
	case "select":
		if e.has("multiple") {
			return "listbox"
		}
		return "combobox"
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return "heading"
	case "ul", "ol", "menu":
		return "list"
	case "button", "article", "dialog", "form", "img", "main", "option", "table", "figure":
		return e.Data
	}
	return roleOfTag[e.Data]
}

var roleOfTag = map[string]string{
	"aside": "complementary", "fieldset": "group", "footer": "contentinfo", "header": "banner", "li": "listitem",
	"nav": "navigation", "output": "status", "p": "paragraph", "progress": "progressbar", "section": "region",
	"td": "cell", "textarea": "textbox", "th": "columnheader", "tr": "row",
}

func inputRole(inputType string) string {
	switch inputType {
	case "submit", "button", "reset", "image", "file":
		return "button"
	case "checkbox", "radio":
		return inputType
	case "search":
		return "searchbox"
	case "number":
		return "spinbutton"
	case "range":
		return "slider"
	case "hidden":
		return ""
	}
	return "textbox"
}

func (e *element) isField() bool {
	return e.is("select", "textarea") || e.is("input") && e.role() != "button"
}

// isControl reports whether a person can act on the element.
func (e *element) isControl() bool {
	roles := []string{"button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "textbox", "combobox"}
	return e.is("a", "button", "input", "select", "textarea", "summary") || e.has("onclick") ||
		slices.Contains(roles, e.role())
}

// label returns the text that labels the element, as getByLabel sees it.
func (e *element) label() string {
	var parts []string
	for id := range strings.FieldsSeq(e.attr("aria-labelledby")) {
		if source := e.page.byID[id]; source != nil {
			parts = append(parts, source.prose())
		}
	}
	if len(parts) > 0 || e.attr("aria-label") != "" || !e.isField() {
		return cmp.Or(strings.Join(parts, " "), e.attr("aria-label"))
	}
	if labels := e.page.labels[e.attr("id")]; len(labels) > 0 {
		return labels[0].prose()
	}
	for outer := e.parent; outer != nil; outer = outer.parent {
		if outer.is("label") {
			return outer.prose()
		}
	}
	return ""
}

var namedByContent = []string{
	"button", "cell", "checkbox", "columnheader", "gridcell", "heading", "link", "menuitem", "option", "radio",
	"rowheader", "switch", "tab", "tooltip", "treeitem",
}

// accessibleName approximates the name that getByRole sees.
func (e *element) accessibleName() string {
	content := ""
	switch role := e.role(); {
	case role == "row":
		content = e.prose()
	case slices.Contains(namedByContent, role):
		content = cmp.Or(e.content(), e.iconName())
	}
	return cmp.Or(e.label(), e.attr("alt"), content, e.attr("title"), e.attr("placeholder"))
}

func (e *element) iconName() string {
	for _, inner := range e.firstDescendants() {
		if name := cmp.Or(inner.attr("alt"), inner.attr("aria-label")); name != "" {
			return name
		}
	}
	return ""
}

func (e *element) firstDescendants() []*element {
	const few = 6
	return e.page.elements[e.index+1 : min(e.end, e.index+few)]
}

// caption returns what a person would call the element.
func (e *element) caption() string {
	if e.isField() {
		return cmp.Or(e.accessibleName(), e.prose())
	}
	return cmp.Or(e.prose(), e.accessibleName())
}
