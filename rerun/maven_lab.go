package rerun

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// junit4Sorter stands in for the class by which JUnit 4 orders a class's methods, which no setting reaches.
// It is one line, so that a printed command can hold it. It puts the named methods last, in their order.
const junit4Sorter = `package org.junit.internal; import java.lang.reflect.Method; import java.util.*; ` +
	`public class MethodSorter { public static Comparator<Method> ` +
	`NAME_ASCENDING = Comparator.comparing(Method::getName), DEFAULT = NAME_ASCENDING; ` +
	`public static Method[] getDeclaredMethods(Class<?> c) { Method[] all = c.getDeclaredMethods(); ` +
	`Arrays.sort(all, Comparator.comparing((Method m) -> %q.indexOf(" " + m.getName() + " "))` +
	`.thenComparing(DEFAULT)); return all; } }`

var usesJupiter = regexp.MustCompile(`org\.junit\.jupiter`)

func (maven) sources() []evidence.Cause { return nil }

func (maven) canAccompany(test, other evidence.Test) bool {
	sameMethod := other.Suite == test.Suite && javaMethod.FindString(other.Name) == javaMethod.FindString(test.Name)
	return isSelectable(other) && !sameMethod
}

func isSelectable(test evidence.Test) bool {
	return javaClass.MatchString(test.Suite) && javaMethod.MatchString(test.Name)
}

func (m maven) recipe(_ context.Context, b *bench, c experiment.Condition, dir string) (recipe, error) {
	options, goals := m.split()
	r := recipe{env: slices.Clone(m.env), args: slices.Concat(m.head, options, testGoals(goals))}
	switch {
	case c.Whole:
		return r, nil
	case c.Times > 1:
		return r, unsupported("repeating a test in one JVM")
	case !isSelectable(b.test):
		return r, unsupported("picking out a test by its display name")
	}
	r.args = append(r.args, m.pick(b, append(slices.Clone(c.With), b.test))...)
	r.args = append(r.args, classOrder(b.test, c)...)

	var methods []string
	for _, other := range c.With {
		if other.Suite == b.test.Suite {
			methods = append(methods, javaMethod.FindString(other.Name))
		}
	}
	outer, _, _ := strings.Cut(b.test.Suite, "$")
	source := "**/src/**/" + strings.ReplaceAll(outer, ".", "/") + ".*"
	switch own := javaMethod.FindString(b.test.Name); {
	case len(methods) == 0 || c.Plain:
	case anyFileMatches(m.rootIn(Job{Dir: b.Dir}), []string{source}, usesJupiter):
		// JUnit 5 takes only a seed, by which each companion comes first in half of the orders.
		r.args = append(r.args,
			"-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random",
			"-Djunit.jupiter.execution.order.random.seed="+strconv.FormatInt(javaSeed(c.Shuffle), 10))
	default:
		order := append(methods, own)
		if c.Leads {
			order = append([]string{own}, methods...)
		}
		r.files = map[string]string{"MethodSorter.java": fmt.Sprintf(junit4Sorter, " "+strings.Join(order, " ")+" ")}
		r.setup = []string{`javac -d "$d" "$d"/MethodSorter.java`}
		r.env = append(r.env, "JAVA_TOOL_OPTIONS="+strings.TrimSpace(m.getenv("JAVA_TOOL_OPTIONS")+" -Xbootclasspath/a:"+dir))
	}
	return r, nil
}

// javaSeed spreads the small seeds of a search, since Java's generator starts them all alike.
func javaSeed(seed int64) int64 {
	const small, stride = 100, 6_700_417
	if seed < small {
		return seed * stride
	}
	return seed
}

// pick returns the options that select the tests, for the plugin that reported on the bench's own.
func (m maven) pick(b *bench, tests []evidence.Test) []string {
	methods := map[string][]string{}
	for _, test := range tests {
		method := javaMethod.FindString(test.Name)
		if strings.HasPrefix(test.Name[len(method):], "[") { // JUnit 4's parameters are part of the name.
			method += "[*]"
		}
		if !slices.Contains(methods[test.Suite], method) {
			methods[test.Suite] = append(methods[test.Suite], method)
		}
	}
	var selectors []string
	for _, class := range slices.Sorted(maps.Keys(methods)) {
		selectors = append(selectors, class+"#"+strings.Join(methods[class], "+"))
	}
	root := m.rootIn(Job{Dir: b.home})
	if reportsOn(root, failsafeReports, b.test.Suite) {
		return append([]string{"-Dtest=NoSuchTest", "-Dit.test=" + strings.Join(selectors, ",")}, noneIsNoError()...)
	}
	options := []string{"-Dtest=" + strings.Join(selectors, ",")}
	if hasModules := len(findFiles(root, []string{"{*,*/*}/pom.xml"})) > 0; hasModules {
		options = append(options, noneIsNoError()...)
	}
	if len(findFiles(root, []string{failsafeReports})) > 0 {
		options = append(options, "-DskipITs")
	}
	return options
}

// classOrder returns the option that puts the test's class after the others. Surefire orders them only by name,
// so where they lie on both sides, the condition's seed says which side comes first.
func classOrder(test evidence.Test, c experiment.Condition) []string {
	earlier := slices.ContainsFunc(c.With, func(t evidence.Test) bool { return t.Suite < test.Suite })
	later := slices.ContainsFunc(c.With, func(t evidence.Test) bool { return t.Suite > test.Suite })
	if !earlier && !later {
		return nil
	}
	if forward := !later || earlier && c.Shuffle%2 == 0; forward != c.Leads {
		return []string{"-Dsurefire.runOrder=alphabetical"}
	}
	return []string{"-Dsurefire.runOrder=reversealphabetical"}
}
