package project

import (
	"path"
	"slices"
	"strings"
)

// locator returns the file of the module that a reference starts with, and the rest of the reference.
type locator func(from *scope, ref string) (file, rest string)

// resolveImport follows a reference through imports, modules that pass names on, and base classes.
func (v *view) resolveImport(from *scope, ref string, locate locator) *function {
	const maxLeads = 32
	type lead struct {
		from *scope
		ref  string
	}
	leads := []lead{{from, ref}}
	follow := func(s *scope, refs ...string) {
		for _, ref := range refs {
			if next := (lead{s, ref}); len(leads) < maxLeads && !slices.Contains(leads, next) {
				leads = append(leads, next)
			}
		}
	}
	for i := 0; i < len(leads); i++ {
		at := leads[i]
		file, rest := locate(at.from, at.ref)
		if file == "" {
			follow(at.from, at.from.inherited(at.ref)...)
			continue
		}
		if !isSupport(file, at.from.name) {
			continue
		}
		if d := v.digest(file); d != nil {
			if fn := d.exported(rest); fn != nil {
				return fn
			}
			follow(d.scope, d.passedOn(rest)...)
		}
	}
	return nil
}

// inherited returns what a reference may mean if it names no module: a base's method, or a wildcard's name.
func (s *scope) inherited(ref string) []string {
	var refs []string
	class, method, isMethod := strings.Cut(ref, "().")
	for _, base := range s.bases[class] {
		if isMethod {
			refs = append(refs, base+"()."+method)
		}
	}
	if !strings.Contains(class, ".") {
		for _, module := range s.wildcards {
			refs = append(refs, module+"."+ref)
		}
	}
	return refs
}

// passedOn returns where a module may have got a name that it does not define.
func (d *digest) passedOn(ref string) []string {
	refs := d.inherited(ref)
	name := ref
	if end := strings.IndexAny(ref, ".("); end >= 0 {
		name = ref[:end]
	}
	if imported := d.imports[name]; imported != "" {
		refs = append(refs, imported+ref[len(name):])
	}
	return refs
}

// exported returns the function that other files call ref, or nil. Empty, it is the module's default.
func (d *digest) exported(ref string) *function {
	if fn := d.functions[ref]; fn != nil && ref != "" {
		return fn
	}
	owner, name, isMember := strings.Cut(ref, ".")
	switch {
	case ref == "" && len(d.declared) == 1:
		return d.declared[0]
	case ref == "":
		stem, _, _ := strings.Cut(path.Base(d.name), ".")
		return d.firstNamed("exports", stem)
	case isMember && d.bases[strings.TrimSuffix(owner, "()")] != nil:
		return d.functions[strings.TrimSuffix(owner, "()")+"()."+name]
	case isMember && d.imports[strings.TrimSuffix(owner, "()")] == "": // of an object, or of the default class
		return d.firstNamed(name)
	}
	return nil
}

func (d *digest) firstNamed(names ...string) *function {
	if i := slices.IndexFunc(d.declared, func(fn *function) bool { return slices.Contains(names, fn.name) }); i >= 0 {
		return d.declared[i]
	}
	return nil
}
