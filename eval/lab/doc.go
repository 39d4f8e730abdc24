// Package lab measures staged reruns on real tests in Go, Python, Java and
// JavaScript, in which flakes and defects are planted. It is all in its tests and
// benchmarks; docs/rerun.md has the commands and the figures.
package lab
