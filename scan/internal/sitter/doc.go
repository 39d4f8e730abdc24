// Package sitter holds the front ends that parse with tree-sitter: Python, Java,
// and JavaScript with TypeScript. Without cgo they have no Parse function.
package sitter
