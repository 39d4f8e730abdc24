//go:build !cgo

package sitter

func pythonGrammar() grammar     { return nil }
func javaGrammar() grammar       { return nil }
func javaScriptGrammar() grammar { return nil }
