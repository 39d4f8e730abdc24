// Package control is the negative control: a seeded simulation of teams' CI that
// plants regressions in disguise, and fails if the engine lets one through. It
// consists of tests alone, and exports nothing. See docs/negative-control.md.
package control
