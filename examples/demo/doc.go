// Package demo holds the made-up history, report and log that the README's
// commands and the other examples run on.
package demo

//go:generate go run generate.go
