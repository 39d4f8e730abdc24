// Package retrieval holds what a program supplies to change how precedents are found.
package retrieval

import "context"

// An Embedder turns text into a vector, such that similar failures lie close.
// All of its vectors have one length. It may be called from several goroutines.
type Embedder func(ctx context.Context, text string) ([]float32, error)
