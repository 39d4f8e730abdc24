// Package release holds the tests of what a release promises: its exported API,
// the direction of its imports, its use from another module, and that what it
// stored opens in every later one.
package release
